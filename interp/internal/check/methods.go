package check

import (
	"go/types"
	"reflect"
	"slices"

	"github.com/kiln-nb/kiln/interp/internal/typewalk"
)

// receiverOf returns the declared type of which f is a method, or nil.
func receiverOf(f *types.Func) *types.Named {
	if named := typewalk.Receiver(f); named != nil {
		return named.Origin()
	}
	return nil
}

// attachMethods adds the cell's methods to types of earlier cells, or replaces theirs.
// It runs once their signatures are known, and before any code that could call them is checked.
func (c *checker) attachMethods() {
	sets := map[*types.Named][]*types.Func{}
	if c.whole { // a program's types have the methods that it declares, and no others
		for _, named := range c.unchanged {
			sets[named] = nil
		}
	}
	for _, decl := range c.methods {
		m, _ := c.info.Defs[decl.Name].(*types.Func)
		if m == nil {
			continue
		}
		named := receiverOf(m)
		if named == nil || !FromCell(named.Obj()) || c.Declares(named.Obj()) {
			continue
		}
		c.attached = append(c.attached, decl)
		switch u := named.Underlying().(type) {
		case *types.Pointer, *types.Interface:
			c.errorf(decl.Recv.Pos(), "invalid receiver type %s (pointer or interface type)", named.Obj().Name())
			continue
		case *types.Struct:
			if slices.ContainsFunc(slices.Collect(u.Fields()), hasName[*types.Var](m.Name())) {
				c.errorf(m.Pos(), "field and method with the same name %s", m.Name())
				continue
			}
		}
		if slices.ContainsFunc(sets[named], hasName[*types.Func](m.Name())) {
			c.errorf(m.Pos(), "method %s.%s already declared", named.Obj().Name(), m.Name())
		} else if m.Name() != "_" {
			sets[named] = append(sets[named], m)
		}
	}
	var generic []*types.Named
	for named, methods := range sets {
		c.mergeMethods(named, methods)
		if named.TypeParams() != nil {
			generic = append(generic, named)
		}
	}
	if index := c.session.instances; generic != nil {
		index.addSyntax(c.info)
		index.reset(generic)
		c.undo = append([]func(){func() { index.reset(generic) }}, c.undo...)
	}
}

func hasName[T types.Object](name string) func(T) bool {
	return func(obj T) bool { return obj.Name() == name }
}

func (c *checker) mergeMethods(named *types.Named, methods []*types.Func) {
	earlier := slices.Collect(named.Methods())
	exclusive := c.whole && slices.Contains(c.unchanged, named)
	merged, same := methods, 0
	for _, old := range earlier {
		i := slices.IndexFunc(methods, hasName[*types.Func](old.Name()))
		if i < 0 && !exclusive {
			merged = append(merged, old)
			same++
			continue
		}
		c.replaced = append(c.replaced, old)
		if i >= 0 && types.Identical(asFunction(old), asFunction(methods[i])) {
			c.Same[methods[i]] = old
			same++
		}
	}
	if same != len(earlier) || same != len(merged) {
		c.NewMethodSets = append(c.NewMethodSets, named.Obj())
	}
	setMethods(named, merged)
	c.undo = append(c.undo, func() { setMethods(named, earlier) })
}

// asFunction returns a method's type, with the receiver as a parameter. A generic
// method is instantiated with its type's own parameters, so that two can be compared.
func asFunction(m *types.Func) types.Type {
	signature, named := m.Signature(), receiverOf(m)
	if named.TypeParams() != nil {
		var params []types.Type
		for param := range named.TypeParams().TypeParams() {
			params = append(params, param)
		}
		earlier := slices.Collect(named.Methods())
		setMethods(named, []*types.Func{m})
		defer setMethods(named, earlier)
		instance, _ := types.Instantiate(nil, named, params, false)
		signature = instance.(*types.Named).Method(0).Signature()
	}
	params := append([]*types.Var{signature.Recv()}, slices.Collect(signature.Params().Variables())...)
	return types.NewSignatureType(nil, nil, nil, types.NewTuple(params...), signature.Results(), signature.Variadic())
}

// setMethods replaces a type's methods. go/types can only add them, so this sets its private field.
func setMethods(named *types.Named, methods []*types.Func) {
	field := reflect.ValueOf(named).Elem().FieldByName("methods")
	*(*[]*types.Func)(field.Addr().UnsafePointer()) = methods
}
