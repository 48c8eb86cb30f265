// Package rtype gives each type that the checker knows a real reflect type, so
// that compiled code can print, encode and call the types that cells declare.
package rtype

import (
	"fmt"
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/kiln-nb/kiln/interp/internal/lib"
	"github.com/kiln-nb/kiln/interp/internal/rt"
)

// A Table holds a session's types. Its changes are provisional until Commit or Rollback.
// Its methods panic with an error on a type that cannot be made.
type Table struct {
	lib       *lib.Library
	entries   typeutil.Map
	instances map[*types.TypeName][]*entry // of each declared type; one, unless it is generic
	standIns  map[*types.Named]reflect.Type
	building  *entry   // whose parts are being looked up
	pending   []*entry // those that wait for their methods
	within    Instance
	undo      []func()
}

type entry struct {
	*rt.Type
	goType types.Type
	users  map[*entry]bool // those whose reflect types mention this one
	stale  bool

	outerArgs []types.Type // of the generic function that declares it
}

// NewTable returns an empty table.
func NewTable(library *lib.Library) *Table {
	return &Table{lib: library, instances: map[*types.TypeName][]*entry{}, standIns: map[*types.Named]reflect.Type{}}
}

// Of returns the run-time type for t. Its methods are missing until InstallMethods.
func (tab *Table) Of(t types.Type) *rt.Type {
	t = types.Default(types.Unalias(t))
	e, _ := tab.entries.At(t).(*entry)
	if e == nil {
		e = &entry{goType: t, users: map[*entry]bool{}, stale: true}
		tab.entries.Set(t, e)
		tab.undo = append(tab.undo, func() { tab.entries.Delete(t) })
		if named, ok := t.(*types.Named); ok {
			obj, earlier := named.Obj(), tab.instances[named.Obj()]
			tab.instances[obj] = append(slices.Clip(earlier), e)
			tab.undo = append(tab.undo, func() { tab.instances[obj] = earlier })
		}
	}
	if user := tab.building; user != nil && !e.users[user] {
		e.users[user] = true
		tab.undo = append(tab.undo, func() { delete(e.users, user) })
	}
	if e.stale {
		tab.onBehalfOf(e, func() { tab.build(e) })
	}
	return e.Type
}

func (tab *Table) reflect(t types.Type) reflect.Type { return tab.Of(t).Reflect() }

func (tab *Table) onBehalfOf(e *entry, f func()) {
	outer := tab.building
	tab.building = e
	defer func() { tab.building = outer }()
	f()
}

// set gives e its reflect type, unless a cycle through e has just done so.
func (tab *Table) set(e *entry, r reflect.Type) bool {
	if !e.stale {
		return false
	}
	e.stale = false
	if e.Type == nil {
		e.Type = rt.NewType(r)
		return true
	}
	earlier := e.Reflect()
	e.Renew(r)
	tab.undo = append(tab.undo, func() { e.Renew(earlier) })
	return true
}

// Renew makes new reflect types for the declared types whose method sets have
// changed, and for all types that are made from them.
func (tab *Table) Renew(changed []*types.TypeName) {
	var stale []*entry
	var mark func(*entry)
	mark = func(e *entry) {
		if !e.stale {
			e.stale, stale = true, append(stale, e)
			tab.undo = append(tab.undo, func() { e.stale = false })
			for user := range e.users {
				mark(user)
			}
		}
	}
	for _, obj := range changed {
		for _, e := range tab.instances[obj] {
			mark(e)
		}
	}
	for _, e := range stale {
		tab.Of(e.goType)
	}
}

// FieldOffset returns the offset of field i in the struct type t.
func (tab *Table) FieldOffset(t types.Type, i int) uintptr {
	name, r := t.Underlying().(*types.Struct).Field(i).Name(), tab.reflect(t)
	if i < r.NumField() && r.Field(i).Name == name {
		return r.Field(i).Offset
	}
	for field := range r.Fields() { // a compiled struct has fields that the checker does not see
		if field.Name == name {
			return field.Offset
		}
	}
	panic(fmt.Errorf("%v has no field %s on this platform", r, name))
}

// CheckConversion refuses a conversion between compiled structs, or pointers to them, that only
// looks valid because the checker does not see their unexported fields.
func (tab *Table) CheckConversion(from, to types.Type) {
	a, b := tab.compiledStruct(from), tab.compiledStruct(to)
	if a != nil && b != nil && !a.ConvertibleTo(b) {
		panic(fmt.Errorf("cannot convert %v to %v", tab.reflect(from), tab.reflect(to)))
	}
}

// compiledStruct returns the compiled type whose fields t, or what t points to, has. It is nil if there is none.
func (tab *Table) compiledStruct(t types.Type) reflect.Type {
	if p, ok := t.Underlying().(*types.Pointer); ok {
		t = p.Elem()
	}
	if st, ok := t.Underlying().(*types.Struct); ok {
		if owner := tab.lib.StructOwner(st); owner != nil {
			return tab.compiled(owner)
		}
	}
	return nil
}

// Commit keeps the changes made so far.
func (tab *Table) Commit() { tab.undo = nil }

// Rollback forgets the changes since the last Commit.
func (tab *Table) Rollback() {
	for _, undo := range slices.Backward(tab.undo) {
		undo()
	}
	tab.undo, tab.pending = nil, nil
}
