package hot

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/interp/internal/rt"
)

// A shadow is a copy of a number in a notebook variable that a loop changes, as a cell's sum += x does.
// Stores go to both, so the variable is always right, and no turn waits to read back what the last one stored.
type shadow struct {
	global   *ssa.Global
	variable *ir.Value
}

// mostShadows is about how many registers a processor has.
const mostShadows = 32

func (t *translator) chooseShadows(blocks []*ssa.BasicBlock) {
	for _, b := range blocks {
		for _, instr := range b.Instrs {
			store, ok := instr.(*ssa.Store)
			if !ok || !t.inLoop(b) || basicInfo(store.Val.Type())&(types.IsInteger|types.IsFloat) == 0 {
				continue
			}
			if global, ok := store.Addr.(*ssa.Global); ok && t.shadowOf(global) == nil && len(t.shadows) < mostShadows {
				t.shadows = append(t.shadows, shadow{global, t.variable(t.leaves(store.Val.Type())[0].kind)})
			}
		}
	}
}

// shadowOf goes by address, since a variable that is declared again has two names.
func (t *translator) shadowOf(address ssa.Value) *ir.Value {
	if global, ok := resolve(address).(*ssa.Global); ok {
		for _, s := range t.shadows {
			if t.constant(s.global)[0] == t.constant(global)[0] {
				return s.variable
			}
		}
	}
	return nil
}

// fillShadows comes first, and after whatever may have changed a notebook variable by another name.
func (t *translator) fillShadows() {
	for _, s := range t.shadows {
		t.Set(s.variable, t.read(s.variable.Type.Kind, t.constant(s.global)[0], 0))
	}
}

// isAnywhere reports whether an address may be nil, or that of any variable.
func isAnywhere(address ssa.Value) bool {
	switch resolve(address).(type) {
	case *ssa.Global, *ssa.Alloc, *ssa.FieldAddr, *ssa.IndexAddr:
		return false
	}
	return true
}

func (t *translator) pointer(v ssa.Value) *ir.Value {
	p := t.scalar(v)
	if isAnywhere(v) {
		t.require(t.With(ir.Ne, p, 0), func([4]int) { rt.NilFault() })
	}
	return p
}

// variablesAt returns those that stand for what an address in a dissolved local points to.
func (t *translator) variablesAt(address ssa.Value) scalars {
	alloc, _ := t.localAt(address)
	leaves := t.leaves(pointee(alloc))
	if t.dissolved[alloc] == nil {
		for _, l := range leaves {
			t.dissolved[alloc] = append(t.dissolved[alloc], t.variable(l.kind))
		}
	}
	return within(t.dissolved[alloc], leaves, t.offsetIn(address), t.sizeOf(pointee(address)))
}

func (t *translator) alloc(v *ssa.Alloc) (x scalars, defines bool) {
	if t.isDissolved(v) {
		for _, variable := range t.variablesAt(v) {
			t.Set(variable, t.zero(variable.Type.Kind))
		}
		return nil, false
	}
	size := t.sizeOf(pointee(v))
	p := t.Effect(ir.Address, ir.Scalar(ir.Int64), 0, t.Scratch(ir.Uint8, int(size)))
	t.clear(p, pointee(v), t.int(1))
	return scalars{p}, true
}

// inUnits calls do with the offset of each piece of count values, in as wide a kind as their alignment allows.
func (t *translator) inUnits(of types.Type, count *ir.Value, do func(k ir.Kind, offset, last *ir.Value)) {
	align := uintptr(t.Types.Of(of).Reflect().Align())
	k := map[uintptr]ir.Kind{1: ir.Uint8, 2: ir.Uint16, 4: ir.Uint32, 8: ir.Uint64}[align]
	bytes := t.Mul(count, t.int(t.sizeOf(of)))
	last := t.Sub(bytes, t.int(align))
	t.For(t.Index(0), t.Convert(bytes, ir.Index), int(align), func(i *ir.Value) { do(k, t.Convert(i, ir.Int64), last) })
}

func (t *translator) clear(p *ir.Value, of types.Type, count *ir.Value) {
	t.inUnits(of, count, func(k ir.Kind, offset, _ *ir.Value) { t.Poke(t.Add(p, offset), t.zero(k)) })
}

// copy goes backwards where the two may overlap so that going forwards would be wrong.
func (t *translator) copy(to, from *ir.Value, of types.Type, count *ir.Value) {
	move := func(k ir.Kind, offset *ir.Value) { t.Poke(t.Add(to, offset), t.Peek(k, t.Add(from, offset))) }
	t.If(t.Op(ir.Le, to, from), func() {
		t.inUnits(of, count, func(k ir.Kind, offset, _ *ir.Value) { move(k, offset) })
	}, func() {
		t.inUnits(of, count, func(k ir.Kind, offset, last *ir.Value) { move(k, t.Sub(last, offset)) })
	})
}

func (t *translator) load(v *ssa.UnOp) (x scalars) {
	variables := scalars{t.shadowOf(v.X)}
	if t.isDissolved(v.X) {
		variables = t.variablesAt(v.X)
	}
	if !slices.Contains(variables, nil) {
		for _, variable := range variables {
			x = append(x, t.Get(variable))
		}
		return x
	}
	p := t.pointer(v.X)
	if len(*v.Referrers()) == 0 {
		return nil
	}
	// A flag that another cell or goroutine sets must be seen, as it is in compiled Go.
	leaves, freshness := t.leaves(v.Type()), uint64(0)
	if _, isElement := v.X.(*ssa.IndexAddr); !isElement && len(leaves) == 1 && !leaves[0].kind.IsFloat() {
		freshness = ir.Afresh
	}
	for _, l := range leaves {
		x = append(x, t.readAs(freshness, l.kind, t.Add(p, t.int(l.offset))))
	}
	return x
}

func (t *translator) store(v *ssa.Store) {
	if field, ok := v.Addr.(*ssa.FieldAddr); ok && pointee(field.X).Underlying().(*types.Struct).Field(field.Field).Name() == "_" {
		return
	}
	if t.guarded[v] {
		t.storeLength(v)
		return
	}
	if t.isDissolved(v.Addr) {
		for i, variable := range t.variablesAt(v.Addr) {
			t.Set(variable, t.value(v.Val)[i])
		}
		return
	}
	p := t.pointer(v.Addr)
	if t.isBulky(v.Val.Type()) {
		t.clear(p, v.Val.Type(), t.int(1))
		return
	}
	for i, l := range t.leaves(v.Val.Type()) {
		t.write(p, l.offset, t.value(v.Val)[i])
	}
	if variable := t.shadowOf(v.Addr); variable != nil {
		t.Set(variable, t.scalar(v.Val))
	} else if isAnywhere(v.Addr) {
		t.fillShadows()
	}
}

// place translates a FieldAddr or an IndexAddr.
func (t *translator) place(instr ssa.Instruction) *ir.Value {
	if v, ok := instr.(*ssa.FieldAddr); ok {
		return t.Add(t.pointer(v.X), t.int(t.Types.FieldOffset(pointee(v.X), v.Field)))
	}
	v := instr.(*ssa.IndexAddr)
	s := t.asSlice(v.X)
	return t.Add(s[0], t.Mul(t.bounded(v.Index, s[1]), t.int(t.sizeOf(pointee(v)))))
}

// asSlice returns the start, length and capacity of a slice, a string or an array that is pointed to.
func (t *translator) asSlice(v ssa.Value) scalars {
	if _, ok := v.Type().Underlying().(*types.Pointer); ok {
		n := t.int(uintptr(pointee(v).Underlying().(*types.Array).Len()))
		return scalars{t.pointer(v), n, n}
	}
	x := t.value(v)
	return scalars{x[0], x[1], x[len(x)-1]}
}

func (t *translator) unsigned(x *ir.Value) *ir.Value { return t.Convert(x, ir.Uint64) }

// bounded returns an index that has been checked against a length.
func (t *translator) bounded(index ssa.Value, length *ir.Value) *ir.Value {
	i, unsigned := t.Convert(t.scalar(index), ir.Int64), t.scalar(index).Type.IsUnsigned()
	t.require(t.Op(ir.Lt, t.unsigned(i), t.unsigned(length)), func(d [4]int) { rt.IndexFault(d[0], d[1], unsigned) }, i, length)
	return i
}

func (t *translator) index(v *ssa.Index) (x scalars) {
	whole, size := t.value(v.X), t.sizeOf(v.Type())
	array, isArray := v.X.Type().Underlying().(*types.Array)
	if !isArray {
		return scalars{t.Peek(ir.Uint8, t.Add(whole[0], t.bounded(v.Index, whole[1])))}
	}
	i := t.bounded(v.Index, t.int(uintptr(array.Len())))
	leaves := t.leaves(v.Type())
	for n, l := range leaves {
		if t.isBulky(array) {
			x = append(x, t.read(l.kind, t.Add(whole[0], t.Mul(i, t.int(size))), l.offset))
			continue
		}
		chosen := t.zero(l.kind)
		for element := range int(array.Len()) {
			chosen = t.Select(t.With(ir.Eq, i, int64(element)), whole[element*len(leaves)+n], chosen)
		}
		x = append(x, chosen)
	}
	return x
}

func (t *translator) slice(v *ssa.Slice) scalars {
	s := t.asSlice(v.X)
	bound := func(given ssa.Value, absent *ir.Value) *ir.Value {
		if given == nil {
			return absent
		}
		return t.Convert(t.scalar(given), ir.Int64)
	}
	atMost := func(x, y *ir.Value) *ir.Value { return t.Op(ir.Le, t.unsigned(x), t.unsigned(y)) }
	low, high, end := bound(v.Low, t.int(0)), bound(v.High, s[1]), bound(v.Max, s[2])
	of, threeIndices := t.Types.Of(v.X.Type()).Kind, v.Max != nil
	t.require(t.Op(ir.And, atMost(low, high), t.Op(ir.And, atMost(high, end), atMost(end, s[2]))),
		func(d [4]int) { rt.SliceFault(of, d[0], d[1], d[2], d[3], threeIndices) }, low, high, end, s[2])
	size := uintptr(1)
	result, isSlice := v.Type().Underlying().(*types.Slice)
	if isSlice {
		size = t.sizeOf(result.Elem())
	}
	// An empty result must not point past its array.
	start := t.Select(t.Op(ir.Lt, low, end), t.Add(s[0], t.Mul(low, t.int(size))), s[0])
	if !isSlice {
		return scalars{start, t.Sub(high, low)}
	}
	return scalars{start, t.Sub(high, low), t.Sub(end, low)}
}
