package rtype

import (
	"go/token"
	"go/types"
	"path"
	"reflect"
	"strconv"
	"strings"
)

// An Instance is a generic function, given type arguments.
type Instance struct {
	Start, End token.Pos
	Args       []types.Type
}

// Within says whose body the types that are asked for next come from. The
// names of those that it declares hold its type arguments.
func (tab *Table) Within(instance Instance) { tab.within = instance }

// nameOf returns the name that the compiler would give e's named type.
func (tab *Table) nameOf(e *entry) string {
	t := e.goType.(*types.Named)
	if pos := t.Obj().Pos(); e.Type == nil && tab.within.Start <= pos && pos < tab.within.End {
		e.outerArgs = tab.within.Args
	}
	var outer, own, lists []string
	for _, arg := range e.outerArgs {
		outer = append(outer, qualified(tab.reflect(arg)))
	}
	for arg := range t.TypeArgs().Types() {
		own = append(own, qualified(tab.reflect(arg)))
	}
	for _, list := range [][]string{outer, own} {
		if list != nil {
			lists = append(lists, strings.Join(list, ","))
		}
	}
	if lists == nil {
		return t.Obj().Name()
	}
	return t.Obj().Name() + "[" + strings.Join(lists, ";") + "]"
}

// qualified spells a type argument. Unlike String, it gives whole import paths, and says whose unexported names are.
func qualified(r reflect.Type) string {
	if r.Name() != "" {
		return qualify(r.PkgPath(), r.Name())
	}
	switch r.Kind() {
	case reflect.Map:
		return "map[" + qualified(r.Key()) + "]" + qualified(r.Elem())
	case reflect.Array, reflect.Chan, reflect.Pointer, reflect.Slice:
		at := strings.LastIndex(r.String(), r.Elem().String())
		return r.String()[:at] + qualified(r.Elem()) + r.String()[at+len(r.Elem().String()):]
	case reflect.Func:
		return "func" + qualifiedSignature(r)
	case reflect.Interface:
		var methods []string
		for m := range r.Methods() {
			methods = append(methods, qualify(m.PkgPath, m.Name)+qualifiedSignature(m.Type))
		}
		return braced("interface", methods)
	}
	var fields []string
	for f := range r.Fields() {
		fields = append(fields, qualifiedField(f))
	}
	return braced("struct", fields)
}

func qualify(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}

func qualifiedSignature(r reflect.Type) string {
	var in, out []string
	for t := range r.Ins() {
		in = append(in, qualified(t))
	}
	for t := range r.Outs() {
		out = append(out, qualified(t))
	}
	if r.IsVariadic() {
		in[len(in)-1] = "..." + strings.TrimPrefix(in[len(in)-1], "[]")
	}
	text := "(" + strings.Join(in, ", ") + ")"
	switch len(out) {
	case 0:
		return text
	case 1:
		return text + " " + out[0]
	}
	return text + " (" + strings.Join(out, ", ") + ")"
}

// spellStruct returns the String of an unnamed struct type.
func spellStruct(fields []reflect.StructField) string {
	var texts []string
	for _, f := range fields {
		text := f.Type.String() + quotedTag(f)
		if !f.Anonymous {
			text = f.Name + " " + text
		}
		texts = append(texts, text)
	}
	return braced("struct", texts)
}

// spellInterface returns the String of an unnamed interface type.
func spellInterface(r reflect.Type) string {
	var texts []string
	for m := range r.Methods() {
		_, pkg := path.Split(m.PkgPath)
		texts = append(texts, qualify(pkg, m.Name)+strings.TrimPrefix(m.Type.String(), "func"))
	}
	return braced("interface", texts)
}

func qualifiedField(f reflect.StructField) string {
	name, text := qualify(f.PkgPath, f.Name), qualified(f.Type)+quotedTag(f)
	base := f.Type
	if base.Kind() == reflect.Pointer {
		base = base.Elem()
	}
	switch {
	case !f.Anonymous:
		return name + " " + text
	case base.Name() != f.Name || !f.IsExported() && base.PkgPath() != f.PkgPath:
		return name + " = " + text
	}
	return text
}

func quotedTag(f reflect.StructField) string {
	if f.Tag == "" {
		return ""
	}
	return " " + strconv.Quote(string(f.Tag))
}

func braced(keyword string, parts []string) string {
	if parts == nil {
		return keyword + " {}"
	}
	return keyword + " { " + strings.Join(parts, "; ") + " }"
}
