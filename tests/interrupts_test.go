package tests

import (
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kiln-nb/kiln/internal/jupytertest"
)

var interruptsEach = flag.Int("interrupts", 8, "how often to interrupt each kind of work")

func filesUnder(folder string) (paths []string) {
	must(0, fs.WalkDir(os.DirFS(folder), ".", func(path string, _ fs.DirEntry, err error) error {
		if path != "." {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

// Version n of a file is full of n. A sound file is whole, and is the last version that was saved or the next.
const versionedFile = `n := 0
func version(n int) *tensor.Tensor { return tensor.Ones(1<<20).Mul(float64(n)) }
func sound(x *tensor.Tensor, err error) bool {
	if err != nil { panic(err) }
	v := x.Max().Item()
	ok := x.Size() == 1<<20 && x.Min().Item() == v && (v == float64(n) || v == float64(n+1))
	n = int(v)
	return ok
}
func ok(err error) { if err != nil { panic(err) } }
`

// Each turn is repeated until an interrupt comes, after which sound must be true. # stands for the round.
var interruptedWork = []struct{ name, setup, turn, sound, file string }{
	{
		name:  "compiles",
		setup: "n := 2\nfunc sum(n int) *tensor.Tensor { return tensor.Arange(3*n).Reshape(n, 3).Mul(2).Sum(0).Sum() }\nx := sum(n)",
		turn:  "x = sum(n + 1); n++; x.Realize()",
		sound: "x.Item() == sum(n).Item() && x.Item() == float64(3*n*(3*n-1)) || x.Item() == float64(3*(n+1)*(3*n+2))",
	},
	{
		name:  "launches",
		setup: "n, eye, w := 0, tensor.Eye(300).Realize(), tensor.Zeros(300, 300).Realize()\nw.Assign(w.MatMul(eye).Add(1)); n++",
		turn:  "w.Assign(w.MatMul(eye).Add(1)); w.Realize(); n++",
		sound: "func() bool { v, was := int(w.Max().Item()), n; n = v; return w.Min().Item() == float64(v) && (v == was || v == was+1) }()",
	},
	{
		name: "kernels",
		setup: "a := make([]int32, 1<<20)\n//kiln:kernel\nfunc fill(a []int32, v int32) (sum int) {\n" +
			"for i := range a { a[i] = v; sum += int(v) }\nreturn sum\n}\nfill(a, 1)",
		turn:  "fill(a, 1)",
		sound: "fill(a, 2) == 2<<20 && slices.Min(a) == 2",
	},
	{
		name:  "plain-go", // it runs in order, so those that have had this turn come first
		setup: "a := make([]int, 1000)",
		turn:  "for i := range a { a[i] += # }",
		sound: "func() bool { defer clear(a); return slices.IsSortedFunc(a, func(x, y int) int { return y - x }) && a[0]-a[999] <= # && a[0]%# == 0 }()",
	},
	{
		name:  "Save",
		setup: versionedFile + `ok(tensor.Save("x.npy", version(0)))`,
		turn:  `ok(tensor.Save("x.npy", version(n+1))); n++`,
		sound: `sound(tensor.Load("x.npy"))`,
		file:  "x.npy",
	},
	{
		name: "SaveAll",
		setup: versionedFile + `func save(n int) { ok(tensor.SaveAll("x.npz", map[string]*tensor.Tensor{"a": version(n), "b": version(n)})) }
			func load() (*tensor.Tensor, error) { all, err := tensor.LoadAll("x.npz"); ok(err); return all["a"].Add(all["b"]).Div(2), nil }
			save(0)`,
		turn:  "save(n+1); n++",
		sound: "sound(load())",
		file:  "x.npz",
	},
	{
		name: "nn.Save",
		setup: versionedFile + `func load() (*tensor.Tensor, error) { x := version(-1); return x, nn.Load("x.safetensors", x) }
			ok(nn.Save("x.safetensors", version(0)))`,
		turn:  `ok(nn.Save("x.safetensors", version(n+1))); n++`,
		sound: "sound(load())",
		file:  "x.safetensors",
	},
	{
		name: "plot",
		setup: `plot := viz.Line(nil, []float64{1, 3, 2})
			func saved() []byte { text, err := os.ReadFile("x.png"); if err != nil { panic(err) }; return text }
			plot.Save("x.png")
			first := saved()`,
		turn:  `plot.Save("x.png")`,
		sound: "bytes.Equal(saved(), first)",
		file:  "x.png",
	},
	{
		name: "Assign",
		setup: versionedFile + `func load() (*tensor.Tensor, error) { x, err := tensor.Open("x.bin", tensor.Float32, -1); ok(err); return x.To(devices.Default()), nil }
			stored := version(0).To("disk:x.bin").Realize()`,
		turn:  "stored.Assign(version(n+1)); n++",
		sound: "sound(load())",
		file:  "x.bin",
	},
}

func TestInterruptsAtRandomMoments(t *testing.T) {
	for seed, work := range interruptedWork {
		t.Run(work.name, func(t *testing.T) {
			s, random := sit(t, "ipc"), rand.New(rand.NewPCG(uint64(seed), 0))
			s.prints(work.setup, "")
			for round := range *interruptsEach {
				spelt := strings.NewReplacer("#", fmt.Sprint(round+1))
				code := spelt.Replace("for { " + work.turn + " }")
				id := s.submit(code)
				for s.Receive(jupytertest.IOPub).Parent != id {
				}
				// From the cell's own compile to well into its loop.
				time.Sleep(time.Duration(random.Int64N(int64(time.Millisecond << (8 - round%4*2)))))
				if random.IntN(2) == 0 {
					s.Send(jupytertest.Control, "interrupt_request", object{})
				} else {
					must(0, s.kernel.Process.Signal(os.Interrupt))
				}
				if e := s.Await(jupytertest.Shell, id); e.Reply["ename"] != "Interrupt" {
					t.Fatalf("%s: %v", code, e.Reply)
				}
				s.prints(spelt.Replace("fmt.Print("+work.sound+")"), "true")
			}
			if got := filesUnder(filepath.Join(s.kernel.Folder(), "work")); !slices.Equal(got, strings.Fields(work.file)) {
				t.Errorf("the folder has %v", got)
			}
		})
	}
}
