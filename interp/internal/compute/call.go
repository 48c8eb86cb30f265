package compute

import (
	"go/ast"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/kiln-nb/kiln/interp/internal/typewalk"
)

// A callee is a function value.
type callee struct {
	home *region

	// A compiled function or method, which has no source of the user's.
	compiled *types.Func
	// Or a declared one, or a literal with the variables around it.
	def      *definition
	literal  *ast.FuncLit
	captured map[types.Object]place
	binding  binding
	// Or something that the translator does itself: the body of a range loop, or a method expression.
	translate func(args []value) value

	receiver []value // of a method value
}

// owned is an argument that is already a copy, which the callee may keep as its parameter.
type owned struct{ place }

func parameters(sig *types.Signature) []*types.Var {
	params := slices.Collect(sig.Params().Variables())
	if sig.Recv() != nil {
		return slices.Insert(params, 0, sig.Recv())
	}
	return params
}

func typeParameters(sig *types.Signature) []*types.TypeParam {
	return slices.Concat(slices.Collect(sig.RecvTypeParams().TypeParams()), slices.Collect(sig.TypeParams().TypeParams()))
}

func bindTypes(sig *types.Signature, args []types.Type) binding {
	b := binding{}
	for i, param := range typeParameters(sig) {
		b[param] = args[i]
	}
	return b
}

// function returns a declared function, or a method of a generic type, with its type arguments.
func (t *translator) function(f *types.Func, typeArgs []types.Type) *callee {
	f = f.Origin()
	slot := t.frame.funcs[f]
	if slot == nil {
		slot = t.library.funcs[f] // a method that was reached through a type parameter
	}
	if slot == nil {
		return &callee{compiled: f, binding: bindTypes(f.Signature(), typeArgs)}
	}
	def := slot.latest.Load()
	t.inlined[slot] = def
	return &callee{def: def, binding: bindTypes(def.object().Signature(), typeArgs)}
}

func (t *translator) closure(literal *ast.FuncLit) reference {
	f := t.frame
	c := &callee{def: f.definition, literal: literal, captured: map[types.Object]place{}, binding: f.binding}
	for obj := range usedIn(f.info, literal.Body) {
		p, ok := f.locals[obj]
		if !ok {
			continue
		}
		c.captured[obj] = p
		if t.isPerTurn(p) {
			c.home = t.region
		} else if home := homeOf(p); home != nil && !home.closed && c.home.outlasts(home) {
			c.home = home
		}
	}
	return t.referTo(c)
}

// method returns x.name as a function value, or T.name as a function whose first parameter is the receiver.
func (t *translator) method(e *ast.SelectorExpr, selection *types.Selection) *callee {
	receiver := t.frame.binding.apply(selection.Recv())
	obj, path := selection.Obj(), selection.Index()
	if types.IsInterface(selection.Recv()) { // as a type parameter is
		obj, path, _ = types.LookupFieldOrMethod(receiver, true, obj.Pkg(), obj.Name())
	}
	f := obj.(*types.Func)
	named := typewalk.Receiver(f)
	if named == nil || types.IsInterface(named) {
		t.refuseAt(e.X, "%s", interfacesRefused)
	}
	c := t.function(f, t.frame.binding.applyAll(named.TypeArgs()))
	adapt := func(x typed) value {
		x = t.selectPath(x, path[:len(path)-1])
		_, wantsPointer := types.Unalias(f.Signature().Recv().Type()).(*types.Pointer)
		switch isPointer := x.class == pointer || x.class == fieldPointer; {
		case wantsPointer && !isPointer:
			return t.referTo(x.place)
		case isPointer && !wantsPointer:
			return t.load(t.follow(t.load(x).(reference), x.shape))
		}
		return t.load(x)
	}
	if selection.Kind() == types.MethodExpr {
		return &callee{translate: func(args []value) value {
			return t.invoke(c, append([]value{adapt(t.temporary(t.shape(receiver), args[0]))}, args[1:]...))
		}}
	}
	x := t.place(e.X)
	t.frame.at = e.Sel.Pos()
	c.receiver, c.home = []value{adapt(x)}, t.region
	return c
}

// staticCall returns e and the function that it calls by name, or a nil function if it is no such call.
func (t *translator) staticCall(e ast.Expr) (call *ast.CallExpr, f *types.Func) {
	if call, _ = ast.Unparen(e).(*ast.CallExpr); call != nil {
		f, _ = typeutil.Callee(t.frame.info, call).(*types.Func)
	}
	return call, f
}

// call returns a call's result, or a tuple if it has none or several.
func (t *translator) call(e *ast.CallExpr) value {
	info := t.frame.info
	if tv := info.Types[e.Fun]; tv.IsType() {
		return t.conversion(e)
	} else if tv.IsBuiltin() {
		return t.builtin(e)
	}
	r := t.expr(e.Fun).(reference)
	c, _ := r.to.(*callee)
	if c != nil && c.compiled != nil {
		if v, ok := t.callOnSyntax(c.compiled, e); ok {
			return v
		}
	}
	if g, ok := r.to.(*grid); ok {
		t.refuseAt(e, "%s can only be ranged over in a kernel", g.name)
	}
	sig := t.typeOf(e.Fun).Underlying().(*types.Signature)
	if c != nil && c.compiled != nil {
		t.frame.at = e.Pos()
		t.mustBeProvided(c.compiled)
	}
	args := t.arguments(e, sig)
	t.frame.at = e.Lparen
	if t.mustBeValid(r); c == nil {
		return collapse(t.zeroResults(sig))
	}
	return t.invoke(c, args)
}

func (t *translator) zeroResults(sig *types.Signature) (zeros tuple) {
	for v := range sig.Results().Variables() {
		zeros = append(zeros, t.zero(t.shapeOf(v.Type())))
	}
	return zeros
}

func collapse(results tuple) value {
	if len(results) == 1 {
		return results[0]
	}
	return results
}

func (t *translator) arguments(e *ast.CallExpr, sig *types.Signature) []value {
	fixed := sig.Params().Len()
	packs := sig.Variadic() && !e.Ellipsis.IsValid()
	var rest *shape
	if packs {
		fixed--
		rest = t.shape(t.shapeOf(sig.Params().At(fixed).Type()).elem)
	}
	args := t.exprsFor(e.Args, func(i int) *shape {
		if i >= fixed {
			return rest
		}
		return t.shapeOf(sig.Params().At(i).Type())
	})
	if !packs {
		return args
	}
	if len(args) == fixed {
		return append(args, t.referTo(nil))
	}
	packed := t.newSlice(e, rest, len(args)-fixed)
	for i, arg := range args[fixed:] {
		t.store(t.element(packed.to, packed.count, rest, t.int(i)), arg)
	}
	return append(args[:fixed], packed)
}

func (t *translator) invoke(c *callee, args []value) value {
	args = append(slices.Clip(c.receiver), args...)
	switch {
	case c.translate != nil:
		return c.translate(args)
	case c.compiled != nil:
		return t.callCompiled(c, args)
	}
	return collapse(t.inline(c, args))
}

func (t *translator) inline(c *callee, args []value) tuple {
	f := &frame{
		definition: c.def, caller: t.frame, binding: c.binding,
		locals: map[types.Object]place{}, hoisted: map[*types.Var]bool{}, made: map[ast.Expr]value{},
	}
	sig, body := c.def.object().Signature(), c.def.decl.Body
	f.name = qualifiedName(c.def.object())
	if c.literal != nil {
		sig, body, f.name = c.def.info.TypeOf(c.literal).(*types.Signature), c.literal.Body, "a function literal"
		maps.Copy(f.locals, c.captured)
	}
	t.limitDepth(f)
	f.at, t.frame = body.Pos(), f
	for i, p := range parameters(sig) {
		if own, ok := args[i].(owned); ok {
			f.locals[p] = own.place
		} else {
			t.declare(p, args[i])
		}
	}
	for v := range sig.Results().Variables() {
		s, name := t.shapeOf(v.Type()), v.Name()
		if t.mustBeSupported(s); name == "" {
			name = "the result of " + f.name
		}
		f.locals[v] = t.local(name, v, s, t.zero(s))
		if s.class == text && v.Name() == "" {
			f.locals[v].(*holder).like.to = nil // so that any one string may be returned
		}
		f.results = append(f.results, typed{f.locals[v], s})
	}
	t.within(&target{kind: functionEnd, node: body}, func() { t.statements(body.List) })
	results := make(tuple, len(f.results))
	for i, result := range f.results {
		if results[i] = result.place; !result.bulky {
			results[i] = t.load(result)
		}
	}
	t.frame = f.caller
	return results
}

func (t *translator) limitDepth(f *frame) {
	depth, again := 0, 0
	for outer := f.caller; outer != nil; outer = outer.caller {
		if depth++; outer.definition == f.definition {
			again++
		}
	}
	if depth < maxCallDepth {
		return
	}
	if again > 1 {
		for t.frame.caller != nil && t.frame.caller.caller != nil && t.frame.caller.calls(f.definition) {
			t.frame = t.frame.caller
		}
		t.refuse("%s is recursive, and a kernel inlines what it calls; write it as a loop, with an array for a stack if it needs one", f.name)
	}
	t.refuse("calls nest more than %d deep in this kernel; split it into several", maxCallDepth)
}

// calls reports whether f or a caller of it is a call of def.
func (f *frame) calls(def *definition) bool {
	return f != nil && (f.definition == def || f.caller.calls(def))
}

// callOnSyntax translates the calls whose arguments are no ordinary values.
func (t *translator) callOnSyntax(f *types.Func, e *ast.CallExpr) (v value, done bool) {
	switch path := f.Pkg().Path(); {
	case path == "fmt" && (strings.HasPrefix(f.Name(), "Print") || strings.HasPrefix(f.Name(), "Fprint")):
		t.print(f.Name(), e)
		return tuple{t.referTo(foreign{"the count"}), t.referTo(foreign{"the error"})}, true
	case path == fieldPath && f.Signature().Recv() == nil && strings.HasPrefix(f.Name(), "Atomic"):
		t.refuseLiteralTarget(f.Name(), e.Args[0])
	}
	return nil, false
}

func (t *translator) mustBeProvided(f *types.Func) {
	path, name := f.Pkg().Path(), f.Pkg().Name()+"."+qualifiedName(f)
	_, isFieldOperation := fieldOperations[qualifiedName(f)]
	switch {
	case path == fieldPath && isFieldOperation, isIntrinsic(f), t.library.standIn(f) != nil:
	case strings.HasPrefix(path, "math/rand"):
		t.refuse("%s keeps state, which a kernel's threads cannot share; use field.Rand or field.Randn, with the index and step as the key", name)
	default:
		t.refuse("%s cannot be called in a kernel; call it before or after, or write what it does as a function in a cell", name)
	}
}

func (t *translator) callCompiled(c *callee, args []value) value {
	f := c.compiled
	t.mustBeProvided(f)
	if operation, ok := fieldOperations[qualifiedName(f)]; ok && f.Pkg().Path() == fieldPath {
		return operation(t, c, args)
	}
	if path := f.Pkg().Path(); path == "math" || isIntrinsic(f) {
		return t.maths(f, args, false)
	}
	def := t.library.standIn(f)
	var typeArgs []types.Type
	for _, param := range typeParameters(f.Signature()) {
		typeArgs = append(typeArgs, c.binding[param])
	}
	result := collapse(t.inline(&callee{def: def, binding: bindTypes(def.object().Signature(), typeArgs)}, args))
	return t.checked(f.Pkg().Name()+"."+qualifiedName(f), result, args...)
}
