package tests

import (
	"bytes"
	"encoding/json"
	"go/format"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// writeNotebook makes a notebook of cells. One that starts with "@tag\n" has that tag.
func writeNotebook(t *testing.T, cells ...string) string {
	var all []any
	for _, source := range cells {
		tags := []string{}
		if first, rest, _ := strings.Cut(source, "\n"); strings.HasPrefix(first, "@") {
			tags, source = []string{first[1:]}, rest
		}
		all = append(all, map[string]any{"cell_type": "code", "source": source, "metadata": map[string]any{"tags": tags}})
	}
	path := filepath.Join(t.TempDir(), "a.ipynb")
	must(0, os.WriteFile(path, must(json.Marshal(map[string]any{"nbformat": 4, "cells": all})), 0o600))
	return path
}

var panelLine = regexp.MustCompile(`(?m)^\d+ kernels? on .*\n`)

func expectSameWhenExported(t *testing.T, notebook string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "main.go")
	expect(t, exec.Command(kiln(), "export", notebook, "-o", path), 0)
	program := must(os.ReadFile(path))
	if !bytes.Equal(program, must(format.Source(program))) {
		t.Errorf("gofmt would change:\n%s", program)
	}
	run := exec.Command("go", "run", path)
	run.Dir, run.Stderr = root, new(bytes.Buffer)
	got, err := run.Output()
	want := panelLine.ReplaceAll(must(exec.Command(kiln(), "run", notebook).Output()), nil)
	if err != nil || len(want) == 0 || !bytes.Equal(got, want) {
		t.Errorf("%v %s\nthe program printed:\n%s\nthe notebook printed:\n%s\n%s", err, run.Stderr, got, want, program)
	}
}

func TestExportedPlainGo(t *testing.T) {
	expectSameWhenExported(t, writeNotebook(t,
		"// P is a point.\ntype P struct{ x, y int }\nfunc (p P) Sum() int { return p.x + p.y } // kept\nx, y := 1, 2\nP{x, y}",
		"func twice(n int) int { return 2 * n }\nfunc use() int { return twice(x) + max(x, y) }\nheld := twice\nuse()",
		"x := 10\nfunc twice(n int) int { return 3 * n }\nfmt.Println(use(), held(1), P{x, y}.Sum())",
		"x := \"text\"\nmax := 4.5\nfmt.Println(x, max, use())\nx",
		"type P struct{ x, y int }\nfunc (q P) Sum() int { return q.x * q.y }\nvar old = P{3, 4}\nold.Sum()",
		"type P struct{ name string }\ntype Q struct{ P }\nq := Q{P: P{\"n\"}}\nfmt.Println(q.P.name, old.Sum())",
		"func Map[A, B any](f func(A) B, as ...A) (bs []B) { for _, a := range as { bs = append(bs, f(a)) }; return }\nall := func() any { return Map(strconv.Itoa, 1, 2) }\nall()",
		"func Map[A, B any](f func(A) B, as ...A) []B { return nil }\nall()",
		"var a, b = b + 1, first()\nvar y int\nvar _ fmt.Stringer = time.Second\nfunc first() int { return 7 }\nfunc init() { a *= 2 }\ndefer fmt.Println(\"deferred\")\nvar (\n\tc = a + b\n\td []int\n)\nfmt.Println(a, b, c, d, y)",
		"package main\n\nimport (\n\t. \"strings\" // all of it\n\tr \"math/rand\"\n\t_ \"image/png\"\n)\nimport \"os\"\n\nvar w = os.Stdout\n\nfunc main() { fmt.Fprintln(w, ToUpper(\"a\"), r.New(r.NewSource(1)).Intn(100)) }",
		"func main() { fmt.Println(\"again\") }", "%env WORD=set\n!echo $WORD{1,2}",
		"strconv.Atoi(\"12\")", "strconv.Atoi(\"z\")", "os.Setenv(\"A\", \"b\")", "strings.Cut(\"a=b\", \"=\")",
		"time := 3\nconst (\n\tk0 = iota\n\tk1\n)\ntime + k1", "const k1 = \"one\"\nk1",
		"@raises-exception\nn := 5\npanic(\"expected\")", "@raises-exception\nn := absent", "@skip-execution\nn := 6", "n",
	))
}

func TestExportedTensors(t *testing.T) {
	expectSameWhenExported(t, writeNotebook(t,
		"x := tensor.Arange(6).Reshape(2, 3)\nx.Mul(2)", "viz.Line(nil, x.Sum(0))", "tensor.Values[int8](x)", "&struct{ p *int }{new(3)}",
		"%nan on\ntensor.StopOnNaN(true)", "%nan off\ntensor.StopOnNaN(false)",
	))
}

func TestExportSaysWhatItCannotDo(t *testing.T) {
	export := func(cells ...string) *exec.Cmd { return exec.Command(kiln(), "export", writeNotebook(t, cells...)) }
	expect(t, export("x := 1", "x + absent"), 1, "In[2]:1:5", "undefined: absent")
	expect(t, export("order := binary.LittleEndian"), 1, "one Go program cannot", "littleEndian")
	expect(t, export("type T int\nT(1)", "func (T) String() string { return \"t\" }"), 0, "warning: In[2]", "T.String")
	notebook := writeNotebook(t, "1")
	expect(t, exec.Command(kiln(), "export", notebook, "-o", notebook), 1, "does not end in .go")
}

func TestParameters(t *testing.T) {
	notebook := writeNotebook(t,
		"@parameters\nn, name := 1, \"a\"\nvar sizes []int\nwait := time.Second\nconst rate = 0.5",
		"fmt.Println(n, name, sizes, wait, rate/4)")
	run := func(args ...string) *exec.Cmd {
		return exec.Command(kiln(), append([]string{"run", notebook}, args...)...)
	}
	expect(t, run(), 0, "1 a [] 1s 0.125")
	expect(t, run("-p", "n=2", "-p", `name=x, "y"=007`, "-p", "sizes=3,4", "-p", "wait=1m", "-p", "rate=1", "-o", notebook), 0, `2 x, "y"=007 [3 4] 1m0s 0.25`)
	expect(t, run("-p", "n=3"), 0, "3 a [] 1s 0.125")
	expect(t, run("-p", "m=3"), 1, "no parameter m")
	expect(t, run("-p", "n=many"), 1, `the parameter n is int: "many" is not a number`)
	expect(t, run("-p", "n"), 1, "name=value")
	expect(t, exec.Command(kiln(), "run", writeNotebook(t, "n := 1"), "-p", "n=2"), 1, `no cell is tagged "parameters"`)
}
