package lower

import (
	"go/constant"
	"go/token"
	"go/types"
	"reflect"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/interp/internal/flat"
	"github.com/kiln-nb/kiln/interp/internal/hot"
	"github.com/kiln-nb/kiln/interp/internal/lib"
	"github.com/kiln-nb/kiln/interp/internal/rt"
)

// prepareHot returns the places at which compiled code may take over from the interpreter.
func (f *function) prepareHot(fn *ssa.Function, blocks []*ssa.BasicBlock) map[*ssa.BasicBlock]hot.Entrance {
	if f.tracing != nil {
		return nil
	}
	return hot.Prepare(fn, hot.Lowering{
		Body: f.body, Blocks: blocks, Types: f.types, Log: f.Hot, Operand: f.operand,
		Callee: func(callee *ssa.Function) (reflect.Value, *rt.Func) {
			if access := lib.CellAccess(declaration(callee)); access != nil {
				return reflect.ValueOf(access), nil
			} else if symbol := f.compiled(callee); symbol.IsValid() {
				return symbol, nil
			}
			return reflect.Value{}, f.slot(callee)
		},
		Pos: func(pos token.Pos) origin.Pos {
			if f.body.Source == nil || !pos.IsValid() {
				return 0
			}
			return f.body.Source.Pos(pos)
		},
	})
}

// enterHot starts block b, and goes on from wherever the compiled code ends.
func (f *function) enterHot(b *ssa.BasicBlock, e hot.Entrance) {
	site := e.Site // e itself would keep go/ssa's function alive
	if e.Exits == nil {
		f.step(func(fr *rt.Frame) { site.Enter(fr) })
		return
	}
	integer := types.Typ[types.Int]
	exit := f.newRegs(integer)[0]
	offset := f.Operand(exit).Offset
	f.step(func(fr *rt.Frame) { *(*int)(unsafe.Add(unsafe.Pointer(fr), offset)) = site.Enter(fr) })
	is := func(op token.Token, n int) flat.Expr {
		return flat.Expr{X: exit, Op: op, Y: f.constant(constant.MakeInt64(int64(n)), integer)}
	}
	f.If(is(token.NEQ, 0), func() {
		for i, to := range e.Exits {
			f.If(is(token.EQL, i+1), func() {
				switch {
				case to == nil:
					f.Return()
				case to == b:
				case f.order[to] <= f.order[b]:
					f.Loop(f.here, to.Index)
				default:
					f.Goto(to.Index)
				}
			})
		}
	})
}
