// Package hot takes the numeric loops and functions of plain Go out of the interpreter once they have run for a while.
//
// When a function is lowered, each block that works only on numbers and on memory that is already there
// is translated into IR. The interpreter counts how often it reaches each Site: a loop's header, or the function's
// start. Once one is hot, the translated blocks that it leads to are put together with the functions that they call,
// and compiled in the background. From then on the Site runs that code on the frame's registers, until control comes
// to any other block, where the interpreter goes on. So in
//
//	for step := range n {
//		advance(bodies)
//		if step%1000 == 0 { fmt.Println(energy(bodies)) }
//	}
//
// one turn in a thousand leaves the compiled code, and the next turn enters it again.
//
// The code never allocates, and never stores a pointer where the collector looks. So whatever
// it can reach stays reachable from the frame or a variable, and the collector need not know of it.
package hot

import (
	"go/token"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/interp/internal/rt"
	"github.com/kiln-nb/kiln/interp/internal/rtype"
)

// A Lowering is how the interpreter holds the function that is being lowered.
type Lowering struct {
	Body   *rt.Body
	Blocks []*ssa.BasicBlock // in an order in which only loops jump backwards
	Types  *rtype.Table
	Log    *Log
	// Operand gives a constant, or places a value in the frame.
	Operand func(ssa.Value) rt.Operand
	// Callee gives a function's symbol if it is compiled, and otherwise its slot.
	Callee func(*ssa.Function) (reflect.Value, *rt.Func)
	// Pos is zero for code that the user did not write.
	Pos func(token.Pos) origin.Pos
}

// A Function is what is kept of a function, to compile it later. It holds nothing of go/ssa's.
type Function struct {
	body     *rt.Body
	log      *Log
	blocks   []*block  // by index
	template *template // nil if no block is worth translating
	whole    *obstacle // why compiled code cannot call it, whatever it calls
	sites    []*Site
	size     int // in instructions

	compiling sync.Mutex
	unit      atomic.Pointer[unit]
}

// An obstacle is why some code stays interpreted.
type obstacle struct {
	pos    origin.Pos
	reason string
}

type block struct {
	successors []int
	size       int // in instructions
	obstacle   *obstacle
	guarded    *obstacle // it may have to be run again by the interpreter: see guards.go
	calls      []call
	// needs has the blocks that must be compiled with it, as it uses their locals in ways that only compiled code can.
	needs []int
	// holds has the blocks whose locals are live at its start. Those cannot be handed to the interpreter.
	holds []int
	// live has the values that are live at its start, phis included.
	live []*register
}

// A call is of an interpreted function.
type call struct {
	slot *rt.Func
	name string
	pos  origin.Pos
}

// mayStayInterpreted reports whether a region can turn out not to include b.
func (b *block) mayStayInterpreted(hasLocals bool) bool {
	return b.obstacle != nil || len(b.calls) > 0 || len(b.needs) > 0 || b.guarded != nil || hasLocals
}

// An Entrance is where the interpreter must call Site.Enter: at the start of a block, after its phis.
type Entrance struct {
	*Site
	// Exits has the blocks that compiled code may leave by, having set their phis. Nil is the function's
	// return. After leaving by the site's own block, the interpreter must run that.
	Exits []*ssa.BasicBlock
}

// Prepare translates what it can of fn, sets the Body's Hot, and returns fn's entrances by block.
func Prepare(fn *ssa.Function, l Lowering) map[*ssa.BasicBlock]Entrance {
	f := &Function{body: l.Body, log: l.Log}
	a := analyse(f, fn, l)
	if f.whole == nil || slices.ContainsFunc(a.loops, a.mayCompile) {
		translate(a)
	}
	l.Body.Hot = f
	entrances := map[*ssa.BasicBlock]Entrance{}
	if !l.Body.Wrapper && l.Body.Name != "" {
		entrances[fn.Blocks[0]] = a.functionEntrance()
	}
	for _, loop := range a.loops {
		entrances[loop.header] = a.loopEntrance(loop)
	}
	for _, s := range f.sites {
		size := 0
		for _, b := range s.blocks {
			size += f.blocks[b].size
		}
		s.wait.Store(int32(hotWork / size))
	}
	return entrances
}

func (a *analysis) functionEntrance() Entrance {
	s := a.newSite(0, a.Pos(a.fn.Pos()))
	for _, b := range a.Blocks {
		s.blocks = append(s.blocks, b.Index)
	}
	if a.f.whole != nil {
		return Entrance{Site: s}
	}
	s.exits = []int{returns}
	return Entrance{s, []*ssa.BasicBlock{nil}}
}

func (a *analysis) loopEntrance(l *loop) Entrance {
	e := Entrance{Site: a.newSite(l.header.Index, a.startOf(l))}
	e.isLoop = true
	for _, b := range a.Blocks {
		if l.holds[b] {
			e.blocks = append(e.blocks, b.Index)
		}
	}
	if !a.mayCompile(l) {
		return e
	}
	for _, b := range a.Blocks {
		if !l.holds[b] || a.f.blocks[b.Index].obstacle != nil {
			continue
		}
		if a.f.blocks[b.Index].guarded != nil {
			e.addExit(b)
		}
		for _, next := range b.Succs {
			if !l.holds[next] || next != l.header && a.f.blocks[next.Index].mayStayInterpreted(a.hasLocals(next)) {
				e.addExit(next)
			}
		}
	}
	e.possible = true
	return e
}

func (e *Entrance) addExit(to *ssa.BasicBlock) {
	if !slices.Contains(e.Exits, to) {
		e.Exits, e.exits = append(e.Exits, to), append(e.exits, to.Index)
	}
}

func (a *analysis) newSite(start int, pos origin.Pos) *Site {
	s := &Site{f: a.f, number: len(a.f.sites), start: start, pos: pos, possible: start == 0 && a.f.whole == nil}
	a.f.sites = append(a.f.sites, s)
	return s
}
