package tests

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// bulkyNotebook takes a while to write.
func bulkyNotebook(t *testing.T) (path string, text []byte) {
	t.Parallel()
	path = writeNotebook(t, `fmt.Print("ran")`, "@skip-execution\n"+strings.Repeat("x", 2<<20))
	return path, must(os.ReadFile(path))
}

func TestARunThatIsStoppedLeavesNoHalfFile(t *testing.T) {
	path, before := bulkyNotebook(t)
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 12 {
		must(0, os.WriteFile(path, before, 0o600))
		cmd := exec.Command(kiln(), "run", path, "-o", path)
		printed := must(cmd.StdoutPipe())
		must(0, cmd.Start())
		must(printed.Read(make([]byte, 1)))
		time.Sleep(time.Duration(random.Int64N(int64(30 * time.Millisecond))))
		signal := []os.Signal{syscall.SIGKILL, syscall.SIGINT, syscall.SIGKILL, syscall.SIGTERM}[round%4]
		must(0, cmd.Process.Signal(signal))
		_ = cmd.Wait() // it may have finished first
		for _, name := range filesUnder(filepath.Dir(path)) {
			text := must(os.ReadFile(filepath.Join(filepath.Dir(path), name)))
			saved := json.Valid(text) && bytes.Contains(text, []byte(`"output_type"`))
			if !saved && (signal != syscall.SIGKILL || !bytes.Equal(text, before)) {
				t.Fatalf("after %v, %s has %d bytes and no outputs", signal, name, len(text))
			}
		}
	}
}

func TestARunWithNoRoomKeepsTheOldFile(t *testing.T) {
	path, before := bulkyNotebook(t)
	// To the writer, a limit on a file's size is a disk that fills.
	cmd := exec.Command("sh", "-c", `ulimit -f 1024 && exec "$0" run "$1" -o "$1"`, kiln(), path)
	expect(t, cmd, 1, "ran", "a.ipynb: file too large")
	if left := filesUnder(filepath.Dir(path)); len(left) != 1 || !bytes.Equal(must(os.ReadFile(path)), before) {
		t.Errorf("the notebook has changed, or the folder has %v", left)
	}
}

func TestARunWritesThroughALink(t *testing.T) {
	path, folder := writeNotebook(t, `os.Chdir("..")`), t.TempDir()
	must(0, os.Symlink("target.ipynb", filepath.Join(folder, "link.ipynb")))
	for range 2 { // the second time, the target exists
		cmd := exec.Command(kiln(), "run", path, "-o", "link.ipynb")
		cmd.Dir = folder
		expect(t, cmd, 0)
		target, _ := os.Readlink(filepath.Join(folder, "link.ipynb"))
		if saved, _ := os.ReadFile(filepath.Join(folder, "target.ipynb")); target != "target.ipynb" || !json.Valid(saved) {
			t.Errorf("the folder has %v", filesUnder(folder))
		}
	}
}

// The cell ends as soon as its goroutine's first byte is in the file.
func TestARunDoesNotExitInTheMiddleOfAnAssign(t *testing.T) {
	t.Parallel()
	path := writeNotebook(t, `stored := tensor.Zeros(8 << 20).To("disk:x.bin").Realize()
		go stored.Reshape(-1, 2).Slice(1, 0, 1).Assign(tensor.Ones(1))
		file, _ := os.Open("x.bin")
		for first := make([]byte, 4); first[3] == 0; time.Sleep(time.Millisecond) { file.ReadAt(first, 0) }`)
	expect(t, exec.Command(kiln(), "run", path), 0)
	stored := must(os.ReadFile(filepath.Join(filepath.Dir(path), "x.bin")))
	if ones := bytes.Count(stored, []byte{0x80, 0x3f}); ones != 4<<20 {
		t.Errorf("%d of %d elements were written", ones, 4<<20)
	}
}
