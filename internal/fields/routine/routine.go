// Package routine is a //kiln:kernel function as it was written, with its helpers inlined: scalar
// IR that runs in order, in which loops are not yet parallel and places are not yet addresses.
//
// What the IR itself cannot say is an ir.Extern, whose Imm is its number in Routine.Actions.
// A routine has no buffers, no Task and no Lanes. Go's int is Int64, and only For counts in Index.
package routine

import (
	"github.com/kiln-nb/kiln/internal/fields/storage"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/origin"
)

// A Routine is one function, for one arrangement of its fields and slices.
type Routine struct {
	*ir.Kernel // its Params are the numbers that each call supplies
	Pos        origin.Pos
	Actions    []*Action
	Roots      []*Root
	Faults     []Fault // by the number in a Check or Bound
	Results    int     // how many words Return sets
}

// Action returns what v does, or nil if it is no Extern.
func (r *Routine) Action(v *ir.Value) *Action {
	if v.Op != ir.Extern {
		return nil
	}
	return r.Actions[v.Imm]
}

// ChangedVariable returns the variable that v may change, or nil.
func (r *Routine) ChangedVariable(v *ir.Value) *ir.Value {
	if a := r.Action(v); v.Op == ir.Set || v.Op == ir.Accumulate || a != nil && a.Verb == Combine {
		return v.Args[0]
	}
	return nil
}

// A Fault is a reason for which a call may panic.
type Fault struct {
	Pos origin.Pos
	// Value returns what to panic with, given a device.Fault's Detail and Limit.
	Value func(detail, limit int64) any
	// Operation is set if the fault is a NaN or an infinity, and names what made it.
	Operation string
}

// A Root is something in memory: a field, Go's own memory, or an array that the routine declares.
// Two roots never share a byte, apart from quantised fields in one word.
type Root struct {
	Number int    // in Routine.Roots
	Name   string // as the user calls it, for messages
	// Layout is nil unless this is a field.
	Layout *storage.Layout
	// Tree is the Number of the first root that is a field of the same tree, which may be this one.
	Tree int
	// Local is set if Declare makes the memory. Otherwise each call supplies it.
	Local bool
	// Returned is set for a Local root that a result refers to, so that it outlives the call.
	Returned bool
	// Overlaps names the arguments or variables that turned out to share this memory, if there are several.
	Overlaps []string
}

// IsSparse reports whether r is a field whose cells may be inactive.
func (r *Root) IsSparse() bool { return r.Layout != nil && r.Layout.Grain != nil }

// IsQuantised reports whether r is a field whose cells are bits of a word.
func (r *Root) IsQuantised() bool { return r.Layout != nil && r.Layout.Word != 0 }

// A Place is where a scalar lies in a root: in the cell that the first operands index if the root is a
// field, and then Offset bytes on, plus a Stride for each of the next operands. Every such operand is an
// Int64 that has been checked. The Offset and each Stride are multiples of the scalar's size.
type Place struct {
	Root   *Root
	Offset int
	Steps  []Step
}

// A Step is one index into a slice or an array.
type Step struct {
	Stride int // in bytes
	Len    int // the index is below this; zero if only the call can tell
}

// Axes returns how many of an action's operands index a field's cell.
func (p Place) Axes() int {
	if p.Root.Layout == nil {
		return 0
	}
	return len(p.Root.Layout.Shape)
}

// An Action is the meaning of an Extern.
type Action struct {
	Verb Verb
	Pos  origin.Pos
	Place
	Op     ir.Op // of Update and Combine: Add, Sub, Mul, Min, Max, And, Or or Xor
	Number int   // of Axis and Return
	Loop   *Loop // of Range
	// Format gives the text of a Print, from a word for each operand.
	Format func(words []uint64) string
	Stderr bool   // where a Print goes
	Text   string // of Name
}

// GatherOp returns the operation by which the operands of such Updates or Combines
// can be joined beforehand. The order of those that have the same one does not matter.
func (a *Action) GatherOp() ir.Op {
	if a.Op == ir.Sub {
		return ir.Add
	}
	return a.Op
}

// A Verb is what an action does. "At the place" means that the operands start with the place's indices.
type Verb uint8

// The verbs.
const (
	Read   Verb = iota + 1 // at the place; gives its scalar
	Write                  // at the place, then the value; activates the cell
	Update                 // likewise, but atomically combines the value by Op, and gives the old one
	// Combine takes a variable and a value, and is Update for a variable that was declared outside the
	// innermost Range.
	Combine
	Name // follows a variable's declaration, takes it, and only says what the user calls it

	Activate   // a cell's indices
	Deactivate // likewise; a list's position is left out
	IsActive   // a cell's indices; gives a Bool
	Len        // a list's indices; gives an Int64
	// Append takes a list's indices, and atomically makes it one longer. It gives the new cell's position as an Int64,
	// and Writes there follow. A full list stays as it is and gives its limit, which a Bound then refuses.
	Append

	// Declare takes an Int64 count, and makes a Local root that many times Steps[0].Stride zero bytes, aligned to 8.
	// It comes before every use of that root, in the same block or one around it.
	Declare
	Print  // any scalars
	Return // a scalar, which is the result's word of that Number

	// Range has a Body, which runs for each index of a grid in row-major order, unless it can be parallel. It takes
	// an Int64 length for each of one to three axes, which may be negative. If it has a Root, that is a sparse field,
	// the lengths are its shape, and Body runs only for the cells that were active when the loop began, in the field's own order.
	Range
	// Axis gives the Int64 index of that Number. A Range's Body starts with one for each axis.
	Axis
)

// A Loop is what the user said about a Range.
type Loop struct {
	Vouched bool // by //kiln:parallel
	InOrder bool // it breaks or returns, and the user has been told
	// Quiet is set in a helper, which was not written to be parallel and so is not warned about.
	Quiet bool
}

// A Warning says why a loop runs in order, and the cure.
type Warning struct {
	Pos     origin.Pos // of the loop
	Message string
}
