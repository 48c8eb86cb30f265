package tests

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/internal/jupytertest"
)

// processesIn lists the processes that work in a folder, as all that a kernel starts do.
func processesIn(folder string) (found []string) {
	for _, link := range must(filepath.Glob("/proc/[0-9]*/cwd")) {
		if place, _ := os.Readlink(link); strings.HasPrefix(place, folder+"/") {
			found = append(found, link)
		}
	}
	return found
}

// removeWholeDrafts clears what a kill may leave, if it comes between naming a finished file and renaming it.
func removeWholeDrafts(folder string) {
	saved := must(os.ReadFile(filepath.Join(folder, "work/x.npy")))
	for _, draft := range must(filepath.Glob(filepath.Join(folder, "work/.kiln-*"))) {
		if bytes.Equal(must(os.ReadFile(draft)), saved) {
			must(0, os.Remove(draft))
		}
	}
}

// A port that stayed taken would stop the next kernel, which gets the same five.
func TestTwoHundredRestartsLeaveNothingBehind(t *testing.T) {
	// What a kernel is doing when it is told to go. Each prints once it is under way.
	const saving = "x := tensor.New(make([]float32, 1<<20))\ntensor.Save(\"x.npy\", x)\nfmt.Print(1)\nfor { tensor.Save(\"x.npy\", x) }"
	busy := map[int]string{
		1: "fmt.Print(1)\nfor {}",
		2: "!echo 1; sleep 600",
		3: saving,
		4: saving, // and is killed
		5: "os.WriteFile(\"scratch\", nil, 0o600)\ndefer os.Remove(\"scratch\")\nfmt.Print(1)\nselect {}",
	}
	for _, transport := range []string{"tcp", "ipc"} {
		t.Run(transport, func(t *testing.T) {
			s := sit(t, transport)
			folder := must(filepath.EvalSymlinks(s.kernel.Folder()))
			awaitChildren := func() {
				s.kernel.Eventually("take its other processes with it", func() bool { return len(processesIn(folder)) == 0 })
			}
			const restarts, round = 100, 20
			for i := range restarts {
				if i > 0 {
					s.kernel.Launch()
					s.Client = s.kernel.Connect()
				}
				if e := s.Execute(fmt.Sprintf("print(%d)", i)); e.Stream("stderr") != fmt.Sprint(i) || e.Reply["execution_count"] != 1.0 {
					t.Fatalf("after %d restarts: %v", i, e)
				}
				if code, ok := busy[i%round]; ok {
					s.submit(code)
					for m := s.Receive(jupytertest.IOPub); m.Content["name"] != "stdout"; m = s.Receive(jupytertest.IOPub) {
						if m.Type == "error" {
							t.Fatalf("%s: %v", code, m)
						}
					}
				}
				killed := i%round == 4
				if killed {
					must(0, s.kernel.Process.Kill())
				} else {
					s.Send(jupytertest.Control, "shutdown_request", object{"restart": true})
				}
				if err := s.kernel.Wait(); err != nil && !killed {
					t.Fatalf("restart %d: %v\n%s", i, err, s.kernel.Log())
				}
				s.Close()
				if killed {
					awaitChildren() // one that was just being started holds the ports until it gets to run
					removeWholeDrafts(folder)
				}
			}
			awaitChildren()
			if got := filesUnder(folder); !slices.Equal(got, []string{"connection.json", "log", "work", "work/x.npy"}) {
				t.Errorf("the kernel's folder has %v", got)
			}
			if size := must(os.Stat(filepath.Join(folder, "work/x.npy"))).Size(); size < 4<<20 {
				t.Errorf("the saved file has %d bytes", size)
			}
			if left, log := filesUnder(s.temporary), s.kernel.Log(); len(left) > 0 || log != "" {
				t.Errorf("the temporary folder has %v, and the log %q", left, log)
			}
		})
	}
}
