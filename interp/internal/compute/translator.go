package compute

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/fields/routine"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/interp/internal/rt"
)

// Limits on a kernel, with its helpers inlined and its short loops unrolled.
const (
	maxCallDepth   = 64
	maxExpressions = 300_000
)

// A translator makes one attempt at a routine.
//
// It is hopeful: it takes it that a variable keeps its value through a loop, that a loop runs to its
// end, and that a notebook variable is only read. Where that turns out false it learns a lesson and
// carries on, and the attempt is then made again. Pointers, closures and generics thus need no analysis.
type translator struct {
	*routine.Builder
	*lessons
	library *Library
	device  *device.Device // nil while a declaration is checked
	shapes  *typeutil.Map
	inputs  *inputs

	checksFloats bool // see finite.go
	totals       []total

	frame  *frame
	region *region

	expressions   int
	effects       int      // loads, stores and the like so far
	watched       *[]*cell // if not nil, collects the cells that are read
	oldestChanged int      // when the oldest cell was born that has changed lately, or zero for memory
	warnings      []routine.Warning
	inlined       map[*function]*definition
	perTurn       map[any]bool       // places, and the roots of those in memory
	returned      map[*group]*memory // the arrays that results are slices of
}

// lessons is what attempts have found out.
type lessons struct {
	known   map[lesson]bool
	learned bool // in this attempt
}

type lesson struct {
	about any // a variable, a loop, a call, or the path to an input
	fact  fact
	part  int // which scalar of a variable
}

type fact uint8

const (
	changesInLoop fact = iota
	isLeftEarly
	isUncounted
	livesInMemory
	outlivesCall    // a result refers to this parameter
	changesOperands // see order.go
)

func (l *lessons) learn(what lesson) {
	if !l.known[what] {
		l.known[what], l.learned = true, true
	}
}

// A frame is one inlined call.
type frame struct {
	*definition
	caller  *frame
	name    string
	at      token.Pos // what is being translated
	binding binding
	locals  map[types.Object]place
	hoisted map[*types.Var]bool // the locals that were declared early, because of a goto
	made    map[ast.Expr]value  // by callsFirst, and not yet used
	results []typed
	targets []*target
	atEnd   bool // nothing follows this statement before the end of the innermost target
}

// A region is a block of the routine: the body of a loop, or one side of a branch.
type region struct {
	parent *region
	block  *ir.Block
	depth  int
	closed bool
	loop   *region // the innermost loop's body, which may be this one
	ranged *region // likewise, of a Range
	copies int     // how many times unrolling repeats this code
	turns  int     // how often it runs between polls
}

// enter translates a block that the builder has just opened.
func (t *translator) enter(describe func(*region), body func()) {
	outer := t.region
	r := *outer
	r.parent, r.block, r.depth = outer, t.Here(), outer.depth+1
	if describe != nil {
		describe(&r)
	}
	t.region = &r
	body()
	r.closed, t.region = true, outer
}

func asLoop(r *region) { r.loop = r }

// when translates a branch. otherwise may be nil.
func (t *translator) when(cond *ir.Value, then, otherwise func()) {
	switch {
	case cond.Is(1):
		then()
	case cond.Is(0) && otherwise != nil:
		otherwise()
	case otherwise != nil:
		t.If(cond, func() { t.enter(nil, then) }, func() { t.enter(nil, otherwise) })
	default:
		t.If(cond, func() { t.enter(nil, then) }, nil)
	}
}

// outlasts reports whether r, which is open, is other or lies around it. Nil outlasts all.
func (r *region) outlasts(other *region) bool { return r == nil || !r.closed && r.depth <= other.depth }

// loopSince returns the outermost loop that has begun inside outer, or nil.
func (t *translator) loopSince(outer *region) (found *region) {
	for l := t.region.loop; l != nil && l.depth > outer.depth; l = l.parent.loop {
		found = l
	}
	return found
}

func (t *translator) do(a routine.Action, result ir.Kind, args ...*ir.Value) *ir.Value {
	t.effects++
	switch a.Verb {
	case routine.Write, routine.Update, routine.Activate, routine.Deactivate, routine.Append:
		t.oldestChanged = 0
	}
	a.Pos = t.pos()
	return t.Do(a, result, args...)
}

// pos returns the innermost position that the user wrote.
func (t *translator) pos() origin.Pos {
	f := t.frame
	for f.cell == nil {
		f = f.caller
	}
	return f.cell.Pos(f.at)
}

// trace returns the user's frames, innermost first.
func (t *translator) trace() (trace []rt.Location) {
	for f := t.frame; f != nil; f = f.caller {
		if f.cell != nil {
			trace = append(trace, rt.Location{Body: &rt.Body{Name: f.name, Source: f.cell}, Pos: f.cell.Pos(f.at)})
		}
	}
	return trace
}

// fault adds a reason to panic here.
func (t *translator) fault(value func(detail, limit int64) any) int {
	trace := t.trace()
	return t.Fault(t.pos(), func(detail, limit int64) any {
		return &rt.Panic{Value: value(detail, limit), Trace: append([]rt.Location(nil), trace...)}
	})
}

// require panics, when the kernel runs, unless ok holds.
func (t *translator) require(ok *ir.Value, value func(detail int64) any, detail *ir.Value) {
	if !ok.Is(1) {
		t.Check(ok, t.fault(func(detail, _ int64) any { return value(detail) }), detail)
	}
}

// bound panics, when the kernel runs, unless 0 <= index < limit.
func (t *translator) bound(index, limit *ir.Value, value func(index, limit int64) any) {
	if index.Op != ir.Const || limit.Op != ir.Const || index.Imm >= limit.Imm {
		t.Bound(index, limit, t.fault(value))
	}
}

// A Refusal says why a kernel cannot be compiled, and the way round it.
type Refusal struct {
	Message string
	Trace   []rt.Location // the calls that lead there, innermost first
}

func (r *Refusal) Error() string { return r.Trace[0].Pos.String() + ": " + r.Message }

func (t *translator) refuse(format string, args ...any) {
	panic(&Refusal{fmt.Sprintf(format, args...), t.trace()})
}

func (t *translator) refuseAt(n ast.Node, format string, args ...any) {
	t.frame.at = n.Pos()
	t.refuse(format, args...)
}

func (t *translator) int(n int) *ir.Value { return t.Word(ir.Scalar(ir.Int64), uint64(n)) }

func (t *translator) bool(holds bool) *ir.Value {
	if holds {
		return t.True()
	}
	return t.Word(ir.Scalar(ir.Bool), 0)
}

func (t *translator) not(x *ir.Value) *ir.Value {
	if x.Op == ir.Const {
		return t.bool(x.Imm == 0)
	}
	return t.Op(ir.Not, x)
}

func known(x *ir.Value) (n int, ok bool) { return int(x.Imm), x.Op == ir.Const }
