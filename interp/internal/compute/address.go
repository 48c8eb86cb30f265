package compute

import (
	"errors"
	"fmt"
	"go/ast"
	"go/types"

	"github.com/kiln-nb/kiln/internal/ir"
)

// place returns the variable that e denotes, or else a temporary that holds its value.
func (t *translator) place(e ast.Expr) typed {
	t.frame.at = e.Pos()
	info := t.frame.info
	if info.Types[e].Value == nil {
		switch e := e.(type) {
		case *ast.ParenExpr:
			return t.place(e.X)
		case *ast.Ident:
			if v, ok := info.ObjectOf(e).(*types.Var); ok {
				return t.variableNamed(v)
			}
		case *ast.StarExpr:
			r := t.expr(e.X).(reference)
			t.frame.at = e.Pos()
			return t.follow(r, t.shape(t.typeOf(e.X)))
		case *ast.SelectorExpr:
			if selection := info.Selections[e]; selection == nil {
				return t.place(e.Sel)
			} else if selection.Kind() == types.FieldVal {
				x := t.place(e.X)
				t.frame.at = e.Sel.Pos()
				return t.selectPath(x, selection.Index())
			}
		case *ast.IndexExpr:
			if !info.Types[e.Index].IsType() {
				return t.index(e)
			}
		}
	}
	return t.temporary(t.shape(t.typeOf(e)), t.expr(e))
}

func (t *translator) variableNamed(v *types.Var) typed {
	s := t.shapeOf(v.Type())
	t.mustBeSupported(s)
	if p, ok := t.frame.locals[v]; ok {
		return typed{p, s}
	}
	address := t.frame.vars[v]
	if address == nil {
		t.refuse("%s.%s is a compiled package's variable, which a kernel cannot reach; pass its value as an argument", v.Pkg().Name(), v.Name())
	}
	return t.notebookVariable(v.Name(), address, s)
}

// selectPath goes through members, and the pointers to records among them.
func (t *translator) selectPath(x typed, path []int) typed {
	for _, i := range path {
		if x.class == pointer {
			x = t.follow(t.load(x).(reference), x.shape)
		}
		t.mustBeSupported(x.shape)
		x = t.part(x.place, i, x.members[i])
	}
	return x
}

// follow returns what a pointer points to.
func (t *translator) follow(r reference, s *shape) typed {
	if s.class == fieldPointer {
		t.refuse("a field cannot be copied; use the pointer to it")
	}
	elem := t.shape(s.elem)
	t.mustBeSupported(elem)
	if t.mustBeValid(r); r.to == nil {
		return t.temporary(elem, t.zero(elem))
	}
	return typed{r.to, elem}
}

func (t *translator) mustBeValid(r reference) {
	t.require(r.valid, func(int64) any { return provoked(func() { _ = *(*int)(nil) }) }, t.int(0))
}

// provoked returns the error that Go's own runtime panics with in f.
func provoked(f func()) (err any) {
	defer func() { err = recover() }()
	f()
	return nil
}

func indexError[I int64 | uint64](index, length int64) any {
	return provoked(func() { _ = make([]struct{}, length)[I(index)] })
}

// elements returns an array, a pointer to one, or a slice, as a slice.
func (t *translator) elements(e ast.Expr) (reference, *shape) {
	s := t.shape(t.typeOf(e))
	t.frame.at = e.Pos()
	switch t.mustBeSupported(s); s.class {
	case slice:
		return t.expr(e).(reference), t.shape(s.elem)
	case text:
		t.refuse("a kernel cannot look inside a string; pass a []byte")
	case pointer:
		p := t.follow(t.expr(e).(reference), s)
		return t.whole(p), t.shape(p.elem)
	}
	return t.whole(t.place(e)), t.shape(s.elem)
}

func (t *translator) index(e *ast.IndexExpr) typed {
	r, elem := t.elements(e.X)
	given, failure := t.scalar(e.Index), indexError[int64]
	if given.Type.IsUnsigned() {
		failure = indexError[uint64]
	}
	i := t.Convert(given, ir.Int64)
	t.frame.at = e.Lbrack
	t.bound(i, r.len, failure)
	return t.item(r, elem, i)
}

// item returns an element of a slice, at an index that has been checked.
func (t *translator) item(r reference, elem *shape, i *ir.Value) typed {
	return t.element(r.to, r.count, elem, t.Add(r.start, i))
}

func (t *translator) slice(e *ast.SliceExpr) reference {
	r, _ := t.elements(e.X)
	bound := func(e ast.Expr, otherwise *ir.Value) *ir.Value {
		if e == nil {
			return otherwise
		}
		return t.Convert(t.scalar(e), ir.Int64)
	}
	lo, hi, most := bound(e.Low, t.int(0)), bound(e.High, r.len), bound(e.Max, r.cap)
	t.frame.at = e.Lbrack
	atMost := func(x, limit *ir.Value, cut func(s []struct{}, n int64)) {
		t.bound(x, t.With(ir.Add, limit, 1), func(n, limit int64) any { return provoked(func() { cut(make([]struct{}, limit-1), n) }) })
	}
	if e.Max != nil {
		atMost(most, r.cap, func(s []struct{}, n int64) { _ = s[:0:n] })
	}
	if e.High != nil {
		atMost(hi, most, func(s []struct{}, n int64) { _ = s[:n] })
		if r.limit != most {
			t.bound(hi, t.With(ir.Add, r.limit, 1), func(hi, limit int64) any {
				return fmt.Errorf("slice bounds out of range [:%d] with length %d: %w", hi, limit-1, errExtended)
			})
		}
	}
	if e.Low != nil {
		atMost(lo, hi, func(s []struct{}, n int64) { _ = s[n:] })
	}
	r.start, r.len, r.cap, r.limit = t.Add(r.start, lo), t.Sub(hi, lo), t.Sub(most, lo), t.Sub(r.limit, lo)
	return r
}

var errExtended = errors.New("a kernel cannot extend a slice past the length that it was given; pass the longer one")
