package compute

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/kiln-nb/kiln/internal/fields/routine"
	"github.com/kiln-nb/kiln/internal/fields/storage"
	"github.com/kiln-nb/kiln/internal/ir"
)

// A grid is the result of field.Grid, or of a field's Indices.
type grid struct {
	name    string
	home    *region
	lengths []*ir.Value
	over    *routine.Root // a sparse field
}

type fieldOperation func(t *translator, c *callee, args []value) value

// fieldOperations has what package field offers that is not ordinary Go, by qualified name.
var fieldOperations map[string]fieldOperation

func init() {
	fieldOperations = map[string]fieldOperation{
		"Grid": plainGrid, "Grid3": plainGrid,
		"Field.Indices":  func(t *translator, c *callee, args []value) value { return t.cells(c, args[0], 1) },
		"Field.Indices2": func(t *translator, c *callee, args []value) value { return t.cells(c, args[0], 2) },
		"Field.Indices3": func(t *translator, c *callee, args []value) value { return t.cells(c, args[0], 3) },
		"Field.At":       func(t *translator, c *callee, args []value) value { return t.load(t.cell(c, args[0], args[1])) },
		"Field.Set": func(t *translator, c *callee, args []value) value {
			t.store(t.cell(c, args[0], args[2]), args[1])
			return tuple{}
		},
		"Field.Active": func(t *translator, c *callee, args []value) value {
			return t.onCell(routine.IsActive, ir.Bool, t.cell(c, args[0], args[1]))
		},
		"Field.Len": func(t *translator, c *callee, args []value) value {
			return t.onCell(routine.Len, ir.Int64, t.list(c, args[0], args[1]))
		},
		"Field.Ptr": (*translator).cellPointer, "Field.Append": (*translator).append,
		"Field.Deactivate": (*translator).deactivate, "Field.DeactivateAll": (*translator).deactivateAll,
		"Field.Fill":  (*translator).fill,
		"Field.Shape": (*translator).fieldShape, "Field.Dim": (*translator).fieldDim,
	}
	for _, op := range []ir.Op{ir.Add, ir.Sub, ir.Mul, ir.Min, ir.Max, ir.And, ir.Or, ir.Xor} {
		name := "Atomic" + string(op.String()[0]-'a'+'A') + op.String()[1:]
		fieldOperations[name] = func(t *translator, c *callee, args []value) value {
			return t.atomic(name, op, t.follow(args[0].(reference), t.shape(types.NewPointer(c.typeArg()))), args[1])
		}
		fieldOperations["Field."+name] = func(t *translator, c *callee, args []value) value {
			return t.atomic(name, op, t.cell(c, args[0], args[2]), args[1])
		}
	}
}

// typeArg returns the type argument of a callee that has one.
func (c *callee) typeArg() types.Type {
	for _, arg := range c.binding {
		return arg
	}
	return nil
}

func plainGrid(t *translator, c *callee, args []value) value {
	return t.referTo(&grid{name: "field." + c.compiled.Name(), home: t.region, lengths: scalars(tuple(args))})
}

// field returns the root of a field, whose use suggests that it has so many axes.
func (t *translator) field(v value, axes int) *routine.Root {
	r := v.(reference)
	f, ok := r.to.(*boundField)
	if t.mustBeValid(r); !ok { // nothing that follows will run
		actual := t.inputs.actual
		t.inputs.actual = false
		defer func() { t.inputs.actual = actual }()
		return t.rootOf(&boundField{name: "nil"}, axes)
	}
	return t.rootOf(f, axes)
}

// isMadeUp reports whether a root stands in for a field that is nil, or not known yet.
func isMadeUp(root *routine.Root) bool { return root.Layout.Key == "" }

func (t *translator) cells(c *callee, f value, axes int) reference {
	root := t.field(f, axes)
	if n := len(root.Layout.Shape); n != axes {
		t.refuse("%s is for a field with %s, and %s has %s; %s", c.compiled.Name(), axesText(axes), root.Name, axesText(n), loopsFor[min(n, len(loopsFor)-1)])
	}
	return t.referTo(t.gridOf(root, root.Name+"."+c.compiled.Name()))
}

var loopsFor = []string{"use At() with no loop", "use Indices", "use Indices2", "use Indices3", "use nested loops"}

func axesText(n int) string {
	if n == 1 {
		return "1 axis"
	}
	return fmt.Sprint(n, " axes")
}

func (t *translator) gridOf(root *routine.Root, name string) *grid {
	g := &grid{name: name, home: t.region}
	for _, n := range root.Layout.Shape {
		g.lengths = append(g.lengths, t.int(n))
	}
	if root.Layout.Grain != nil {
		g.over = root
	}
	return g
}

func (t *translator) indices(list value) (index []*ir.Value) {
	r := list.(reference)
	n, ok := known(r.len)
	if !ok {
		t.refuse("a kernel must know how many indices a field is given; write them out, or spread an array")
	}
	for i := range n {
		index = append(index, t.load(t.item(r, t.shape(types.Typ[types.Int]), t.int(i))).(*ir.Value))
	}
	return index
}

func (t *translator) cell(c *callee, f, list value) typed {
	index := t.indices(list)
	return t.cellAt(c, t.field(f, len(index)), index, 0)
}

// cellAt returns a field's cell, or with spare set to 1 a list of cells.
func (t *translator) cellAt(c *callee, root *routine.Root, index []*ir.Value, spare int) typed {
	shape := root.Layout.Shape
	if len(index)+spare != len(shape) {
		t.refuse("%s has shape %v, so %s takes %d indices, not %d", root.Name, shape, c.compiled.Name(), len(shape)-spare, len(index))
	}
	for axis, i := range index {
		t.bound(i, t.int(shape[axis]), func(i, n int64) any {
			return runtimeError("index out of range [%d] with length %d, on axis %d of %s", i, n, axis, root.Name)
		})
	}
	return typed{&memory{Place: routine.Place{Root: root}, indices: index}, t.shape(c.typeArg())}
}

func (t *translator) list(c *callee, f, list value) typed {
	index := t.indices(list)
	root := t.field(f, len(index)+1)
	if !root.Layout.IsList && !isMadeUp(root) {
		t.refuse("%s is for lists, and %s is not placed under Dynamic", c.compiled.Name(), root.Name)
	}
	return t.cellAt(c, root, index, 1)
}

func (t *translator) onCell(verb routine.Verb, result ir.Kind, p typed) *ir.Value {
	m := p.place.(*memory)
	return t.do(routine.Action{Verb: verb, Place: m.Place}, result, m.indices...)
}

func (t *translator) cellPointer(c *callee, args []value) value {
	p := t.cell(c, args[0], args[1])
	root := p.place.(*memory).Root
	if root.Layout.Word != 0 {
		t.refuse("%s is quantised, so its cells have no address; use At and Set, or the atomic methods", root.Name)
	}
	if root.Layout.Grain != nil {
		t.onCell(routine.Activate, ir.Void, p)
	}
	return t.referTo(p.place)
}

func (t *translator) append(c *callee, args []value) value {
	p := t.list(c, args[0], args[2])
	at, m := t.onCell(routine.Append, ir.Int64, p), p.place.(*memory)
	t.bound(at, t.int(m.Root.Layout.Shape[len(m.indices)]), func(_, limit int64) any {
		return storage.ListFull(int(limit))
	})
	m.indices = append(m.indices, at)
	t.store(p, args[1])
	return at
}

func (t *translator) deactivate(c *callee, args []value) value {
	index := t.indices(args[1])
	t.deactivateAt(c, t.field(args[0], len(index)), index)
	return tuple{}
}

func (t *translator) deactivateAt(c *callee, root *routine.Root, index []*ir.Value) {
	spare := 0
	if root.Layout.IsList {
		spare = 1
	}
	t.mustBeSparse(root)
	t.onCell(routine.Deactivate, ir.Void, t.cellAt(c, root, index, spare))
}

func (t *translator) mustBeSparse(root *routine.Root) {
	if root.Layout.Grain == nil && !isMadeUp(root) {
		t.refuse("%s is dense, so its cells are always active; place it under Pointer, Bitmasked or Dynamic", root.Name)
	}
}

func (t *translator) deactivateAll(c *callee, args []value) value {
	root := t.field(args[0], 1)
	t.mustBeSparse(root)
	t.eachCell(c, root, func(index []*ir.Value) {
		if root.Layout.IsList {
			index = index[:len(index)-1]
		}
		t.deactivateAt(c, root, index)
	})
	return tuple{}
}

func (t *translator) fill(c *callee, args []value) value {
	root := t.field(args[0], 1)
	t.eachCell(c, root, func(index []*ir.Value) { t.store(t.cellAt(c, root, index, 0), args[1]) })
	return tuple{}
}

func (t *translator) eachCell(c *callee, root *routine.Root, body func(index []*ir.Value)) {
	const mostAxes = 3
	switch g := t.gridOf(root, ""); {
	case len(g.lengths) == 0:
		body(nil)
	case len(g.lengths) > mostAxes:
		t.refuse("in a kernel %s takes a field of up to %d axes; call it for %s in the caller", c.compiled.Name(), mostAxes, root.Name)
	default:
		t.ranged(routine.Loop{Quiet: true}, g.over, g.lengths, body)
	}
}

// anyAxes is more than a field has, for one that is not known yet.
const anyAxes = 16

func (t *translator) fieldShape(_ *callee, args []value) value {
	root, integer := t.field(args[0], anyAxes), t.shape(types.Typ[types.Int])
	r := t.newSlice(t.frame.decl, integer, len(root.Layout.Shape))
	for axis, n := range root.Layout.Shape {
		t.store(t.item(r, integer, t.int(axis)), t.int(n))
	}
	return r
}

func (t *translator) fieldDim(c *callee, args []value) value {
	shape, axis := t.fieldShape(c, args).(reference), args[1].(*ir.Value)
	axis = t.Select(t.With(ir.Lt, axis, 0), t.Add(axis, shape.len), axis)
	t.bound(axis, shape.len, func(_, n int64) any {
		return fmt.Errorf("the axis given to Dim is out of range for a field with %s", axesText(int(n)))
	})
	return t.load(t.item(shape, t.shape(types.Typ[types.Int]), axis))
}

// atomic updates each scalar of p, and returns what it held.
func (t *translator) atomic(operation string, op ir.Op, p typed, v value) value {
	bitwise := slices.Contains([]ir.Op{ir.And, ir.Or, ir.Xor}, op)
	switch {
	case p.class == array && !p.bulky || p.isComplex() && (op == ir.Add || op == ir.Sub):
		return t.eachPart(p.shape, func(i int, m member) value { return t.atomic(operation, op, t.part(p.place, i, m), v.(tuple)[i]) })
	case p.class != scalar || p.kind == ir.Bool:
		t.refuse("there is no atomic %v for %v; atomics are for numbers, vectors and matrices, so update each member through Ptr", op, p.shape)
	case bitwise && p.kind.IsFloat():
		t.refuse("there is no atomic %v for %v; it needs an integer", op, p.shape)
	}
	old := t.update(p.place, op, v.(*ir.Value))
	t.checkUpdate(operation, op, p, old, v.(*ir.Value))
	return old
}

func (t *translator) refuseLiteralTarget(name string, target ast.Expr) {
	address, ok := ast.Unparen(target).(*ast.UnaryExpr)
	if !ok || address.Op != token.AND {
		return
	}
	if _, ok := ast.Unparen(address.X).(*ast.CompositeLit); ok {
		t.refuseAt(target, "the target of field.%s is a literal, so the update would be lost; give it a variable or a slice's element", name)
	}
}
