// Package pretty prints Go values as fmt's %+v does, except that it follows
// pointers, survives cycles and leaves out the bulk of a large value.
package pretty

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/viz/internal/style"
)

const (
	maxBytes    = 32 << 10
	maxElements = 100 // of one slice or map
	lastShown   = 3   // of a longer slice
	maxDepth    = 20
)

// Sprint formats v in a bounded space. Only a map's keys and v's own methods can make it take long.
func Sprint(v any) string {
	var p printer
	p.value(reflect.ValueOf(v))
	if p.full() {
		return style.Clip(p.String(), maxBytes) + " (cut short; fmt.Println prints it all)"
	}
	return p.String()
}

type printer struct {
	strings.Builder
	path []reflect.Value // the values being printed, outermost first
}

func (p *printer) full() bool { return p.Len() > maxBytes }

func (p *printer) value(v reflect.Value) {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	switch {
	case !v.IsValid():
		p.WriteString("<nil>")
		return
	case printsItself(v):
		fmt.Fprint(p, v.Interface())
		return
	case len(p.path) > maxDepth:
		p.WriteString("…")
		return
	case p.within(v):
		p.WriteString("<cycle>")
		return
	}
	p.path = append(p.path, v)
	switch v.Kind() {
	case reflect.Slice, reflect.Array:
		p.list(v)
	case reflect.Map:
		p.entries(v)
	case reflect.Struct:
		p.fields(v)
	case reflect.Pointer:
		p.pointer(v)
	case reflect.String:
		p.WriteString(style.Clip(v.String(), maxBytes))
	case reflect.Func, reflect.Chan:
		if v.IsNil() {
			p.WriteString("<nil>")
		} else {
			p.WriteString(v.Type().String())
		}
	default:
		fmt.Fprint(p, v)
	}
	p.path = p.path[:len(p.path)-1]
}

func printsItself(v reflect.Value) bool {
	if !v.CanInterface() || v.Type().NumMethod() == 0 {
		return false
	}
	switch v.Interface().(type) {
	case fmt.Formatter, fmt.Stringer, error:
		return true
	}
	return false
}

// within reports whether v refers to something that is already being printed.
func (p *printer) within(v reflect.Value) bool {
	kind := v.Kind()
	if kind != reflect.Pointer && kind != reflect.Map && kind != reflect.Slice {
		return false
	}
	return slices.ContainsFunc(p.path, func(outer reflect.Value) bool {
		return outer.Type() == v.Type() && outer.Pointer() == v.Pointer() && (kind != reflect.Slice || outer.Len() == v.Len())
	})
}

func (p *printer) pointer(v reflect.Value) {
	switch {
	case v.IsNil():
		p.WriteString("<nil>")
	case !v.CanInterface() && v.Type().NumMethod() > 0:
		// Its String method is out of reach here, and its insides are not for reading.
		fmt.Fprintf(p, "(%s)(%#x)", v.Type(), v.Pointer())
	default:
		p.WriteByte('&')
		p.value(v.Elem())
	}
}

// join prints n items, with spaces between them, until the printer is full.
func (p *printer) join(n int, item func(i int)) {
	for i := 0; i < n && !p.full(); i++ {
		if i > 0 {
			p.WriteByte(' ')
		}
		item(i)
	}
}

func (p *printer) list(v reflect.Value) {
	p.WriteByte('[')
	if n := v.Len(); n <= maxElements {
		p.join(n, func(i int) { p.value(v.Index(i)) })
	} else {
		p.join(maxElements-lastShown, func(i int) { p.value(v.Index(i)) })
		fmt.Fprintf(p, " …(%s more)… ", style.Count(n-maxElements))
		p.join(lastShown, func(i int) { p.value(v.Index(n - lastShown + i)) })
	}
	p.WriteByte(']')
}

func (p *printer) fields(v reflect.Value) {
	p.WriteByte('{')
	p.join(v.NumField(), func(i int) {
		p.WriteString(v.Type().Field(i).Name + ":")
		p.value(v.Field(i))
	})
	p.WriteByte('}')
}

func (p *printer) entries(v reflect.Value) {
	entries := firstEntries(v, maxElements)
	p.WriteString("map[")
	p.join(len(entries), func(i int) {
		p.value(entries[i].key)
		p.WriteByte(':')
		p.value(entries[i].value)
	})
	if more := v.Len() - maxElements; more > 0 {
		fmt.Fprintf(p, " …(%s more)", style.Count(more))
	}
	p.WriteByte(']')
}
