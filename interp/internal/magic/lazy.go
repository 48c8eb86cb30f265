package magic

import (
	"go/ast"
	"go/token"
	"reflect"
	"strings"

	"github.com/kiln-nb/kiln/devices"
	"github.com/kiln-nb/kiln/interp/internal/source"
)

// timeGo runs Go on the stopwatches. Each call of once also does the work that its last
// statement has put off. Earlier values stay lazy, or else their kernels would not fuse.
func (r *run) timeGo(p Part, show bool, drive func(once func())) error {
	text, assigned := p.Source(), lastAssigned(p.Text)
	if assigned != nil {
		text += "\n[...]any{&" + strings.Join(assigned, ", &") + "}"
	}
	return r.runGo(text, show && assigned == nil, func(run func() []reflect.Value) {
		once := func() {
			for _, v := range run() {
				if assigned == nil {
					realize(v)
				}
				for i := range assigned {
					realize(v.Index(i).Elem().Elem())
				}
			}
			devices.Sync()
		}
		r.timed(func() { drive(once) })
	})
}

// lastAssigned returns the variables that the last statement sets.
func lastAssigned(text string) (names []string) {
	syntax, err := source.NewCell(0, text).Parse(token.NewFileSet())
	if err != nil || len(syntax.Body.List) == 0 {
		return nil
	}
	add := func(e ast.Expr) {
		if id, ok := e.(*ast.Ident); ok && id.Name != "_" {
			names = append(names, id.Name)
		}
	}
	switch last := syntax.Body.List[len(syntax.Body.List)-1].(type) {
	case *ast.AssignStmt:
		for _, left := range last.Lhs {
			add(left)
		}
	case *ast.DeclStmt:
		// Beside declarations, one more statement could change the order in which variables are set.
		for _, spec := range last.Decl.(*ast.GenDecl).Specs {
			if spec, ok := spec.(*ast.ValueSpec); ok && syntax.Decls == nil {
				for _, id := range spec.Names {
					add(id)
				}
			}
		}
	}
	return names
}

func realize(v reflect.Value) {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return
	}
	if method := v.MethodByName("Realize"); method.IsValid() && method.Type().NumIn() == 0 {
		method.Call(nil)
	} else if v.Kind() == reflect.Slice || v.Kind() == reflect.Array { // as gradients are returned
		if _, lazy := v.Type().Elem().MethodByName("Realize"); lazy {
			for i := range v.Len() {
				realize(v.Index(i))
			}
		}
	}
}
