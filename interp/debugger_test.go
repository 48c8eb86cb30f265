package interp

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/kiln-nb/kiln/internal/cell"
	"github.com/kiln-nb/kiln/internal/events"
	"github.com/kiln-nb/kiln/internal/finite"
)

// A sitting is a session with its debugger on.
type sitting struct {
	cell.Debugger
	t       *testing.T
	session *session
	count   int
	halts   chan *cell.Halt
	ended   chan cell.Outcome
	cancel  context.CancelFunc
	halt    *cell.Halt
	lines   map[string][]int
}

// sit runs cells, and only then switches the debugger on.
func sit(t *testing.T, cells ...string) *sitting {
	s := &sitting{t: t, session: newSession(t), halts: make(chan *cell.Halt, 100), ended: make(chan cell.Outcome, 1)}
	mustRun(t, s.session, "%profile off")
	for _, code := range cells {
		s.start(code)
		s.finish()
	}
	s.Debugger = s.session.Debug(func(h *cell.Halt) {
		if h != nil {
			s.halts <- h
		}
	})
	t.Cleanup(func() { s.Close() })
	return s
}

// SetBreakpoints replaces those of one cell.
func (s *sitting) SetBreakpoints(code string, lines []int) {
	all := map[string][]int{}
	maps.Copy(all, s.lines)
	all[code], s.lines = lines, all
	s.Debugger.SetBreakpoints(func(code string) []int { return all[code] })
}

func (s *sitting) start(code string, breakpoints ...int) {
	if breakpoints != nil {
		s.SetBreakpoints(code, breakpoints)
	}
	ctx, cancel := context.WithCancel(context.Background())
	s.count, s.cancel = s.count+1, cancel
	r := cell.Request{Code: code, Count: s.count}
	go func() { s.ended <- s.session.Execute(ctx, r) }()
}

// wait returns the innermost frame once the code has stopped.
func (s *sitting) wait() cell.Frame {
	s.t.Helper()
	select {
	case s.halt = <-s.halts:
		return s.Stack(s.halt.Thread)[0]
	case outcome := <-s.ended:
		s.t.Fatalf("the cell ended without stopping: %v", outcome.Err)
	case <-time.After(time.Minute):
		s.t.Fatal("the cell neither stopped nor ended")
	}
	return cell.Frame{}
}

func (s *sitting) outcome() cell.Outcome {
	s.t.Helper()
	select {
	case h := <-s.halts:
		s.t.Fatalf("stopped again, at %v", s.Stack(h.Thread))
	case outcome := <-s.ended:
		return outcome
	case <-time.After(time.Minute):
		s.t.Fatal("the cell did not end")
	}
	return cell.Outcome{}
}

// finish returns the cell's result.
func (s *sitting) finish() string {
	s.t.Helper()
	outcome := s.outcome()
	if outcome.Err != nil {
		s.t.Fatal(outcome.Err)
	} else if outcome.Result == nil {
		return ""
	}
	return fmt.Sprint(outcome.Result.Data["text/plain"])
}

func listed(variables []cell.Variable) string {
	var texts []string
	for _, v := range variables {
		texts = append(texts, v.Name+"="+v.Value)
	}
	return strings.Join(texts, " ")
}

func (s *sitting) describe(f cell.Frame) string {
	locals, err := s.Locals(f.ID)
	if err != nil {
		s.t.Fatal(err)
	}
	return strings.TrimSpace(fmt.Sprintf("%s:%d %s", f.Name, f.Line, listed(locals)))
}

// walk waits for a stop, makes each motion, and lists where the code stopped.
func (s *sitting) walk(motions ...cell.Motion) []string {
	s.t.Helper()
	stops := []string{s.describe(s.wait())}
	for _, m := range motions {
		s.Resume(m)
		stops = append(stops, s.describe(s.wait()))
	}
	return stops
}

func (s *sitting) evaluate(code string, frame int) string {
	v, err := s.Evaluate(context.Background(), code, frame)
	if err != nil {
		return "error: " + err.Error()
	}
	return v.Value
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if difference := cmp.Diff(want, got); difference != "" {
		t.Errorf("-want +got:\n%s", difference)
	}
}

func over(n int) []cell.Motion { return slices.Repeat([]cell.Motion{cell.StepOver}, n) }

func TestSteppingInOverAndOut(t *testing.T) {
	s := sit(t, `func square(x int) (y int) {
	y = x * x
	return
}
func sum(n int) int {
	total := 0
	for i := range n {
		total += square(i + 2)
	}
	return total
}`)
	s.start("%env KILN_STEPPING=1\na := 1\nb := sum(2)\na + b", 3)
	same(t, s.walk(cell.StepIn, cell.StepOver, cell.StepOver, cell.StepIn, cell.StepOver, cell.StepOut, cell.StepOver, cell.StepOver, cell.StepOver), []string{
		"In[2]:3", "sum:6 n=2", "sum:7 n=2 total=0", "sum:8 n=2 total=0 i=0", "square:2 x=2 y=0", "square:3 x=2 y=4",
		"sum:7 n=2 total=4 i=1", "sum:8 n=2 total=4 i=1", "sum:10 n=2 total=13", "In[2]:4",
	})
	same(t, listed(s.Globals()), "a=1 b=13")
	s.Resume(cell.StepOver)
	same(t, s.finish(), "14")
	s.start("sum(3)") // the step has not outlived its cell
	same(t, s.finish(), "29")
}

func TestScopesOfEveryKindOfStatement(t *testing.T) {
	s := sit(t)
	s.start(`var first = strings.ToUpper("a")
func pairs(yield func(int, string) bool) { _ = yield(1, "p") && yield(2, "q") }
func f(v any, c chan int) {
	if x := 1; x > 1 {
		return
	} else if x := "inner"; x != "" {
		x += "!"
	}
	switch w := v.(type) {
	case float64:
		_ = w
	}
	select {
	case got := <-c:
		_ = got
	}
	for k, name := range pairs {
		v = fmt.Sprint(k,
			name)
	}
again:
	if v != nil { v = nil; goto again }
}
c := make(chan int, 1); c <- 7
f(2.5, c)`, 1, 3)
	const full, empty = " c=chan, len 1, cap 1", " c=chan, len 0, cap 1"
	same(t, s.walk(append([]cell.Motion{cell.Continue}, over(13)...)...), []string{
		"In[1]:1", "f:4 v=2.5" + full, "f:6 v=2.5" + full + " x=1", "f:7 v=2.5" + full + ` x="inner"`, "f:9 v=2.5" + full, "f:11 v=2.5" + full + " w=2.5",
		"f:13 v=2.5" + full, "f:15 v=2.5" + empty + " got=7", "f:17 v=2.5" + empty, "f:18 v=2.5" + empty + ` k=1 name="p"`,
		`f:17 v="1p"` + empty + ` k=2 name="q"`, `f:18 v="1p"` + empty + ` k=2 name="q"`, `f:22 v="2q"` + empty, "f:22 v=nil" + empty, "f:23 v=nil" + empty,
	})
	s.Resume(cell.Continue)
	s.finish()
}

// Each was made before the debugger was on, and uses names that have since come to mean other things.
func TestEarlierClosuresGenericsAndMethodsStop(t *testing.T) {
	declarations := `scale := 10
type Box[T any] struct{ item T }
func (b Box[T]) String() string {
	return fmt.Sprint(b.item, scale)
}
func counter(step int) func() int {
	n := 0
	return func() int {
		n += step * scale
		return n
	}
}
next := counter(2)`
	s := sit(t, declarations, `var shown fmt.Stringer = Box[bool]{true}; next()`, `scale := "another"; func counter() {}`)
	s.SetBreakpoints(declarations, []int{4, 10})
	s.start("fmt.Sprint(next(), shown, Box[int]{3})")
	same(t, s.walk(cell.Continue, cell.Continue), []string{"a function literal:10 n=40 step=2", "Box[bool].String:4 b={item: true}", "Box[int].String:4 b={item: 3}"})
	s.Close()
	same(t, s.finish(), "40 true 10 3 10")
	s.start("next()")
	same(t, s.finish(), "60")
}

func TestEvaluatingAndCopying(t *testing.T) {
	s := sit(t)
	s.start(`type point struct{ x, y int }
func double[T int | float64](x T) T { return 2 * x }
func f(p point) int {
	names := map[string][]int{"b": {1}, "a": nil}
	return p.x + len(names)
}
offset := 100
result := f(point{3, 4})
result`, 2, 5)
	inner := s.wait()
	for code, want := range map[string]string{
		"double(p.y) + offset":  "108",
		`strconv.Atoi("5")`:     "5, nil",
		"result":                "error: 1:1: undefined: result",
		`names["a"][2]`:         "error: panic: runtime error: index out of range [2] with length 0",
		"func g() {}":           "error: the debugger runs only expressions and statements; declare functions, types and constants in a cell",
		"q := p; q.x = 9; q":    "{x: 9, y: 4}",
		"[]*point{&p, nil}":     "[&{x: 3, y: 4}, nil]",
		"make([]int8, 1e6)[:2]": "[0, 0]",
	} {
		same(t, s.evaluate(code, inner.ID), want)
	}
	same(t, s.evaluate("p", s.Stack(s.halt.Thread)[1].ID), "error: 1:1: undefined: p")
	locals, _ := s.Locals(inner.ID)
	same(t, listed(locals[1].Parts(0, locals[1].Count)), `"a"=nil "b"=[1]`)
	grid, _ := s.Evaluate(context.Background(), "map[[2]int]bool{{10, 0}: true, {9, 1}: false}", inner.ID)
	same(t, listed(grid.Parts(0, grid.Count)), "[9, 1]=false [10, 0]=true")
	same(t, s.CopyToGlobals(context.Background(), "p", "kept", inner.ID), nil)
	same(t, s.evaluate("p.x = 50", inner.ID), "")

	ctx, cancel := context.WithTimeout(context.Background(), 50*time.Millisecond)
	defer cancel()
	_, err := s.Evaluate(ctx, "for {}", inner.ID)
	same(t, fmt.Sprint(err), "interrupted")
	s.Resume(cell.Continue)
	same(t, s.finish(), "52")
	s.start("kept.x * kept.y")
	same(t, s.finish(), "12")
}

func TestInterruptingCodeReachesItsKernels(t *testing.T) {
	s := sit(t, "//kiln:kernel\nfunc spin(n int) {\n\tfor n != 0 {\n\t}\n}\nended := make(chan bool)")
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer events.Watch(func(events.Event) { cancel() })() // when the kernel has been compiled
	_, err := s.Evaluate(ctx, "defer close(ended); spin(1)", 0)
	same(t, fmt.Sprint(err), "interrupted")
	s.start("<-ended")
	same(t, s.finish(), "false")
}

func TestALazyTensorIsComputedOnlyWhenAsked(t *testing.T) {
	s := sit(t, "x := tensor.Arange(6).Reshape(2, 3).Mul(2); f := field.New[int32](2); f.Set(4, 1)")
	launches := 0
	defer events.Watch(func(events.Event) { launches++ })()
	x := s.Globals()[1]
	parts := x.Parts(0, x.Count)
	same(t, listed(s.Globals()), "f=field of int32 [2] x=int64 [2 3] on "+parts[2].Value+", not computed")
	same(t, launches, 0)
	rows := parts[4].Parts(0, parts[4].Count)
	same(t, listed(rows)+" "+listed(rows[1].Parts(1, 3)), "[0]=[0 2 4] [1]=[6 8 10] [1]=8 [2]=10")
	same(t, s.Globals()[1].Value, "int64 [2 3] on "+parts[2].Value+", computed")
}

func TestAKernelRunsAsPlainGoOnlyToStopInIt(t *testing.T) {
	kernels := `func half(x float32) float32 {
	return x / 2
}
//kiln:kernel
func halve(s []float32) {
	for i := range s {
		s[i] = half(s[i])
	}
}`
	s := sit(t, kernels, "s := []float32{8, 16}")
	launches := 0
	defer events.Watch(func(e events.Event) { launches += int(e.Kind) })()
	s.start("halve(s)")
	s.finish()
	same(t, launches, 1)
	s.SetBreakpoints(kernels, []int{2})
	s.start("viz.Source(halve, s)\ns")
	same(t, s.finish(), "[4 8]")
	s.start("halve(s)\ns")
	same(t, s.walk(cell.StepOut, cell.Continue), []string{"half:2 x=4", "halve:6 s=[2, 8] i=1", "half:2 x=8"})
	s.Resume(cell.Continue)
	same(t, s.finish(), "[2 4]")
	same(t, launches, 1)
}

func TestStoppingOnPanics(t *testing.T) {
	s := sit(t, `func at(s []int, i int) int {
	return s[i]
}
func safely() {
	defer func() { recover() }()
	at(nil, 1)
}`)
	const code = "safely()\nsort.Slice([]int{1, 2}, func(i, j int) bool { return at(nil, 2) > 0 })"
	s.StopOnPanics(true, true)
	s.start(code)
	same(t, s.walk(cell.Continue), []string{"at:2 s=nil i=1", "at:2 s=nil i=2"})
	s.Resume(cell.Continue)
	same(t, s.outcome().Err.Name, "Panic")

	s.StopOnPanics(false, true)
	s.start(code)
	same(t, s.walk(), []string{"at:2 s=nil i=2"})
	same(t, *s.halt, cell.Halt{Thread: 1, Reason: "exception", Cause: "runtime error: index out of range [2] with length 0"})
	same(t, len(s.Stack(1)), 3)
	s.Resume(cell.Continue)
	same(t, s.outcome().Err.Name, "Panic")
}

func TestStoppingAtANaN(t *testing.T) {
	s := sit(t, `func root(x float32) float32 {
	return float32(math.Sqrt(float64(x)))
}
//kiln:kernel
func roots(a []float32) {
	for i := range a {
		a[i] = root(a[i])
	}
}
func logs(n int) {
	tensor.Zeros(n).Log()
}`)
	defer finite.Set(finite.Set(true))
	for _, raised := range []bool{false, true} {
		s.StopOnPanics(raised, true)
		for code, want := range map[string]string{"logs(2)": "logs:11 n=2", "roots([]float32{-1})": "root:2"} {
			s.start(code)
			same(t, s.walk(), []string{want})
			s.Resume(cell.Continue)
			same(t, s.outcome().Err.Name, "Panic")
		}
	}
}

func TestGoroutinesPauseAndInterrupts(t *testing.T) {
	s := sit(t)
	s.start(`var turns atomic.Int64
for range 2 {
	go func() {
		for { turns.Add(1) }
	}()
}
for turns.Load() < 1000 { time.Sleep(time.Millisecond) }
time.Sleep(50 * time.Millisecond)
for {}`, 9)
	s.wait()
	same(t, len(s.Threads()), 3)
	same(t, s.Stack(2)[0].Line, 4)
	before := s.evaluate("turns.Load()", 0)
	time.Sleep(5 * time.Millisecond)
	same(t, s.evaluate("turns.Load()", 0), before)
	s.SetBreakpoints(s.Stack(1)[0].Code, nil)
	s.Resume(cell.Continue)
	same(t, s.evaluate("1", 0), "error: a cell is running; pause it first")
	s.Pause()
	s.wait()
	same(t, s.halt.Reason, "pause")
	s.cancel()
	same(t, s.outcome().Err.Name, "Interrupt")
	s.start("1 + 1")
	same(t, s.finish(), "2")
}
