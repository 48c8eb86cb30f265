package storage

import (
	"runtime"
	"sync"

	"github.com/kiln-nb/kiln/internal/fields/storage/pages"
)

// A registry is the heaps that Go's collector cannot see the size of.
type registry struct {
	sync.Mutex
	tops map[*heap]int // as they were at the last collection
}

var reservations = &registry{tops: map[*heap]int{}}

func (r *registry) add(h *heap) {
	r.Lock()
	defer r.Unlock()
	r.tops[h] = 0
}

func (r *registry) release(h *heap) {
	r.Lock()
	defer r.Unlock()
	delete(r.tops, h)
	if h.exposed.Load() {
		pages.Zero(h.data) // the addresses stay, so that a pointer which outlives the field harms nothing
	} else {
		pages.Release(h.data)
	}
}

func (r *registry) collectIfGrown() {
	r.Lock()
	defer r.Unlock()
	grown := 0
	for h, top := range r.tops {
		if top == 0 {
			grown += 256 << 10 // addresses run out too
		}
		grown += h.lastTop() - top
	}
	if grown > 32<<20 {
		for h := range r.tops {
			r.tops[h] = h.lastTop()
		}
		runtime.GC()
	}
}
