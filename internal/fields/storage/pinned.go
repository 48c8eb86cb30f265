package storage

import (
	"slices"
	"sync"
	"weak"

	"github.com/kiln-nb/kiln/internal/origin"
)

// pinned has the memories that Go has had pointers into.
var pinned struct {
	sync.Mutex
	memories []weak.Pointer[Memory]
}

// Pinned returns the memories that Go may have pointers into.
func Pinned() (all []*Memory) {
	pinned.Lock()
	defer pinned.Unlock()
	for _, p := range pinned.memories {
		if m := p.Value(); m != nil {
			all = append(all, m)
		}
	}
	return all
}

func (m *Memory) notePinned() {
	pinned.Lock()
	defer pinned.Unlock()
	if len(pinned.memories) == cap(pinned.memories) {
		alive := slices.DeleteFunc(pinned.memories, func(p weak.Pointer[Memory]) bool { return p.Value() == nil })
		pinned.memories = slices.Grow(alive, len(alive))
	}
	m.pinnedAt, pinned.memories = origin.Current(), append(pinned.memories, weak.Make(m))
}

// PinnedAt returns where Go got its first pointer into one of the Pinned memories.
func (m *Memory) PinnedAt() origin.Pos { return m.pinnedAt }

// PinnedBytes returns the host's bytes from the lowest cell that Go has had a pointer to up to the highest, and their offset.
func (m *Memory) PinnedBytes() (live []byte, offset int, err error) {
	if _, err := m.Lend(false); err != nil {
		return nil, 0, err
	}
	m.pinning.Lock()
	defer m.pinning.Unlock()
	all, from := m.readable(), int(m.pinnedFrom.Load())
	return all[from:min(len(all), int(m.pinnedTo.Load()))], from, nil
}

func (m *Memory) isPinned() bool { return m.pinnedTo.Load() != 0 }

// pin records that Go has a pointer to some bytes.
func (m *Memory) pin(at, size int) {
	for from, to := int64(at), int64(at+size); m.pinnedTo.Load() < to || m.pinnedFrom.Load() > from; {
		m.pinning.Lock()
		if m.isPinned() {
			from, to = min(from, m.pinnedFrom.Load()), max(to, m.pinnedTo.Load())
		} else {
			m.notePinned()
		}
		m.pinnedFrom.Store(from)
		m.pinnedTo.Store(to)
		m.pinning.Unlock()
	}
}
