package interp

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/kiln-nb/kiln/internal/cell"
	"github.com/kiln-nb/kiln/internal/display"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/interp/internal/flat"
	"github.com/kiln-nb/kiln/interp/internal/source"
)

func TestLimits(t *testing.T) {
	nested := func(n int) string { return strings.Repeat("(", n) + "1" + strings.Repeat(")", n) }
	chain := func(n int) string { return "x := 1\nx" + strings.Repeat(" + x", n) }
	s := newSession(t)
	mustRun(t, s, nested(source.MaxNesting))
	mustRun(t, s, chain(source.MaxDepth-10))
	mustRun(t, s, "[]int{"+strings.Repeat("1, ", 20000)+"}[0]")
	doubling := func(first, next string, n int) string {
		for i := range n {
			first += "\n" + fmt.Sprintf(next, i+1, i)
		}
		return first
	}
	mustRun(t, s, doubling("type T0 struct{ p *int }", "type T%d struct{ a, b T%d }", 12)+"\nvar v T12\nv == T12{}")
	mustRun(t, s, doubling("type T0 int", "type T%d struct{ a, b *T%d }", 60)+"\nvar v T60")
	// So many registers of mixed sizes are shown to yaegi in groups.
	long := "n, b, s := 0, int8(0), \"\"\n" + strings.Repeat("n += 2; b++; s += \"x\"\n", 700) + "n + int(b) + len(s)"
	if got := mustRun(t, s, long).Result.Data["text/plain"]; got != fmt.Sprint(1400+700-768+700) {
		t.Errorf("a long cell gives %v", got)
	}
	for code, want := range map[string]string{
		doubling("const s0 = `ab`", "const s%d = s%d + s%[2]d", 60):     "constant s24 is longer than",
		doubling("type T0 struct{}", "type T%d struct{ a, b T%d }", 60): "type T18 has more than",
		doubling("type T0 = int", "type T%d = func(T%d) T%[2]d", 60):    "type T18 has more than",
		nested(source.MaxNesting + 1):                                   "brackets nest more than",
		chain(source.MaxDepth):                                          "nest more than",
		strings.Repeat("!", 500000) + "true":                            "nest",
		strings.Repeat(" ", source.MaxBytes+1):                          "the limit is",
	} {
		if e := s.Execute(context.Background(), cell.Request{Code: code}).Err; e == nil || !strings.Contains(e.Value, want) {
			t.Errorf("%.20q...: got %v, want %q", code, e, want)
		}
	}
}

func TestWindowsTextRunsTheSame(t *testing.T) {
	code := "\uFEFFfunc f() string {\r\n\treturn `a\r\nb`\r\n} // c\r\nf()\r\n"
	if got := mustRun(t, newSession(t), code).Result.Data["text/plain"]; !strings.Contains(got.(string), "a\nb") {
		t.Errorf("got %q", got)
	}
}

type countingSink struct{ shown atomic.Int64 }

func (c *countingSink) Show(string, display.Bundle)   { c.shown.Add(1) }
func (c *countingSink) Update(string, display.Bundle) {}

func TestSilentCellHasNoResultAndNoPanel(t *testing.T) {
	for _, silent := range []bool{false, true} {
		sink := new(countingSink)
		detach := display.Attach(sink)
		outcome := newSession(t).Execute(context.Background(), cell.Request{Code: "tensor.Arange(9).Sum().Item()", Silent: silent})
		detach()
		if outcome.Err != nil || (outcome.Result == nil) != silent || (sink.shown.Load() == 0) != silent {
			t.Errorf("silent %v: %+v, with %d displays", silent, outcome, sink.shown.Load())
		}
	}
}

func TestCompiledCodeKnowsItsCaller(t *testing.T) {
	s := newSession(t)
	for code, want := range map[string]string{
		"\n_ = strings.ToUpper(\"a\")":               "In[1]:2:20",
		"f := new(bytes.Buffer).Len\n_ = f()":        "In[1]:2:6",
		"s := []int{2, 1}\n\nslices.Sort(s)":         "In[1]:3:12",
		"var e error = io.EOF\n_ = e.Error() + \"\"": "In[1]:2:12",
	} {
		if mustRun(t, s, code); origin.Current().String() != want {
			t.Errorf("%q: origin is %v, want %s", code, origin.Current(), want)
		}
	}
}

func TestInterruptReachesCompiledWork(t *testing.T) {
	watch := interrupt.Begin()
	execute(t, newSession(t), 1, &scriptCell{code: "for {}", interrupt: true})
	if !watch.Raised() {
		t.Error("compiled work was not told")
	}
}

func TestInstancesForOldTypesFollowTheirFunction(t *testing.T) {
	s := newSession(t)
	for i := range 30 {
		mustRun(t, s, fmt.Sprintf("type T struct{ f%d int }\nfunc version[E any](E) int { return %[1]d }\nv%[1]d := T{}\nfunc call%[1]d() int { return version(v%[1]d) }", i))
	}
	if got := mustRun(t, s, "fmt.Sprint(call27(), version(v0), call0())").Result.Data["text/plain"]; !strings.Contains(got.(string), "29 29 29") {
		t.Errorf("got %v", got)
	}
}

func TestTypesCanBeDeclaredWithoutEnd(t *testing.T) {
	if runtime.GOARCH != "amd64" || runtime.GOOS != "linux" && runtime.GOOS != "darwin" {
		t.Skip("here a session has room for only so many methods")
	}
	// Package reflect's tables grow in steps, so what earlier tests left in them would sway the figure.
	if alone := "^" + t.Name() + "$"; flag.Lookup("test.run").Value.String() != alone {
		if output, err := exec.Command(os.Args[0], "-test.run", alone).CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, output)
		}
		return
	}
	// The code has each way of passing a receiver. Half way, the entry points that reflectx has are used up.
	const cells, code = 200, `type T struct{ f%d *int }
func (T) String() string { return "%[1]d" }
func (T) A() {}
func (T) B() {}
type U struct{ a, f%[1]d int }
func (u U) Format(f fmt.State, _ rune) { fmt.Fprint(f, u.a) }
type V struct{ f%[1]d int }
func (v *V) Error() string { return fmt.Sprint(v.f%[1]d + %[1]d) }
kept = append(kept, T{}, &T{}, U{a: %[1]d}, &V{})
_ = fmt.Sprint(T{})`
	s := newSession(t)
	mustRun(t, s, "var kept []any")
	var want strings.Builder
	declare := func(from, to int) {
		for i := from; i < to; i++ {
			mustRun(t, s, fmt.Sprintf(code, i))
			want.WriteString(strings.Repeat(fmt.Sprint(i, " "), 4))
		}
		for range 1000 { // as later cells would, free what is kept only for a while
			flat.Sweep()
		}
	}
	declare(0, cells/2)
	useUpEntryPoints(t)
	before := liveMegabytes()
	declare(cells/2, cells)
	if each := (liveMegabytes() - before) * 1024 / (cells / 2); each > 70 {
		t.Errorf("a cell of three types keeps %.0f kB", each)
	}
	if got := execute(t, s, 1, &scriptCell{code: `for _, v := range kept { fmt.Print(v, " ") }`}); got["out"] != want.String() {
		t.Errorf("earlier values print %.100s...%s", got["out"], got["error"])
	}
}

// useUpEntryPoints declares more methods than reflectx has room for. One with a value receiver takes two places.
func useUpEntryPoints(t *testing.T) {
	const places, perType = 512 + 8192, 100
	code := "type W struct{ a, f%d int }\n"
	for i := range perType {
		code += fmt.Sprintf("func (W) M%d() {}\n", i)
	}
	s := newSession(t)
	for i := range places/(2*perType) + 1 {
		mustRun(t, s, fmt.Sprintf(code, i)+"_ = any(W{})")
	}
}
