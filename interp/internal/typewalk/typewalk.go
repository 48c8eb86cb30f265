// Package typewalk finds the types that a type is written in terms of.
package typewalk

import "go/types"

// Walk calls visit for t and, where visit returns true, for each type written
// inside it. A named type leads to its type arguments, not to its underlying
// type, so the walk always ends.
func Walk(t types.Type, visit func(types.Type) bool) {
	if !visit(t) {
		return
	}
	switch t := t.(type) {
	case *types.Alias:
		Walk(t.Rhs(), visit)
	case *types.Named:
		for arg := range t.TypeArgs().Types() {
			Walk(arg, visit)
		}
	case *types.Map:
		Walk(t.Key(), visit)
		Walk(t.Elem(), visit)
	case interface{ Elem() types.Type }:
		Walk(t.Elem(), visit)
	case *types.Struct:
		for field := range t.Fields() {
			Walk(field.Type(), visit)
		}
	case *types.Tuple:
		for v := range t.Variables() {
			Walk(v.Type(), visit)
		}
	case *types.Signature:
		Walk(t.Params(), visit)
		Walk(t.Results(), visit)
	case *types.Interface:
		for m := range t.ExplicitMethods() {
			Walk(m.Type(), visit)
		}
		for embedded := range t.EmbeddedTypes() {
			Walk(embedded, visit)
		}
	case *types.Union:
		for term := range t.Terms() {
			Walk(term.Type(), visit)
		}
	}
}

// Named returns the named type that t is or points to, or nil.
func Named(t types.Type) *types.Named {
	if p, ok := types.Unalias(t).(*types.Pointer); ok {
		t = p.Elem()
	}
	named, _ := types.Unalias(t).(*types.Named)
	return named
}

// Receiver returns the named type of which f is a method, with its type arguments, or nil.
func Receiver(f *types.Func) *types.Named {
	if f.Type() == nil || f.Signature().Recv() == nil {
		return nil
	}
	return Named(f.Signature().Recv().Type())
}

// Pointee returns the type that a value of pointer type points to.
func Pointee(v interface{ Type() types.Type }) types.Type {
	return v.Type().Underlying().(*types.Pointer).Elem()
}
