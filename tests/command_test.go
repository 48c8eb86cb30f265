package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/internal/device/devicetest"
	"github.com/kiln-nb/kiln/internal/jupytertest"
)

// expect runs cmd, and checks its exit status and that its output has each of parts.
func expect(t *testing.T, cmd *exec.Cmd, status int, parts ...string) {
	t.Helper()
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		t.Fatalf("%v: %v, want exit status %d:\n%s", cmd, err, status, output)
	}
	for _, part := range parts {
		if !strings.Contains(string(output), part) {
			t.Errorf("%v: no %q in:\n%s", cmd, part, output)
		}
	}
}

func TestCommandLine(t *testing.T) {
	for _, test := range []struct {
		args   string
		status int
		want   string
	}{
		{"", 0, "Available Commands"},
		{"version", 0, "kiln "},
		{"devices", 0, "default"},
		{"lab --help", 0, "JupyterLab's arguments"},
		{"rnu", 1, "Did you mean this?\n\trun"},
		{"run", 1, "kiln run NOTEBOOK.ipynb"},
		{"run absent.ipynb", 1, "absent.ipynb"},
		{"kernel", 1, "connection-file"},
		{"install --user --prefix x", 1, "[prefix user]"},
		{"install --prefix=", 1, "--prefix is empty"},
		{"uninstall", 1, "no kernel is installed"},
	} {
		cmd := exec.Command(kiln(), strings.Fields(test.args)...)
		cmd.Dir = t.TempDir()
		cmd.Env = append(os.Environ(), "JUPYTER_DATA_DIR="+cmd.Dir)
		expect(t, cmd, test.status, test.want)
	}
}

func TestKernelInstalledByGoRunOutlivesIt(t *testing.T) {
	prefix := t.TempDir()
	expect(t, exec.Command("go", "run", root, "install", "--prefix", prefix), 0, prefix)
	client := jupytertest.Start(t, "tcp", kernelspec(prefix)).Connect()
	if got := client.Execute("fmt.Print(os.Executable())").Stream("stdout"); !strings.HasPrefix(got, prefix) {
		t.Errorf("the kernelspec starts %q", got)
	}
}

// runBare runs a notebook with nothing on the PATH: no Python, no Go, no C compiler. It finds no library either.
func runBare(path string) *exec.Cmd {
	cmd := exec.Command(kiln(), "run", path)
	cmd.Env = append(os.Environ(), "PATH=", "CC=", "KILN_DEVICE=", "KILN_LIBRARY_PATH=only")
	return cmd
}

func TestRunNeedsNothingInstalled(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.ipynb")
	must(0, os.WriteFile(path, []byte(`{"nbformat": 4, "cells": [
		{"cell_type": "code", "source": "n := 6"},
		{"cell_type": "code", "source": "n * 7"},
		{"cell_type": "code", "source": "n + absent"}]}`), 0o600))
	expect(t, runBare(path), 1, "42\n", "In[3]:1:5", "undefined: absent", "cell 3, In[3], failed")
}

func TestInterruptedRunIsSaved(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.ipynb")
	must(0, os.WriteFile(path, []byte(`{"nbformat": 4, "cells": [{"cell_type": "code", "source": "fmt.Print(1); for {}"}]}`), 0o600))
	cmd := exec.Command(kiln(), "run", path, "-o", path)
	printed := must(cmd.StdoutPipe())
	must(0, cmd.Start())
	must(printed.Read(make([]byte, 1)))
	must(0, cmd.Process.Signal(os.Interrupt))
	err := cmd.Wait()
	if saved := string(must(os.ReadFile(path))); cmd.ProcessState.ExitCode() != 130 || !strings.Contains(saved, `"ename": "Interrupt"`) {
		t.Errorf("%v, and saved %s", err, saved)
	}
}

func TestTourRunsWithNothingInstalled(t *testing.T) {
	expect(t, runBare(filepath.Join(root, "notebooks/tour.ipynb")), 0, "slower GO device", "install gcc", "device: GO", "accuracy: ")
}

func TestLLVMStandsInForACCompiler(t *testing.T) {
	if !slices.Contains(devicetest.Required(), "LLVM") {
		t.Skip("KILN_TEST_DEVICES does not list LLVM")
	}
	cmd := runBare(filepath.Join(root, "notebooks/tour.ipynb"))
	cmd.Env = append(cmd.Env, "KILN_LIBRARY_PATH="+os.Getenv("KILN_LIBRARY_PATH"))
	expect(t, cmd, 0, "using the LLVM device", "device: LLVM", "accuracy: ")
}

func TestFashionMNISTSaysHowToGetItsData(t *testing.T) {
	notebook := string(must(os.ReadFile(filepath.Join(root, "notebooks/fashion_mnist.ipynb"))))
	path := filepath.Join(t.TempDir(), "a.ipynb")
	must(0, os.WriteFile(path, []byte(strings.ReplaceAll(notebook, "/usr/share/datasets", "absent")), 0o600))
	expect(t, runBare(path), 1, "absent/fashion-mnist/train-images", "apt install dataset-fashion-mnist")
}
