package rtype

import (
	"cmp"
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"sync"

	"github.com/goplus/reflectx"
	_ "github.com/goplus/reflectx/icall/icall8192" // entry points for methods, which cannot be made at run time

	"github.com/kiln-nb/kiln/interp/internal/rt"
)

// MethodKey returns the key under which calls through interfaces find m.
func (tab *Table) MethodKey(m *types.Func) rt.MethodKey {
	return rt.MethodKey{Name: m.Id(), Signature: tab.Of(m.Type())}
}

// InstallMethods gives new types their methods. The functions that slot returns
// need their bodies only by the time that publish makes them visible to running code.
func (tab *Table) InstallMethods(slot func(*types.Selection) *rt.Func) (publish []func()) {
	for len(tab.pending) > 0 {
		e := tab.pending[0]
		tab.pending = tab.pending[1:]
		value := current(e.goType)
		pointer := types.NewPointer(value)
		var methods []reflectx.Method
		var entries [2][]reflect.Value // for the exported methods of each receiver, which are in order of name
		for i, receiver := range []types.Type{value, pointer} {
			t := tab.Of(receiver)
			for sel := range types.NewMethodSet(receiver).Methods() {
				m, f := sel.Obj().(*types.Func), slot(sel)
				var key rt.MethodKey
				tab.onBehalfOf(e, func() { key = tab.MethodKey(m) })
				publish = append(publish, func() { t.SetMethod(key, f) })
				if m.Exported() {
					entries[i] = append(entries[i], rt.MethodEntry(f, t, key.Signature.Reflect()))
				}
				if !slices.ContainsFunc(methods, func(other reflectx.Method) bool { return other.Name == m.Name() }) {
					signature := key.Signature.Reflect()
					methods = append(methods, reflectx.MakeMethod(m.Name(), pathOf(m), receiver == pointer, signature, rt.Callback(f, signature)))
				}
			}
		}
		install(e.Type, methods, entries)
		if _, unnamed := e.goType.(*types.Struct); unnamed {
			unname(e.Reflect(), e.Reflect().String())
		}
	}
	return publish
}

// installing guards reflectx's own tables.
var installing sync.Mutex

func install(t *rt.Type, methods []reflectx.Method, entries [2][]reflect.Value) {
	installing.Lock()
	defer installing.Unlock()
	r := t.Reflect()
	if capacity, _, free := reflectx.IcallStat(); free < 2*len(methods) {
		panic(fmt.Errorf("no room for the methods of %v: cells have declared %d exported methods; restart the kernel", r, capacity))
	}
	slices.SortFunc(methods, func(a, b reflectx.Method) int { // exported ones first, as Go's runtime expects
		return cmp.Or(cmp.Compare(min(len(a.PkgPath), 1), min(len(b.PkgPath), 1)), cmp.Compare(a.Name, b.Name))
	})
	if t.Direct() && t.Kind == reflect.Array {
		panic(fmt.Errorf("%v is an array of one pointer, which cannot have methods in a cell; make it a struct", r))
	}
	if t.Direct() && t.Kind == reflect.Struct {
		// An interface holds such a struct by value, which reflectx sees only if its field is a pointer.
		defer reflectx.SetUnderlying(r, reflectx.NamedTypeOf("", "", r))
		reflectx.SetUnderlying(r, reflect.TypeFor[struct{ P *byte }]())
	}
	ctx := reflectx.NewContext()
	// Compiled code cannot call a cell's unexported methods, so they need no entry point.
	ctx.SetHasImethod(func(_ reflect.Type, m reflectx.Method) bool { return m.PkgPath != "main" })
	if err := ctx.SetRawMethods(r, methods); err != nil {
		panic(err)
	}
	bypassReflect(r, entries[0])
	bypassReflect(reflect.PointerTo(r), entries[1])
	exposeMethods(r)
}

// bypassReflect has interfaces call r's exported methods through those of the entries that are valid.
func bypassReflect(r reflect.Type, entries []reflect.Value) {
	table := exportedMethods(r)
	for i, f := range entries {
		if !f.IsValid() {
			continue
		}
		if code := entryPoint(f); code != nil {
			table[i].viaInterface = addReflectOff(code)
		}
	}
}
