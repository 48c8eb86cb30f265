package interp

import (
	"context"
	"fmt"
	"testing"

	"github.com/kiln-nb/kiln/internal/cell"
	"github.com/kiln-nb/kiln/internal/events"
)

func mustRun(t testing.TB, s *session, code string) cell.Outcome {
	outcome := s.Execute(context.Background(), cell.Request{Code: code, Count: 1})
	if outcome.Err != nil {
		t.Fatal(outcome.Err.Traceback)
	}
	return outcome
}

var benchmarkCells = []struct{ name, code string }{
	{"Trivial", "1 + 1"},
	{"Declare", "x := 6\ny := fmt.Sprint(x * 7)"},
	{"TenLines", `type Point struct{ x, y float64 }
func (p Point) Norm() float64 { return math.Hypot(p.x, p.y) }
points := []Point{{3, 4}, {5, 12}}
total := 0.0
for _, p := range points {
	if n := p.Norm(); n > 1 {
		total += n
	}
}
fmt.Sprintf("%.1f", total)`},
	{"Generic", "s := []int{3, 1, 2}\nslices.Sort(s)\nslices.Index(s, 2)"},
}

// BenchmarkCell measures all of Execute, in a session that has already run 10 cells or 2,000.
func BenchmarkCell(b *testing.B) {
	for _, age := range []int{10, 2000} {
		s := newSession(b)
		for i := range age {
			mustRun(b, s, fmt.Sprintf("type T%d struct{ n int }\nfunc f%[1]d(t T%[1]d) int { return t.n }\nv%[1]d := f%[1]d(T%[1]d{1})", i))
		}
		for _, c := range benchmarkCells {
			b.Run(fmt.Sprintf("%s/after%d", c.name, age), func(b *testing.B) {
				for b.Loop() {
					mustRun(b, s, c.code)
				}
			})
		}
	}
}

// BenchmarkFirstCell measures a new session, up to the end of a cell that imports fmt.
func BenchmarkFirstCell(b *testing.B) {
	for b.Loop() {
		mustRun(b, newSession(b), "fmt.Sprint(1)")
	}
}

// BenchmarkLoop measures one turn of a loop.
func BenchmarkLoop(b *testing.B) {
	const setup = `%profile off
func add(a, b int) int { return a + b }
type Counter struct{ n int }
func (c *Counter) Add(n int) { c.n += n }
type Adder interface{ Add(int) }
func deferring(c *Counter) { defer c.Add(1) }`
	for _, c := range []struct{ name, body string }{
		{"Float", "x = x*0.5 + float64(i)"},
		{"Call", "n = add(n, i)"},
		{"Closure", "n = f(n, i)"},
		{"Invoke", "adder.Add(i)"},
		{"Defer", "deferring(c)"},
		{"MakeClosure", "f = func(a, b int) int { return a + b + n }; n = f(i, 1)"},
		{"Compiled", "n = text.Len()"},
		{"CompiledByReflect", "_ = netip.AddrFrom4([4]byte{})"},
		{"Append", "s = append(s[:7], i)"},
		{"SliceAndMap", "s[i&7] += m[i&7]; m[i&7] = i"},
	} {
		b.Run(c.name, func(b *testing.B) {
			s := newSession(b)
			mustRun(b, s, setup)
			mustRun(b, s, fmt.Sprintf(`func run(f func(int, int) int, adder Adder, c *Counter, s []int, m map[int]int, text *strings.Builder) (x float64, n int) {
	for i := range %d { _ = i; %s }
	return
}`, b.N, c.body))
			b.ResetTimer()
			mustRun(b, s, "run(add, new(Counter), new(Counter), make([]int, 8), map[int]int{}, new(strings.Builder))")
		})
	}
}

// BenchmarkLeavingCompiledCode times a turn of a loop that leaves its compiled code and enters it again.
func BenchmarkLeavingCompiledCode(b *testing.B) {
	s := newSession(b)
	defer events.Tally(func(events.Event) {})()
	execute(b, s, 1, &scriptCell{code: "%profile off\nfunc fib(n int) int { if n < 2 { return n }; return fib(n-1) + fib(n-2) }\nf := fib\nf(36)"})
	b.ResetTimer()
	execute(b, s, 2, &scriptCell{code: fmt.Sprintf("for range %d { f(1) }", b.N)})
}

// BenchmarkWork measures code that is not numerical, little of which can be compiled to machine code.
func BenchmarkWork(b *testing.B) {
	const setup = `%profile off
words := make([]string, 100_000)
numbers := make([]int, 20_000)
for i := range words { words[i] = fmt.Sprint("Word", i*7919%5003) }
for i := range numbers { numbers[i] = i * 7919 % 20011 }
text := strings.Join(words, " ")

type Node interface{ Eval() float64 }
type Leaf struct{ v float64 }
type Sum struct{ l, r Node }
type Mean struct{ l, r Node }
func (n Leaf) Eval() float64 { return n.v }
func (n *Sum) Eval() float64 { return n.l.Eval() + n.r.Eval() }
func (n *Mean) Eval() float64 { return (n.l.Eval() + n.r.Eval()) / 2 }
func build(depth int) Node {
	if depth == 0 { return Leaf{1} }
	if depth%2 == 0 { return &Sum{build(depth - 1), build(depth - 1)} }
	return &Mean{build(depth - 1), build(depth - 1)}
}
tree := build(16)

type Heap []int
func (h Heap) Len() int { return len(h) }
func (h Heap) Less(i, j int) bool { return h[i] < h[j] }
func (h Heap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }`
	s := newSession(b)
	mustRun(b, s, setup)
	for _, c := range []struct{ name, body string }{
		{"WordCount", "counts := map[string]int{}; for _, w := range strings.Fields(text) { counts[w]++ }"},
		{"Strings", `n := 0; for _, w := range words { if strings.HasPrefix(strings.ToLower(w), "word1") { n++ } }`},
		{"BuildTree", "build(16)"},
		{"WalkTree", "tree.Eval()"},
		{"SortSlice", "s := slices.Clone(numbers); sort.Slice(s, func(i, j int) bool { return s[i] < s[j] })"},
		{"SortFunc", "slices.SortFunc(slices.Clone(numbers), func(a, b int) int { return a - b })"},
		{"SortInterface", "sort.Sort(Heap(slices.Clone(numbers)))"},
	} {
		b.Run(c.name, func(b *testing.B) { mustRun(b, s, fmt.Sprintf("for range %d { %s }", b.N, c.body)) })
	}
}

// BenchmarkDebugger times a turn of three statements, one of them a call, that stays interpreted.
func BenchmarkDebugger(b *testing.B) {
	for _, state := range []string{"never on", "off again", "on"} {
		b.Run(state, func(b *testing.B) {
			s := newSession(b)
			mustRun(b, s, "m := map[int]int{}\nfunc count(i int) { m[i&15]++ }\nfunc loop(n int) {\nfor i := range n {\ncount(i)\n}\n}")
			switch state {
			case "on":
				defer s.Debug(func(*cell.Halt) {}).Close()
			case "off again":
				s.Debug(func(*cell.Halt) {}).Close()
			}
			b.ResetTimer()
			mustRun(b, s, fmt.Sprintf("loop(%d)", b.N))
		})
	}
}
