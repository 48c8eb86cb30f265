package assist

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/interp/internal/check"
	"github.com/kiln-nb/kiln/interp/internal/typewalk"
)

// builtinSignatures are not Go, as these functions have no type.
var builtinSignatures = map[string]string{
	"append": "(s []T, values ...T) []T", "cap": "(v) int", "clear": "(mapOrSlice)", "close": "(c chan<- T)",
	"complex": "(re, im F) C", "copy": "(dst, src []T) int", "delete": "(m map[K]V, key K)", "imag": "(c C) F",
	"len": "(v) int", "make": "(T, size ...int) T", "max": "(x T, y ...T) T", "min": "(x T, y ...T) T",
	"new": "(typeOrValue) *T", "panic": "(v any)", "print": "(values ...any)", "println": "(values ...any)",
	"real": "(c C) F", "recover": "() any",
}

func spell(t types.Type) string {
	if t == nil || t == types.Typ[types.Invalid] {
		return ""
	}
	return types.TypeString(t, check.Qualify)
}

// describe returns obj's declaration, its doc comment, and what can be selected from it.
func (a *Assistant) describe(obj types.Object, spot *check.Spot) string {
	parts := []string{declaration(obj), a.comment(obj, spot.Cell())}
	switch obj := obj.(type) {
	case *types.TypeName:
		var lines []string
		for _, member := range spot.Members(obj.Type()) {
			if _, isMethod := member.(*types.Func); isMethod {
				lines = append(lines, "\t"+member.Name()+strings.TrimPrefix(spell(member.Type()), "func"))
			}
		}
		if lines != nil {
			parts = append(parts, "Methods:\n"+strings.Join(lines, "\n"))
		}
	case *types.Var:
		if t := typewalk.Named(obj.Type()); t != nil && t.Obj().Pkg() != nil && parts[1] == "" {
			parts[1] = a.comment(t.Obj(), spot.Cell())
		}
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

func declaration(obj types.Object) string {
	switch obj := obj.(type) {
	case *types.PkgName:
		return fmt.Sprintf("package %s // import %q", obj.Imported().Name(), obj.Imported().Path())
	case *types.Builtin:
		return "func " + obj.Name() + builtinSignatures[obj.Name()]
	case *types.Const:
		return fmt.Sprintf("%s = %s", types.ObjectString(obj, check.Qualify), obj.Val())
	case *types.TypeName:
		if st, ok := obj.Type().Underlying().(*types.Struct); ok && !obj.IsAlias() {
			return "type " + spell(obj.Type()) + " struct {" + fieldLines(st) + "}"
		}
	}
	return types.ObjectString(obj, check.Qualify)
}

func fieldLines(st *types.Struct) string {
	var lines strings.Builder
	for field := range st.Fields() {
		switch {
		case !field.Exported() && !check.FromCell(field):
		case field.Embedded():
			fmt.Fprintf(&lines, "\t%s\n", spell(field.Type()))
		default:
			fmt.Fprintf(&lines, "\t%s %s\n", field.Name(), spell(field.Type()))
		}
	}
	if lines.Len() > 0 {
		return "\n" + lines.String()
	} else if st.NumFields() > 0 {
		return " /* unexported fields */ "
	}
	return ""
}
