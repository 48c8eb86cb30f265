package lib

import (
	"go/types"
	"reflect"
)

type typeName struct{ path, name string }

// Type returns the compiled type that obj declares.
func (l *Library) Type(obj *types.TypeName) (reflect.Type, error) {
	if obj.Pkg() == nil {
		return reflect.TypeFor[error](), nil
	}
	if symbol := l.owner(obj).symbols[obj.Name()]; symbol != nil {
		return reflect.TypeOf(symbol).Elem(), nil
	}
	// No symbol can name an unexported or internal type, but some symbol leads to it.
	name := typeName{obj.Pkg().Path(), obj.Name()}
	if l.types[name] == nil {
		l.searchPackage(l.owner(obj))
	}
	for _, p := range l.packages {
		if l.types[name] == nil {
			l.searchPackage(p)
		}
	}
	if l.types[name] == nil {
		return nil, unavailable(obj)
	}
	return l.types[name], nil
}

// StructOwner returns the compiled type whose underlying type is st, or nil if a cell wrote st.
func (l *Library) StructOwner(st *types.Struct) *types.TypeName {
	if st.NumFields() == 0 {
		return nil
	}
	last := st.Field(st.NumFields() - 1)
	if last.Pkg() == nil || l.owner(last) == nil {
		return nil
	}
	scope := last.Pkg().Scope()
	for _, name := range scope.Names() {
		if obj, ok := scope.Lookup(name).(*types.TypeName); ok && !obj.IsAlias() && obj.Type().Underlying() == st && l.Compiled(obj) {
			return obj
		}
	}
	return nil
}

func (l *Library) searchPackage(p *pkg) {
	for _, symbol := range p.symbols {
		l.search(reflect.TypeOf(symbol))
	}
}

// search records the named types that can be reached from t.
func (l *Library) search(t reflect.Type) {
	if l.searched[t] {
		return
	}
	l.searched[t] = true
	if t.Name() != "" {
		l.types[typeName{t.PkgPath(), t.Name()}] = t
		l.search(reflect.PointerTo(t))
	}
	for m := range t.Methods() {
		l.search(m.Type)
	}
	switch t.Kind() {
	case reflect.Map:
		l.search(t.Key())
		l.search(t.Elem())
	case reflect.Array, reflect.Chan, reflect.Pointer, reflect.Slice:
		l.search(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			l.search(f.Type)
		}
	case reflect.Func:
		for in := range t.Ins() {
			l.search(in)
		}
		for out := range t.Outs() {
			l.search(out)
		}
	}
}
