package runner

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kiln-nb/kiln/internal/cell"
	"github.com/kiln-nb/kiln/internal/celltest"
)

// Run owns its process's streams and folder, so each test runs this binary again.
func TestMain(m *testing.M) {
	if len(os.Args) != 4 || os.Args[1] != "run" {
		os.Exit(m.Run())
	}
	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt)
	mock := func() (cell.Interpreter, error) { return celltest.Interpreter{}, nil }
	if err := Run(ctx, Job{Path: os.Args[2], Output: os.Args[3], NewInterpreter: mock}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

type object = map[string]any

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// command prepares to run sub/in.ipynb, whose cells are "code" or "tag|code" and hold stale outputs.
func command(t *testing.T, output string, sources ...string) *exec.Cmd {
	t.Parallel()
	var cells []object
	for _, source := range sources {
		tags := strings.Split(source, "|")
		cells = append(cells, object{
			"cell_type": "code", "source": tags[len(tags)-1], "metadata": object{"tags": tags[:len(tags)-1]},
			"execution_count": 99, "outputs": []object{{"output_type": "stream", "name": "stdout", "text": "stale"}},
		})
	}
	cmd := exec.Command(must(os.Executable()), "run", "sub/in.ipynb", output)
	cmd.Dir, cmd.Stderr = t.TempDir(), new(strings.Builder)
	must(0, os.Mkdir(filepath.Join(cmd.Dir, "sub"), 0o700))
	must(0, os.WriteFile(filepath.Join(cmd.Dir, "sub/in.ipynb"), must(json.Marshal(object{"nbformat": 4, "cells": cells})), 0o600))
	return cmd
}

// saved gives each cell of out.ipynb as its count and the text of its outputs.
func saved(cmd *exec.Cmd) (cells []string) {
	var n struct {
		Cells []struct {
			Count   any `json:"execution_count"`
			Outputs []struct {
				Text, Evalue any
				Data         object
			}
		}
	}
	must(0, json.Unmarshal(must(os.ReadFile(filepath.Join(cmd.Dir, "out.ipynb"))), &n))
	for _, c := range n.Cells {
		outline := fmt.Sprint(c.Count)
		for _, output := range c.Outputs {
			for _, text := range []any{output.Text, output.Evalue, output.Data["text/plain"]} {
				if text != nil {
					outline += fmt.Sprintf(" %q", text)
				}
			}
		}
		cells = append(cells, outline)
	}
	return cells
}

func TestPrintsAndSavesInOrder(t *testing.T) {
	cmd := command(t, "out.ipynb",
		"print a\nsleep 60\nprint b\nlive c\nprint d\nupdate e\nresult f", " ", "update g", "byte 104\nshow i\nwarn j", "shell ls")
	equal(t, string(must(cmd.Output())), "a\nb\ne\nd\nf\ng\nh\ni\nin.ipynb\n")
	equal(t, fmt.Sprint(cmd.Stderr), "j\n")
	equal(t, saved(cmd), []string{`1 ["a\n" "b\n"] ["g"] ["d\n"] ["f"]`, "<nil>", "2", `3 ["h"] ["i"] ["j\n"]`, `4 ["in.ipynb\n"]`})
}

func TestWritesNothingUnasked(t *testing.T) {
	cmd := command(t, "", "print a")
	before := must(os.ReadFile(filepath.Join(cmd.Dir, "sub/in.ipynb")))
	equal(t, string(must(cmd.Output())), "a\n")
	equal(t, must(os.ReadFile(filepath.Join(cmd.Dir, "sub/in.ipynb"))), before)
	equal(t, len(must(os.ReadDir(cmd.Dir)))+len(must(os.ReadDir(filepath.Join(cmd.Dir, "sub")))), 2)
}

func TestTagsAndFailure(t *testing.T) {
	cmd := command(t, "out.ipynb", "skip-execution|print a", "raises-exception|fail \x1b[31mb", "fail c", "print d")
	printed, _ := cmd.Output()
	equal(t, string(printed), "")
	equal(t, cmd.ProcessState.ExitCode(), 1)
	equal(t, fmt.Sprint(cmd.Stderr), "Failure: b\nFailure: c\nsub/in.ipynb: cell 3, In[2], failed\n")
	equal(t, saved(cmd), []string{`99 "stale"`, `1 "\x1b[31mb"`, `2 "c"`, "<nil>"})
}

func TestProgressIsSeenAndInterruptSavesIt(t *testing.T) {
	cmd := command(t, "out.ipynb", "raises-exception|live a\nprint b\nupdate c\nwait", "print d")
	printed := bufio.NewReader(must(cmd.StdoutPipe()))
	must(0, cmd.Start())
	equal(t, must(printed.ReadString('\n')), "b\n")
	must(0, cmd.Process.Signal(os.Interrupt))
	equal(t, must(printed.ReadString('\n')), "c\n")
	equal(t, cmd.Wait() != nil, true)
	equal(t, saved(cmd), []string{`1 ["c"] ["b\n"] "interrupted"`, "<nil>"})
}

func TestFailures(t *testing.T) {
	for want, test := range map[string]struct{ output, code string }{
		"kiln crashed:\nfatal error: stack overflow": {"", "crash"},
		"missing/out.ipynb: its folder is missing":   {"missing/out.ipynb", "wait"},
		"cannot print": {"", "spew"},
	} {
		t.Run(test.code, func(t *testing.T) {
			cmd := command(t, test.output, test.code)
			printed := must(cmd.StdoutPipe())
			must(0, cmd.Start())
			must(0, printed.Close())
			if err := cmd.Wait(); err == nil || !strings.Contains(fmt.Sprint(cmd.Stderr), want) {
				t.Errorf("got %v and %.500s, want %q", err, cmd.Stderr, want)
			}
		})
	}
}
