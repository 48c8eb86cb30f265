package rt

import (
	"reflect"
	"unsafe"
)

// Retag gives the interface values that can be reached from some variables their
// types' current reflect types, so that compiled code sees methods added since.
//
// It cannot look into closures and channels. It keeps out of most compiled types,
// and out of maps while goroutines run, since those may be in use.
func Retag(variables []reflect.Value) {
	r := &retagger{seen: map[visit]bool{}, holds: map[reflect.Type]bool{}, maps: true}
	for _, t := range threads.Range {
		r.maps = r.maps && t.(*thread).task.stopped.Load()
	}
	for _, v := range variables {
		r.walk(v)
	}
}

// openPackages are those whose types Retag looks into.
var openPackages = map[string]bool{"": true, "main": true, "errors": true, "fmt": true, "container/list": true}

type retagger struct {
	seen    map[visit]bool
	holds   map[reflect.Type]bool
	maps    bool
	changes int
}

type visit struct {
	address unsafe.Pointer
	typ     reflect.Type
	length  int
}

// mayHoldInterface saves walking the elements of large numeric data.
func (r *retagger) mayHoldInterface(t reflect.Type) bool {
	holds, known := r.holds[t]
	if known {
		return holds
	}
	r.holds[t] = true // for a type that mentions itself
	switch kind := t.Kind(); {
	case kind == reflect.Interface:
		holds = true
	case !openPackages[t.PkgPath()]:
	case kind == reflect.Struct:
		for field := range t.Fields() {
			holds = holds || r.mayHoldInterface(field.Type)
		}
	case kind == reflect.Map:
		holds = r.maps && (r.mayHoldInterface(t.Key()) || r.mayHoldInterface(t.Elem()))
	case kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Array:
		holds = r.mayHoldInterface(t.Elem())
	}
	r.holds[t] = holds
	return holds
}

func (r *retagger) firstVisit(v reflect.Value, length int) bool {
	key := visit{v.UnsafePointer(), v.Type(), length}
	first := !r.seen[key]
	r.seen[key] = true
	return first && !v.IsNil()
}

// walk takes an addressable value.
func (r *retagger) walk(v reflect.Value) {
	if !r.mayHoldInterface(v.Type()) {
		return
	}
	v = reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem() // an unexported field must be settable
	switch v.Kind() {
	case reflect.Interface:
		r.walkInterface(v)
	case reflect.Pointer:
		if r.firstVisit(v, 0) {
			r.walk(v.Elem())
		}
	case reflect.Struct:
		for i := range v.NumField() {
			r.walk(v.Field(i))
		}
	case reflect.Slice, reflect.Array:
		if v.Kind() == reflect.Array || r.firstVisit(v, v.Len()) {
			for i := range v.Len() {
				r.walk(v.Index(i))
			}
		}
	case reflect.Map:
		if r.firstVisit(v, 0) {
			r.walkMap(v)
		}
	}
}

// walkCopy returns what walking v makes of it, and whether anything changed.
func (r *retagger) walkCopy(v reflect.Value) (reflect.Value, bool) {
	before, c := r.changes, reflect.New(v.Type()).Elem()
	c.Set(v)
	r.walk(c)
	return c, r.changes != before
}

func (r *retagger) walkInterface(v reflect.Value) {
	if v.IsNil() {
		return
	}
	now := reflect.ValueOf(renewed(v.Interface()))
	value, changed := r.walkCopy(now)
	if (changed || now.Type() != v.Elem().Type()) && now.Type().Implements(v.Type()) {
		v.Set(value)
		r.changes++
	}
}

func (r *retagger) walkMap(m reflect.Value) {
	for _, key := range m.MapKeys() {
		value := m.MapIndex(key)
		if !value.IsValid() { // the key holds a NaN
			continue
		}
		newKey, keyChanged := r.walkCopy(key)
		if newValue, valueChanged := r.walkCopy(value); keyChanged || valueChanged {
			m.SetMapIndex(key, reflect.Value{})
			m.SetMapIndex(newKey, newValue)
		}
	}
}
