package lib

import (
	"go/types"
	"reflect"
	"runtime"
	"slices"
)

// Sizes returns the layouts of the running binary, for unsafe.Sizeof and its kin.
// Those of compiled structs come from reflect, since the checker lacks some of their fields.
func (l *Library) Sizes() types.Sizes { return sizes{l, types.SizesFor("gc", runtime.GOARCH)} }

type sizes struct {
	lib *Library
	gc  types.Sizes
}

func (s sizes) Alignof(t types.Type) int64 { return s.gc.Alignof(s.complete(t)) }
func (s sizes) Sizeof(t types.Type) int64  { return s.gc.Sizeof(s.complete(t)) }

func (s sizes) Offsetsof(fields []*types.Var) []int64 {
	return s.gc.Offsetsof(s.completeFields(fields))
}

// complete replaces the compiled structs inside t by arrays of the same size and alignment.
func (s sizes) complete(t types.Type) types.Type {
	switch u := t.Underlying().(type) {
	case *types.Array:
		return types.NewArray(s.complete(u.Elem()), u.Len())
	case *types.Struct:
		if owner := s.lib.StructOwner(u); owner != nil {
			if r, err := s.lib.Type(owner); err == nil {
				return arrayLike(r)
			}
		}
		return types.NewStruct(s.completeFields(slices.Collect(u.Fields())), nil)
	}
	return t
}

func (s sizes) completeFields(fields []*types.Var) (complete []*types.Var) {
	for _, f := range fields {
		complete = append(complete, types.NewField(f.Pos(), f.Pkg(), "_", s.complete(f.Type()), false))
	}
	return complete
}

func arrayLike(r reflect.Type) types.Type {
	word := map[int]types.BasicKind{1: types.Uint8, 2: types.Uint16, 4: types.Uint32, 8: types.Uint64}[r.Align()]
	return types.NewArray(types.Typ[word], int64(r.Size())/int64(r.Align()))
}
