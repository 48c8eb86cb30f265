package tests

import (
	"debug/buildinfo"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/internal/jupytertest"
)

// kernelspec returns the command that Jupyter would run, up to the connection file.
func kernelspec(prefix string) []string {
	var spec struct{ Argv []string }
	must(0, json.Unmarshal(must(os.ReadFile(filepath.Join(prefix, "share/jupyter/kernels/kiln/kernel.json"))), &spec))
	return spec.Argv[:len(spec.Argv)-1]
}

// put replaces the file at path, as installers do.
func put(path string, contents []byte) string {
	must(0, os.MkdirAll(filepath.Dir(path), 0o700))
	must(0, os.WriteFile(path+".new", contents, 0o700))
	must(0, os.Rename(path+".new", path))
	return path
}

func TestKernelspecSurvivesUpgrades(t *testing.T) {
	home, binary := t.TempDir(), must(os.ReadFile(kiln()))
	// Versions differ by how many bytes trail the binary.
	version := func(n int) []byte { return slices.Concat(binary, make([]byte, n)) }
	first := put(filepath.Join(home, "first/kiln"), version(1))
	expect(t, exec.Command(first, "install", "--prefix", home), 0)
	command := kernelspec(home) // read once, as by a Jupyter that keeps running

	start := func(want int) *jupytertest.Client {
		t.Helper()
		client := jupytertest.Start(t, "tcp", command, "PATH="+filepath.Join(home, "bin")+":"+os.Getenv("PATH")).Connect()
		cell := fmt.Sprintf("path, _ := os.Executable(); file, _ := os.Stat(path); fmt.Print(file.Size() - %d)", len(binary))
		if got := client.Execute(cell).Stream("stdout"); got != fmt.Sprint(want) {
			t.Fatalf("started version %q, want %d", got, want)
		}
		return client
	}
	running := start(1)
	running.Execute("kept := tensor.Arange(10).Realize()")

	put(first, version(2))
	start(2)

	must(0, os.RemoveAll(filepath.Dir(first)))
	put(filepath.Join(home, "bin/kiln"), version(3))
	start(3)

	expect(t, exec.Command(put(filepath.Join(home, "off the path/kiln"), version(4)), "install", "--prefix", home), 0)
	start(4)

	if got := running.Execute("fmt.Print(kept.Mul(kept).Sum().Item())").Stream("stdout"); got != "285" {
		t.Errorf("the first kernel, whose binary is gone, printed %q", got)
	}
}

func TestLabOffersTheGalleryInAnEmptyFolder(t *testing.T) {
	home, folder := t.TempDir(), t.TempDir()
	put(filepath.Join(home, "jupyter-lab"), []byte("#!/bin/sh\necho \"lab got: $*.\"\n"))
	in := func(args ...string) *exec.Cmd {
		cmd := exec.Command(kiln(), args...)
		cmd.Dir, cmd.Env = folder, append(os.Environ(), "PATH="+home, "JUPYTER_DATA_DIR="+home)
		return cmd
	}
	expect(t, in("run", "tour.ipynb"), 1, "tour.ipynb")
	expect(t, in("export", "tour"), 0, `built-in notebook "tour"`, "func main()")
	expect(t, in("lab", "--no-browser"), 0, "lab got: tour.ipynb --no-browser.")
	for _, path := range must(filepath.Glob(filepath.Join(root, "notebooks/*.ipynb"))) {
		if !slices.Equal(must(os.ReadFile(path)), must(os.ReadFile(filepath.Join(folder, filepath.Base(path))))) {
			t.Errorf("%s was written differently", path)
		}
	}

	tour := put(filepath.Join(folder, "tour.ipynb"), []byte("edited"))
	must(0, os.Remove(filepath.Join(folder, "life.ipynb")))
	expect(t, in("lab"), 0, "kiln gallery", "lab got: .")
	expect(t, in("gallery"), 0, "Wrote life.ipynb", "Kept your tour.ipynb")
	if got := string(must(os.ReadFile(tour))); got != "edited" {
		t.Errorf("the edited tour is now %.40q", got)
	}
}

const ordinaryProgram = `package main

import (
	"fmt"

	_ "github.com/kiln-nb/kiln/devices"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/field"
	"github.com/kiln-nb/kiln/tensor/nn"
	_ "github.com/kiln-nb/kiln/tensor/optim"
	"github.com/kiln-nb/kiln/viz"
)

func main() {
	f := field.New[float32](2, 3)
	f.Set(7, 1, 2)
	fmt.Println(f.Tensor().Add(tensor.Ones(3)).Sum().Item(), nn.NewLinear(3, 4).Forward(f.Tensor()).Shape())
	viz.Show(f.Tensor())
}
`

func TestAnOrdinaryProgramLinksNoInterpreterAndNoSockets(t *testing.T) {
	folder := t.TempDir()
	program := filepath.Join(folder, "program.exe")
	expect(t, exec.Command("go", "build", "-o", program, put(filepath.Join(folder, "main.go"), []byte(ordinaryProgram))), 0)
	expect(t, exec.Command(program), 0, "13 [2 4]\n")
	ordinary, command := must(buildinfo.ReadFile(program)).String(), must(buildinfo.ReadFile(kiln())).String()
	for _, module := range []string{"github.com/traefik/yaegi", "github.com/go-zeromq/zmq4"} {
		if strings.Contains(ordinary, module) || !strings.Contains(command, module) {
			t.Errorf("%s should be in the command alone. The program has:\n%s", module, ordinary)
		}
	}
}
