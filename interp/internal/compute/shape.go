package compute

import (
	"go/types"
	"runtime"
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/interp/internal/typewalk"
)

// A shape is a Go type, as far as kernels care.
type shape struct {
	types.Type
	class class
	kind  ir.Kind // of a scalar

	members []member // of a record
	elem    types.Type
	length  int // of an array

	plain       bool // it holds no pointer
	size, align int
	scalars     int  // how many it holds, if it is plain
	bulky       bool // it is plain, and too large to be kept in registers
}

type member struct {
	*shape
	name   string
	offset int
}

type class uint8

const (
	unsupported class = iota
	scalar
	record // a struct, or a complex number
	array
	// The rest are held as a reference.
	slice
	pointer
	fieldPointer
	funcValue
	text
)

// Past these sizes an index that is not constant costs more as a chain of selects than as a load.
const (
	longestInRegisters = 16
	mostInRegisters    = 64
)

var kinds = map[types.BasicKind]ir.Kind{
	types.Bool: ir.Bool, types.Float32: ir.Float32, types.Float64: ir.Float64,
	types.Int: ir.Int64, types.Int8: ir.Int8, types.Int16: ir.Int16, types.Int32: ir.Int32, types.Int64: ir.Int64,
	types.Uint: ir.Uint64, types.Uint8: ir.Uint8, types.Uint16: ir.Uint16, types.Uint32: ir.Uint32, types.Uint64: ir.Uint64,
	types.Uintptr: ir.Uint64,
}

var complexParts = map[types.BasicKind]types.BasicKind{types.Complex64: types.Float32, types.Complex128: types.Float64}

var goSizes = types.SizesFor("gc", runtime.GOARCH)

// shape returns the shape of a type that has no type parameters.
func (t *translator) shape(typ types.Type) *shape {
	typ = types.Default(types.Unalias(typ))
	if s, ok := t.shapes.At(typ).(*shape); ok {
		return s
	}
	s := &shape{Type: typ}
	t.shapes.Set(typ, s)
	sizes := t.library.packages.Sizes()
	switch u := typ.Underlying().(type) {
	case *types.Basic:
		t.describeBasic(s, u)
	case *types.Struct:
		if sizes.Sizeof(typ) != goSizes.Sizeof(typ) { // it is compiled, and has fields that cells do not see
			return s
		}
		fields := slices.Collect(u.Fields())
		for i, offset := range sizes.Offsetsof(fields) {
			s.members = append(s.members, member{t.shape(fields[i].Type()), fields[i].Name(), int(offset)})
		}
		s.class = record
	case *types.Array:
		elem := t.shape(u.Elem())
		s.elem, s.length, s.plain, s.scalars = u.Elem(), int(u.Len()), elem.plain, elem.scalars*int(u.Len())
		s.bulky = s.plain && (elem.bulky || s.length > longestInRegisters)
		if s.plain || s.length <= mostInRegisters {
			s.class = array
		}
	case *types.Slice:
		s.class, s.elem = slice, u.Elem()
	case *types.Pointer:
		s.class, s.elem = pointer, u.Elem()
		if named := typewalk.Named(u); named != nil && named.Obj().Name() == "Field" && named.Obj().Pkg().Path() == fieldPath {
			s.class, s.elem = fieldPointer, named.TypeArgs().At(0)
		}
	case *types.Signature:
		s.class = funcValue
	}
	if s.class == record {
		s.plain = true
		for _, m := range s.members {
			s.plain, s.bulky, s.scalars = s.plain && m.plain, s.bulky || m.bulky, s.scalars+m.scalars
		}
	}
	s.bulky = s.plain && (s.bulky || s.scalars > mostInRegisters)
	if s.class != unsupported {
		s.size, s.align = int(sizes.Sizeof(typ)), int(sizes.Alignof(typ))
	}
	return s
}

func (t *translator) describeBasic(s *shape, basic *types.Basic) {
	if part, ok := complexParts[basic.Kind()]; ok {
		half := t.shape(types.Typ[part])
		s.class, s.members = record, []member{{half, "real", 0}, {half, "imag", half.size}}
	} else if kind, ok := kinds[basic.Kind()]; ok {
		s.class, s.kind, s.plain, s.scalars = scalar, kind, true, 1
	} else if basic.Kind() == types.String {
		s.class = text
	}
}

func (s *shape) isComplex() bool {
	_, basic := s.Underlying().(*types.Basic)
	return basic && s.class == record
}

// String returns the type as a user would write it.
func (s *shape) String() string {
	return types.TypeString(s.Type, func(p *types.Package) string {
		if p.Path() == "main" {
			return ""
		}
		return p.Name()
	})
}

// parts returns the members of a record, or the elements of an array.
func (t *translator) parts(s *shape) []member {
	if s.class != array {
		return s.members
	}
	parts, elem := make([]member, s.length), t.shape(s.elem)
	for i := range parts {
		parts[i] = member{shape: elem, offset: i * elem.size}
	}
	return parts
}

// A binding gives the type arguments of a function that is being inlined.
type binding map[*types.TypeParam]types.Type

// apply returns typ with its type parameters replaced. Those within a map, a channel or an interface stay, since a kernel has none.
func (b binding) apply(typ types.Type) types.Type {
	if len(b) == 0 {
		return typ
	}
	switch typ := types.Unalias(typ).(type) {
	case *types.TypeParam:
		if arg, ok := b[typ]; ok {
			return arg
		}
	case *types.Array:
		return types.NewArray(b.apply(typ.Elem()), typ.Len())
	case *types.Slice:
		return types.NewSlice(b.apply(typ.Elem()))
	case *types.Pointer:
		return types.NewPointer(b.apply(typ.Elem()))
	case *types.Struct:
		var fields []*types.Var
		var tags []string
		for f := range typ.Fields() {
			tags = append(tags, typ.Tag(len(fields)))
			fields = append(fields, types.NewField(f.Pos(), f.Pkg(), f.Name(), b.apply(f.Type()), f.Embedded()))
		}
		return types.NewStruct(fields, tags)
	case *types.Signature:
		if typ.TypeParams() == nil {
			return types.NewSignatureType(nil, nil, nil, b.applyToEach(typ.Params()), b.applyToEach(typ.Results()), typ.Variadic())
		}
	case *types.Named:
		if typ.TypeArgs() != nil {
			return must(types.Instantiate(nil, typ.Origin(), b.applyAll(typ.TypeArgs()), false))
		}
		return b.applyWithin(typ)
	}
	return typ
}

func (b binding) applyToEach(list *types.Tuple) *types.Tuple {
	var applied []*types.Var
	for v := range list.Variables() {
		applied = append(applied, types.NewParam(v.Pos(), v.Pkg(), v.Name(), b.apply(v.Type())))
	}
	return types.NewTuple(applied...)
}

// applyWithin gives a type that a generic function declares for itself as its underlying type.
func (b binding) applyWithin(named *types.Named) types.Type {
	for param := range b {
		if scope := param.Obj().Parent(); scope != nil && named.Obj().Pkg() == param.Obj().Pkg() && scope.Contains(named.Obj().Pos()) {
			if refersToItself(named) {
				return types.Typ[types.Invalid]
			}
			return b.apply(named.Underlying())
		}
	}
	return named
}

func refersToItself(named *types.Named) bool {
	seen := map[types.Type]bool{}
	var reaches func(types.Type) bool
	reaches = func(typ types.Type) bool {
		if seen[typ] {
			return typ == named
		}
		seen[typ] = true
		switch u := typ.Underlying().(type) {
		case interface{ Elem() types.Type }:
			return reaches(u.Elem())
		case *types.Struct:
			return slices.ContainsFunc(slices.Collect(u.Fields()), func(f *types.Var) bool { return reaches(f.Type()) })
		}
		return false
	}
	return reaches(named)
}

func (b binding) applyAll(list *types.TypeList) (applied []types.Type) {
	for typ := range list.Types() {
		applied = append(applied, b.apply(typ))
	}
	return applied
}
