package hot

import (
	"slices"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/interp/internal/rt"
)

// A template is a function's blocks in IR. They hand values to one another only in
// variables, so any of them can be put together. Each ir.Extern in it stands for one of its links.
type template struct {
	blocks   map[int]*ir.Block
	order    []int
	stack    int       // about how many bytes its variables take
	preamble *ir.Block // fills the variables that shadow notebook variables
	links    []any

	params  []*register // free variables come last
	results []slot
}

// A register is a value that passes between blocks.
type register struct {
	slots     []slot
	block     int // that defines it, or -1 for a parameter
	isPhi     bool
	isAddress bool // the value is too large to copy, and its one variable has its address in the frame
}

// A slot is a scalar in the frame, and the variable that holds it in compiled code.
type slot struct {
	leaf
	variable *ir.Value
}

// The kinds of link.
type (
	// laneLink gives the address of the lane.
	laneLink struct{}
	// addressLink gives an address, which is looked up so that the code suits any session.
	addressLink struct {
		object unsafe.Pointer
		code   uintptr
	}
	// callLink calls a function, and gives its first result.
	callLink struct {
		slot *rt.Func
		pos  origin.Pos
	}
	// failLink ends the run. Its operands are details for raise, which panics as Go does.
	failLink struct {
		pos   origin.Pos
		raise func(details [4]int) // nil for an interrupt
	}
	// turnLink ends a turn of a loop.
	turnLink struct{ pos origin.Pos }
	// retryLink has the interpreter run a block again.
	retryLink struct{ block int }
	// returnLink returns its operand. Further results are in the lane.
	returnLink struct{}
)

func (t *template) resultKind() ir.Kind {
	if len(t.results) == 0 {
		return ir.Int64
	}
	return t.results[0].kind
}

func (t *template) mayFail() bool {
	return slices.ContainsFunc(t.links, func(link any) bool {
		switch link.(type) {
		case callLink, failLink, turnLink:
			return true
		}
		return false
	})
}

// A writer is a builder that knows how Go's values lie in memory.
type writer struct{ *ir.Builder }

func (w writer) int(n uintptr) *ir.Value { return w.Word(ir.Scalar(ir.Int64), uint64(n)) }

func (w writer) zero(k ir.Kind) *ir.Value { return w.Word(ir.Scalar(k), 0) }

func (w writer) read(k ir.Kind, base *ir.Value, offset uintptr) *ir.Value {
	return w.readAs(0, k, w.Add(base, w.int(offset)))
}

func (w writer) readAs(imm uint64, k ir.Kind, address *ir.Value) *ir.Value {
	x := w.Effect(ir.Peek, ir.Scalar(k.Stored()), imm, nil, address)
	if k == ir.Bool {
		return w.With(ir.Ne, x, 0)
	}
	return x
}

func (w writer) write(base *ir.Value, offset uintptr, x *ir.Value) {
	if x.Type.Kind == ir.Bool {
		x = w.Select(x, w.Word(ir.Scalar(ir.Uint8), 1), w.zero(ir.Uint8))
	}
	w.Poke(w.Add(base, w.int(offset)), x)
}
