package rt

import (
	"fmt"
	"io"
	"reflect"
)

// CheckPrintable comes before a call of fmt or log. It fails the cell on a map or slice
// that holds itself, on which fmt would overflow the stack. The format may be absent.
func CheckPrintable(format, args Operand) Op {
	return func(fr *Frame) {
		values := *ref[[]any](args, fr)
		for i, v := range values {
			if !holdsItself(v) {
				continue
			}
			printed := formatProbe(!format.present())
			if !printed { // %T and %p do not look inside
				probes := make([]any, len(values))
				probes[i] = &printed
				fmt.Fprintf(io.Discard, *ref[string](format, fr), probes...)
			}
			if printed {
				panic(&Panic{Kind: FatalError, Value: fmt.Sprintf("stack overflow: cannot print a %T that holds itself", v)})
			}
		}
	}
}

// A formatProbe notes that it was formatted.
type formatProbe bool

func (p *formatProbe) Format(fmt.State, rune) { *p = true }

// holdsItself goes where fmt would, which follows only an outermost pointer.
func holdsItself(value any) bool {
	v := reflect.ValueOf(value)
	if v.Kind() == reflect.Pointer && !printsItself(v) {
		v = v.Elem()
	}
	return new(cycleSearch).finds(v, 0)
}

var printers = []reflect.Type{reflect.TypeFor[fmt.Stringer](), reflect.TypeFor[error](), reflect.TypeFor[fmt.Formatter]()}

func printsItself(v reflect.Value) bool {
	if t := v.Type(); v.CanInterface() && t.NumMethod() > 0 {
		return t.Implements(printers[0]) || t.Implements(printers[1]) || t.Implements(printers[2])
	}
	return false
}

// A cycleSearch holds the maps and slices that lead to a value, apart from the first few.
type cycleSearch struct{ path map[visit]bool }

func (s *cycleSearch) finds(v reflect.Value, depth int) bool {
	const unrecorded = 16
	kind := v.Kind()
	if kind == reflect.Interface {
		return s.finds(v.Elem(), depth)
	}
	if !isContainer(kind) || kind != reflect.Struct && !isContainer(v.Type().Elem().Kind()) || printsItself(v) {
		return false
	}
	if depth++; depth > unrecorded && (kind == reflect.Map || kind == reflect.Slice) {
		key := visit{v.UnsafePointer(), v.Type(), v.Len()}
		if s.path[key] {
			return true
		}
		if s.path == nil {
			s.path = map[visit]bool{}
		}
		s.path[key] = true
		defer delete(s.path, key)
	}
	found := false
	switch kind {
	case reflect.Struct:
		for i := 0; i < v.NumField() && !found; i++ {
			found = s.finds(v.Field(i), depth)
		}
	case reflect.Map:
		for it := v.MapRange(); !found && it.Next(); {
			found = s.finds(it.Value(), depth)
		}
	default:
		for i := 0; i < v.Len() && !found; i++ {
			found = s.finds(v.Index(i), depth)
		}
	}
	return found
}

func isContainer(k reflect.Kind) bool {
	return k == reflect.Struct || k == reflect.Array || k == reflect.Slice || k == reflect.Map || k == reflect.Interface
}
