package compute

import (
	"fmt"
	"go/ast"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/kiln-nb/kiln/internal/fields/routine"
	"github.com/kiln-nb/kiln/internal/ir"
)

// A failure is a runtime error that Go's own runtime cannot be made to raise.
type failure string

func (f failure) Error() string { return "runtime error: " + string(f) }
func (failure) RuntimeError()   {}

func runtimeError(format string, args ...any) error { return failure(fmt.Sprintf(format, args...)) }

func (t *translator) builtin(e *ast.CallExpr) value {
	name := typeutil.Callee(t.frame.info, e).Name()
	natural := func(int) *shape { return nil }
	switch name {
	case "len", "cap":
		return t.length(name, e.Args[0])
	case "min", "max":
		if t.shape(t.typeOf(e)).class != scalar {
			t.refuse("a kernel cannot compute with strings")
		}
		xs := scalars(tuple(t.exprsFor(e.Args, natural)))
		for _, next := range xs[1:] {
			xs[0] = t.extreme(map[string]ir.Op{"min": ir.Min, "max": ir.Max}[name], xs[0], next)
		}
		return xs[0]
	case "complex":
		return tuple(t.exprsFor(e.Args, natural))
	case "real":
		return t.expr(e.Args[0]).(tuple)[0]
	case "imag":
		return t.expr(e.Args[0]).(tuple)[1]
	case "new":
		s := t.shape(t.shape(t.typeOf(e)).elem)
		t.mustBeSupported(s)
		first := t.zero(s)
		if !t.frame.info.Types[e.Args[0]].IsType() {
			first = t.exprFor(s, e.Args[0])
		}
		return t.referTo(t.local("a new variable", e, s, first))
	case "make":
		return t.make(e)
	case "copy":
		return t.copy(e)
	case "clear":
		r, elem := t.elements(e.Args[0])
		t.eachIndex(r.len, r.len.Op == ir.Const && !isMemory(r.to), func(i *ir.Value) { t.store(t.item(r, elem, i), t.zero(elem)) })
	case "panic":
		t.panic(e)
	case "print", "println":
		t.print(name, e)
	case "Sizeof":
		return t.Word(ir.Scalar(ir.Uint64), uint64(t.shape(t.typeOf(e.Args[0])).size))
	case "append":
		t.refuse("a kernel cannot grow a slice; make it long enough and take positions from field.AtomicAdd, or use a field placed under Dynamic")
	default:
		t.exprsFor(e.Args, natural) // a map or a channel is the better reason
		t.refuseAt(e, "%s cannot be used in a kernel; use it in the caller", name)
	}
	return tuple{}
}

func isMemory(p place) bool {
	_, ok := p.(*memory)
	return ok
}

func (t *translator) length(name string, e ast.Expr) *ir.Value {
	if s := t.shape(t.typeOf(e)); s.class == text {
		return t.int(len(t.expr(e).(reference).to.(string)))
	} else if s.class == pointer {
		t.expr(e)
		return t.int(t.shape(s.elem).length)
	}
	r, _ := t.elements(e)
	if name == "cap" {
		return r.cap
	}
	return r.len
}

func (t *translator) make(e *ast.CallExpr) reference {
	s := t.shape(t.typeOf(e))
	t.mustBeSupported(s)
	elem, length := t.shape(s.elem), t.Convert(t.scalar(e.Args[1]), ir.Int64)
	room := length
	if len(e.Args) > 2 {
		room = t.Convert(t.scalar(e.Args[2]), ir.Int64)
	}
	t.frame.at = e.Pos()
	t.require(t.Op(ir.Le, t.int(0), length), func(int64) any { return runtimeError("makeslice: len out of range") }, length)
	t.require(t.Op(ir.Le, length, room), func(int64) any { return runtimeError("makeslice: cap out of range") }, room)
	var r reference
	if n, ok := known(room); ok && n >= 0 && n <= longestInRegisters {
		r = t.newSlice(e, elem, n)
	} else if !elem.plain {
		t.refuse("a kernel cannot make a slice of %v, which holds pointers; use one flat slice, or a slice of arrays", elem)
	} else {
		r = t.referTo(t.allocate("a slice", elem.size, room))
	}
	r.len, r.cap, r.limit = length, room, room
	return r
}

// eachIndex runs body for 0 to n-1, in any order.
func (t *translator) eachIndex(n *ir.Value, unrolled bool, body func(i *ir.Value)) {
	if !unrolled {
		t.ranged(routine.Loop{Quiet: true}, nil, []*ir.Value{n}, func(index []*ir.Value) { body(index[0]) })
		return
	}
	for i := range int(n.Imm) {
		body(t.int(i))
	}
}

func (t *translator) copy(e *ast.CallExpr) *ir.Value {
	if len(e.Args) != 2 {
		t.refuse("a kernel's copy needs its two slices written out; assign them to variables first")
	}
	to, elem := t.elements(e.Args[0])
	from, _ := t.elements(e.Args[1])
	t.frame.at = e.Pos()
	n := t.Op(ir.Min, to.len, from.len)
	move := func(i *ir.Value) { t.store(t.item(to, elem, i), t.load(t.item(from, elem, i))) }
	a, toMemory := to.to.(*memory)
	b, fromMemory := from.to.(*memory)
	var forwards *ir.Value
	switch {
	case toMemory && fromMemory && a.Root == b.Root:
		first := func(r reference) *ir.Value { return t.offsetOf(t.item(r, elem, t.int(0)).place.(*memory)) }
		forwards = t.Op(ir.Le, first(to), first(from))
	case !toMemory && !fromMemory: // all are read before any is written, since they may be the same variables
		held := t.newSlice(e, elem, from.count)
		for _, step := range [][2]reference{{held, from}, {to, held}} {
			t.eachIndex(t.int(min(from.count, to.count)), true, func(i *ir.Value) {
				t.when(t.Op(ir.Lt, i, n), func() { t.store(t.item(step[0], elem, i), t.load(t.item(step[1], elem, i))) }, nil)
			})
		}
		return n
	default:
		t.eachIndex(n, n.Op == ir.Const && n.Imm <= longestInRegisters, move)
		return n
	}
	t.count(t.int(0), n, 1, func(i *ir.Value) { move(t.Select(forwards, i, t.Sub(t.With(ir.Sub, n, 1), i))) })
	return n
}

func (t *translator) panic(e *ast.CallExpr) {
	shown, format := e, func(args []any) any { return args[0] }
	if call, f := t.staticCall(e.Args[0]); f != nil && formatters[f.FullName()] != nil {
		shown, format = call, formatters[f.FullName()]
	}
	args, xs := t.printable(shown)
	t.frame.at = e.Pos()
	// A fault has room for one number. Constants need none.
	words, detail, varying := make([]uint64, len(xs)), t.int(0), -1
	for i, x := range xs {
		if words[i] = x.Imm; x.Op == ir.Const {
			continue
		}
		if varying >= 0 {
			t.refuse("a kernel's panic can carry one number; print the others before it")
		}
		if detail, varying = x, i; x.Type.IsFloat() {
			detail = t.Bitcast(x, x.Type.Unsigned())
		}
	}
	t.effects++
	t.require(t.bool(false), func(detail int64) any {
		all := append([]uint64(nil), words...)
		if varying >= 0 {
			all[varying] = uint64(detail)
		}
		return format(args(all))
	}, detail)
}
