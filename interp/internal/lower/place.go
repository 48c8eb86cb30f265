package lower

import (
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/interp/internal/rt"
	"github.com/kiln-nb/kiln/interp/internal/typewalk"
)

// A place is an address that the next instruction computes for itself, so that p.x or s[i].x is one step.
type place struct {
	rt.Place
	pos origin.Pos // of the part that can panic
}

// placeAt returns the variable at an address.
func (f *function) placeAt(address ssa.Value) place {
	if p, ok := f.places[address]; ok {
		return p
	}
	return place{rt.Place{Base: f.operand(address)}, f.here}
}

func (f *function) fieldAddress(v *ssa.FieldAddr) {
	p := f.placeAt(v.X)
	p.Offset += f.types.FieldOffset(typewalk.Pointee(v.X), v.Field)
	f.takeAddress(v, p)
}

func (f *function) indexAddress(v *ssa.IndexAddr) {
	f.takeAddress(v, place{rt.Place{Base: f.operand(v.X), Index: f.operand(v.Index), Stride: f.types.Of(typewalk.Pointee(v)).Size}, f.here})
}

func (f *function) takeAddress(v ssa.Value, p place) {
	if uses := *v.Referrers(); len(uses) == 1 && uses[0] == f.next && takesPlace(f.next, v) {
		f.places[v] = p
	} else {
		f.Step(p.pos, rt.Address(f.operand(v), p.Place))
	}
}

// takesPlace reports whether an instruction that uses an address can do without a register for it.
func takesPlace(instr ssa.Instruction, address ssa.Value) bool {
	switch v := instr.(type) {
	case *ssa.UnOp:
		return v.Op == token.MUL && len(*v.Referrers()) > 0
	case *ssa.Store:
		return v.Val != address && !isBlankField(address)
	case *ssa.FieldAddr:
		return true
	}
	return false
}

func (f *function) load(v *ssa.UnOp) {
	if len(*v.Referrers()) == 0 { // such as a large array whose indices are ranged over
		f.step(rt.CheckPointer(f.operand(v.X)))
		return
	}
	p := f.placeAt(v.X)
	f.Step(p.pos, rt.Load(f.operand(v), p.Place))
}

func (f *function) store(v *ssa.Store) {
	p := f.placeAt(v.Addr)
	if c, ok := v.Val.(*ssa.Const); ok && c.Value == nil {
		f.Step(p.pos, rt.StoreZero(p.Place, f.types.Of(c.Type())))
	} else if !isBlankField(v.Addr) {
		f.Step(p.pos, rt.Store(p.Place, f.operand(v.Val)))
	}
}

// isBlankField reports whether address is that of a field named _, which stays zero.
func isBlankField(address ssa.Value) bool {
	field, ok := address.(*ssa.FieldAddr)
	return ok && typewalk.Pointee(field.X).Underlying().(*types.Struct).Field(field.Field).Name() == "_"
}
