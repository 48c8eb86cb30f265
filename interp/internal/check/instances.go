package check

import (
	"go/types"
	"maps"
	"reflect"
	"slices"
	"unsafe"
	"weak"

	"github.com/kiln-nb/kiln/interp/internal/typewalk"
)

// An instance of a generic type remembers the methods that it has looked up, so it must
// be reset when they change. An instanceIndex finds those instances without searching the session.
type instanceIndex map[*types.Named]*genericType

type genericType struct {
	instances map[weak.Pointer[types.Named]]bool
	// holders are the generic types whose instances may have made instances of this one.
	holders map[*types.Named]bool
}

// add notes the instances in t, which is part of the declaration of holder unless that is nil.
func (x instanceIndex) add(t types.Type, holder *types.Named) {
	typewalk.Walk(t, func(t types.Type) bool {
		if named, ok := t.(*types.Named); ok && named.TypeArgs() != nil && FromCell(named.Obj()) {
			g := x[named.Origin()]
			if g == nil {
				g = &genericType{map[weak.Pointer[types.Named]]bool{}, map[*types.Named]bool{}}
				x[named.Origin()] = g
			}
			g.instances[weak.Make(named)] = true
			if holder != nil && holder.TypeParams() != nil {
				g.holders[holder] = true
			}
		}
		return true
	})
}

// addSyntax notes the instances in the types of a cell's expressions, as far as it has been checked.
func (x instanceIndex) addSyntax(info *types.Info) {
	seen := map[types.Type]bool{nil: true}
	for _, tv := range info.Types {
		if !seen[tv.Type] {
			seen[tv.Type] = true
			x.add(tv.Type, nil)
		}
	}
}

// addCell notes all the instances that a checked cell holds.
func (x instanceIndex) addCell(info *types.Info) {
	x.addSyntax(info)
	for _, obj := range info.Defs {
		if obj == nil || obj.Type() == nil {
			continue
		}
		switch obj := obj.(type) {
		case *types.Func:
			x.add(obj.Type(), receiverOf(obj))
			if receiver := obj.Signature().Recv(); receiver != nil {
				x.add(receiver.Type(), nil)
			}
		case *types.TypeName:
			if named, ok := obj.Type().(*types.Named); ok && !obj.IsAlias() {
				x.add(named.Underlying(), named)
			}
		}
		x.add(obj.Type(), nil)
	}
}

// reset makes the instances of some generic types, and of those that hold them, forget their methods.
func (x instanceIndex) reset(changed []*types.Named) {
	seen := map[*types.Named]bool{}
	for changed = slices.Clone(changed); len(changed) > 0; changed = changed[1:] {
		g := x[changed[0]]
		if g == nil || seen[changed[0]] {
			continue
		}
		seen[changed[0]], changed = true, slices.AppendSeq(changed, maps.Keys(g.holders))
		for pointer := range g.instances {
			named := pointer.Value()
			if named == nil {
				delete(g.instances, pointer)
				continue
			}
			if isUnused(named) { // as are the many left by earlier runs of a cell
				continue
			}
			fresh, _ := types.Instantiate(nil, named.Origin(), slices.Collect(named.TypeArgs().Types()), false)
			reflect.ValueOf(named).Elem().Set(reflect.ValueOf(fresh).Elem())
		}
	}
}

// namedState is the private field in which go/types notes how much of a type it has worked out.
var namedState, hasNamedState = reflect.TypeFor[types.Named]().FieldByName("state_")

func isUnused(instance *types.Named) bool {
	return hasNamedState && *(*uint32)(unsafe.Add(unsafe.Pointer(instance), namedState.Offset)) == 0
}
