package parity

import (
	"encoding/binary"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/kiln-nb/kiln/tensor"
)

// An array is a tensor's elements as Float64 or Int64 words, or else a Go number as Python writes it.
type array struct {
	DType  string
	Shape  []int
	Words  []byte
	Number string `json:",omitempty"`
}

func arrayOf(x T) array {
	var words any = x.Int64s()
	if isFloat(x.DType()) {
		words = x.Float64s()
	}
	raw, _ := binary.Append([]byte{}, binary.LittleEndian, words) // cannot fail for these types
	return array{DType: x.DType().String(), Shape: x.Shape(), Words: raw}
}

func (a array) word(i int) uint64 { return binary.LittleEndian.Uint64(a.Words[8*i:]) }

func isFloat(d tensor.DType) bool { return d >= tensor.Float16 && d <= tensor.Float64 }

type question struct {
	Expression string // over the operands a, b and c
	Operands   []array
	Values     []int // the operands that are promoted together: not indices, masks or Go numbers
	Order      int   // of the highest derivative wanted
}

type answer struct {
	Results [][]array // the outputs, then each order of derivative by each float value
	Error   string
	Binding bool // Kiln must refuse too: the fault is not just a dtype that PyTorch lacks
}

// startOracle starts PyTorch for the length of the test, and returns how to ask it.
func startOracle(t *testing.T) func(*testing.T, question) answer {
	python := os.Getenv("KILN_TEST_PYTHON")
	if python == "" {
		cache := os.Getenv("XDG_CACHE_HOME")
		if cache == "" {
			cache = filepath.Join(os.Getenv("HOME"), ".cache")
		}
		python = filepath.Join(cache, "kiln-tests", "env", "bin", "python")
		if _, err := os.Stat(python); err != nil {
			t.Skipf("no PyTorch: set KILN_TEST_PYTHON, or let tests/run make %s", python)
		}
	}
	must := func(t *testing.T, err error) {
		if t.Helper(); err != nil {
			t.Fatalf("talking to PyTorch in %s: %v", python, err)
		}
	}
	// Reading the script here lets go test see that a cached result is stale.
	script, err := os.ReadFile("oracle.py")
	must(t, err)
	// Importing PyTorch takes half as long again with Python's collector on.
	command := exec.Command(python, "-c", "import gc; gc.disable()\n"+string(script))
	command.Stderr = os.Stderr
	in, err := command.StdinPipe()
	must(t, err)
	out, err := command.StdoutPipe()
	must(t, err)
	must(t, command.Start())
	t.Cleanup(func() {
		must(t, in.Close())
		must(t, command.Wait())
	})
	encoder, decoder := json.NewEncoder(in), json.NewDecoder(out)
	return func(t *testing.T, q question) (a answer) {
		must(t, encoder.Encode(q))
		must(t, decoder.Decode(&a))
		return a
	}
}
