// Package randprog makes random, well-typed Go programs whose output the
// language defines, and finds out from the compiler what they print.
//
// To keep the output defined, expressions have no effects and cannot panic. A call
// with effects, or an operation that may panic, is a statement of its own.
package randprog

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A Program is the declarations made from one seed. Their names are its own, so many fit in one binary.
type Program struct {
	Seed    uint64
	Prelude string // the start of its file, which all programs of one binary share
	Decls   string
	Entry   string // the function to call
}

const prelude = `package main

import "fmt"

func cut(s string) string { return s[:min(len(s), 12)] }

func get[E any](s []E, i uint) (e E) {
	if len(s) > 0 {
		e = s[i%uint(len(s))]
	}
	return e
}

func upTo(n int) func(func(int) bool) {
	return func(yield func(int) bool) {
		defer fmt.Println("iterator ends")
		for i := 0; i < n && yield(i); i++ {
		}
	}
}

func report() {
	if r := recover(); r != nil {
		fmt.Println("recovered:", r)
	}
}
`

// Source returns p as a whole program.
func (p Program) Source() string {
	return fmt.Sprintf("%s\n%s\nfunc main() { %s() }\n", p.Prelude, p.Decls, p.Entry)
}

// AsWritten has Go's compiler round each product, as Kiln does, where on arm64 it would fuse a*b + c.
// It also leaves out optimising, which takes most of the time and must not change the output.
const AsWritten = "-N -l -d=fmahash=qn"

// Outputs returns what each program prints when compiled. It builds one binary, in the empty folder dir.
func Outputs(dir string, programs []Program) ([]string, error) {
	const separator = "\x00end\x00"
	var decls, calls strings.Builder
	for _, p := range programs {
		decls.WriteString(p.Decls)
		fmt.Fprintf(&calls, "%s()\nfmt.Print(%q)\n", p.Entry, separator)
	}
	path := filepath.Join(dir, "main.go")
	if err := os.WriteFile(path, fmt.Appendf(nil, "%s\n%s\nfunc main() {\n%s}\n", programs[0].Prelude, &decls, &calls), 0o600); err != nil {
		return nil, err
	}
	output, err := exec.Command("go", "run", "-gcflags="+AsWritten, path).CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("go run: %w\n%s", err, output[max(0, len(output)-2000):])
	}
	return strings.Split(string(output), separator)[:len(programs)], nil
}
