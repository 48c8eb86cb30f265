// Package events reports what devices compile, copy and launch to whoever is watching.
package events

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kiln-nb/kiln/internal/origin"
)

// A Program is a compiled kernel. It never changes, and its address is its identity.
type Program struct {
	Name     string
	Device   string
	Source   string
	Language string // of Source: "c", "cuda", "llvm", "wgsl", or "ir" for the kernel IR's own text
}

// A Kind is what happened.
type Kind uint8

// The kinds of event.
const (
	Compile Kind = iota // built, or loaded from the disk cache; precedes its first Launch
	Launch
	Copy    // has a Route in place of a Program
	Untimed // Count launches that have no event of their own; its Duration is an estimate of their sum
)

// A Route is where a copy went. Each end is a device's name, or empty for Go's own memory.
type Route struct{ From, To string }

// An Event is something that has finished.
type Event struct {
	Kind     Kind
	Queued   bool // the launch began only when its device had done the earlier ones
	Count    int32
	Program  *Program
	Route    *Route
	Origin   origin.Pos    // the user's line; one program may serve several
	Start    time.Time     // when it was asked for
	Duration time.Duration // by the device's own clock, if it has one
	Bytes    int64         // read and written by one launch, or copied
	Flops    int64         // arithmetic in one launch, counting a multiply-add as two
}

// kinds is a set, with a bit for each Kind.
type kinds uint8

func (s kinds) has(k Kind) bool { return s>>k&1 != 0 }

type watcher struct {
	notify func(Event)
	wants  kinds
}

// An audience is replaced, never modified.
type audience struct {
	watchers  []*watcher
	any, each kinds // what one of them wants, and what all do
}

var (
	changing sync.Mutex               // also guards the meters
	current  atomic.Pointer[audience] // nil when nobody watches
)

// Watch calls notify for each Compile and Launch until stop is called. It runs on whichever goroutine learns
// that a launch has ended, up to a million times a second and under devices' locks, so it must do little.
func Watch(notify func(Event)) (stop func()) { return join(&watcher{notify, 1<<Compile | 1<<Launch}) }

// Trace is Watch that also gives each Copy.
func Trace(notify func(Event)) (stop func()) {
	return join(&watcher{notify, 1<<Compile | 1<<Launch | 1<<Copy})
}

// Tally is Watch for whoever needs only sums, and must not slow the work: brief launches may come as
// Untimed. All have come when stop returns. notify must call nothing of this package.
func Tally(notify func(Event)) (stop func()) {
	return join(&watcher{notify, 1<<Compile | 1<<Launch | 1<<Untimed})
}

func join(w *watcher) (stop func()) {
	change(func(all []*watcher) []*watcher { return append(all, w) })
	return func() {
		change(func(all []*watcher) []*watcher {
			return slices.DeleteFunc(all, func(other *watcher) bool { return other == w })
		})
	}
}

func change(edit func([]*watcher) []*watcher) {
	changing.Lock()
	defer changing.Unlock()
	dropMeters()
	var all []*watcher
	if now := current.Load(); now != nil {
		all = slices.Clone(now.watchers)
	}
	if all = edit(all); len(all) == 0 {
		current.Store(nil)
		return
	}
	next := &audience{watchers: all, each: all[0].wants}
	for _, w := range all {
		next.any, next.each = next.any|w.wants, next.each&w.wants
	}
	current.Store(next)
}

// Watched reports whether anyone is watching, so that launches need not be timed otherwise.
func Watched() bool { return current.Load() != nil }

// Traced reports whether anyone wants to hear of copies.
func Traced() bool {
	now := current.Load()
	return now != nil && now.any.has(Copy)
}

// Publish hands e to every watcher that wants its kind.
func Publish(e Event) {
	if now := current.Load(); now != nil {
		for _, w := range now.watchers {
			if w.wants.has(e.Kind) {
				w.notify(e)
			}
		}
	}
}
