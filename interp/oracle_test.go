package interp

import (
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/internal/cell"
	"github.com/kiln-nb/kiln/interp/internal/flat"
	"github.com/kiln-nb/kiln/interp/internal/randprog"
)

// A tier is a way to run functions, given by how long they stay with yaegi.
type tier struct {
	name   string
	warmup int64
}

var (
	onYaegi       = tier{"yaegi", math.MaxInt64}
	onClosures    = tier{"closures", 0}
	underDebugger = tier{"the debugger", 2}
	changingOver  = tier{"yaegi and then closures", 2}
)

func init() {
	flag.Func("warmup", "how many calls and turns functions stay with yaegi for, in tests that force no tier", func(text string) error {
		n, err := strconv.ParseInt(text, 10, 64)
		flat.Warmup.Store(n)
		return err
	})
}

// force applies to the functions that are not yet warm, until undo is called.
func (t tier) force() (undo func()) {
	earlier := flat.Warmup.Swap(t.warmup)
	return func() { flat.Warmup.Store(earlier) }
}

func (t tier) execute(tb testing.TB, s *session, count int, code string) map[string]string {
	defer t.force()()
	if t == underDebugger {
		defer s.Debug(func(*cell.Halt) {}).Close()
	}
	return execute(tb, s, count, &scriptCell{code: code})
}

// outputsOfGo saves building a program again for each test that runs it.
var outputsOfGo = map[string]string{}

func outputOfGo(t *testing.T, program string) string {
	if output, known := outputsOfGo[program]; known {
		return output
	}
	path := filepath.Join(t.TempDir(), "main.go")
	if err := os.WriteFile(path, []byte(program), 0o600); err != nil {
		t.Fatal(err)
	}
	output, err := exec.Command("go", "run", "-gcflags="+randprog.AsWritten, path).CombinedOutput()
	if err != nil {
		t.Fatalf("go run: %v\n%s", err, output)
	}
	outputsOfGo[program] = string(output)
	return string(output)
}

// agreesWithGo checks that a program prints the same as a cell, on each tier in one session, as it does when compiled.
func agreesWithGo(t *testing.T, program string, tiers ...tier) {
	want := strings.Split(outputOfGo(t, program), "\n")
	s := newSession(t)
	for i, tier := range tiers {
		got := tier.execute(t, s, i+1, program)
		lines := strings.Split(got["out"], "\n")
		if got["error"] != "" || len(lines) != len(want) {
			t.Errorf("%s: %d lines, want %d\n%s", tier.name, len(lines), len(want), got["error"])
		}
		for i := range min(len(lines), len(want)) {
			if lines[i] != want[i] {
				t.Errorf("%s, line %d:\n got %s\nwant %s", tier.name, i+1, lines[i], want[i])
			}
		}
	}
}

func TestProgramsAgreeWithGo(t *testing.T) {
	paths, _ := filepath.Glob("testdata/programs/*.go")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			program, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			agreesWithGo(t, string(program), onYaegi, onClosures, underDebugger)
		})
	}
}

// This is what verifies both tiers: every operator, on every basic type, with edge values,
// and with operands and results in each place that they can be: a register, a constant, a condition.
func TestOperatorsAgreeWithGo(t *testing.T) {
	const (
		ordered  = "== != < <= > >="
		integers = "0, 1, 2, 7, 64, ^T(0), ^T(0) - 6, T(1) << (8*unsafe.Sizeof(T(0)) - 2), top[T](), top[T]() - 1"
		floats   = "0, 1, -2.5, 0.1, 3e38, 1e-45, T(math.Copysign(0, -1)), T(math.Inf(1)), T(math.NaN())"
	)
	var b strings.Builder
	b.WriteString(`package main
import ("fmt"; "math"; "unsafe")
func top[T ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr]() T {
	return T(1) << (8*unsafe.Sizeof(T(0)) - 1)
}
func pairs[T any](name string, values []T, f func(x, y T) []any) {
	for _, x := range values {
		for _, y := range values {
			func() {
				defer func() { if r := recover(); r != nil { fmt.Println(name, r) } }()
				fmt.Println(name, x, y, f(x, y))
			}()
		}
	}
}
func main() {
`)
	for _, group := range []struct{ types, values, constant, unary, arithmetic, comparisons, conversions string }{
		{"int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 uintptr", integers, "3", "- ^", "+ - * / % & | ^ &^ << >>", ordered, "int8 uint16 int64 uint64 float32 float64"},
		{"float32 float64", floats, "0.7", "-", "+ - * /", ordered, "float32 float64"},
		{"complex64 complex128", "0, 1, 2 - 3i, 0.1i", "1.5i", "-", "+ - * /", "== !=", "complex64 complex128"},
		{"string", `"", "a", "ab", "é"`, `"b"`, "", "+", ordered, "[]byte []rune"},
		{"bool", "false, true", "true", "!", "&& ||", "== !=", ""},
	} {
		for typ := range strings.FieldsSeq(group.types) {
			fmt.Fprintf(&b, "{\ntype T %s\nvalues := []T{%s}\n", typ, group.values)
			emit := func(name, body string) {
				fmt.Fprintf(&b, "pairs(%q, values, func(x, y T) []any { var k T = %s; _ = k; %s })\n", typ+" "+name, group.constant, body)
			}
			for op := range strings.FieldsSeq(group.arithmetic) {
				emit(op, strings.ReplaceAll("return []any{x OP y, x OP k, k OP y, k OP k, T(x OP y) OP k}", "OP", op))
			}
			for op := range strings.FieldsSeq(group.comparisons) {
				emit(op, strings.ReplaceAll("n := 0; if x OP y { n++ }; if k OP y { n += 2 }; if x OP k { n += 4 }; return []any{n, x OP y, k OP y, x OP k, k OP k}", "OP", op))
			}
			for op := range strings.FieldsSeq(group.unary) {
				emit(op, strings.ReplaceAll("return []any{OP x, OP k, OP (OP x)}", "OP", op))
			}
			for to := range strings.FieldsSeq(group.conversions) {
				emit(to, "return []any{"+to+"(x)}")
			}
			b.WriteString("}\n")
		}
	}
	agreesWithGo(t, b.String()+"}\n", onYaegi, onClosures)
}
