package storage

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/fields/storage/pages"
	"github.com/kiln-nb/kiln/internal/host"
	"github.com/kiln-nb/kiln/internal/origin"
)

// A Memory is the bytes of one tree, or some of Go's own.
type Memory struct {
	now atomic.Pointer[backing]
	// mutex is held to replace the backing. In a sparse tree it is held to deactivate or
	// free, and held for reading by every other access from Go.
	mutex sync.RWMutex
	spare []byte // to copy into, when a shared backing is written
	// Go has pointers between these offsets, unless the second is zero, so the bytes must not move.
	pinnedFrom, pinnedTo atomic.Int64
	pinning              sync.Mutex
	pinnedAt             origin.Pos // of the first Ptr

	// mirror is nil unless a device that is apart from the host has a copy. The backing is then not shared.
	mirror atomic.Pointer[mirror]
	// atHome is held for reading by whatever uses the host's bytes without mutex, apart from At and Set
	// where there is no mirror. Such a device's launch holds both locks.
	atHome sync.RWMutex
	blank  int // see Blank

	start  int // the offset of the root's cell
	isTree bool
	*heap  // nil unless the tree is sparse
}

// A backing is where a Memory's bytes are. A pointer to its Buffer keeps them alive.
type backing struct {
	host.Buffer
	shared bool // a tensor has these bytes too, so they must not change
	owner  any  // what keeps them alive, if Go's collector does not
}

// Wrap returns Go's own memory, without copying it.
func Wrap(bytes []byte) *Memory {
	m := new(Memory)
	m.now.Store(&backing{Buffer: host.Buffer{Bytes: bytes}})
	return m
}

func shortage(what string, bytes, inUse, limit int) error {
	const gb = 1e9
	size := fmt.Sprintf("%.3g GB", float64(bytes)/gb)
	if bytes >= tooLarge {
		size = "more than any machine has"
	}
	return fmt.Errorf("out of memory: %s would take %s, and %.3g of %.3g GB is in use", what, size, float64(inUse)/gb, float64(limit)/gb)
}

// CheckRoom returns an error if that many more bytes on Go's heap would get the process killed.
func CheckRoom(what string, bytes int) error {
	if bytes < 16<<20 {
		return nil
	}
	// Left to itself, the collector lets several earlier runs of a cell keep their fields.
	if u := host.Measure(); bytes <= u.Limit() && (bytes >= 64<<20 || u.Heap+bytes > u.Limit()/4) {
		runtime.GC()
	}
	if s, ok := errors.AsType[*device.Shortage](host.MakeRoom(bytes)); ok {
		return shortage(what, bytes, s.InUse, s.Limit)
	}
	return nil
}

func allocate(what string, bytes int) ([]byte, error) {
	if err := CheckRoom(what, bytes); err != nil {
		return nil, err
	}
	data := host.Aligned(bytes)
	if bytes >= 4<<20 {
		pages.PreferHuge(data)
	}
	return data, nil
}

func newDense(bytes int) (*Memory, error) {
	data, err := allocate("the field", bytes)
	if err != nil {
		return nil, fmt.Errorf("%w; a Pointer node would store only the blocks that are written", err)
	}
	return Wrap(data), nil
}

// readable returns all of the bytes, which must not be changed.
func (m *Memory) readable() []byte { return m.now.Load().Bytes }

// own returns a backing that may be written.
func (m *Memory) own() (*backing, error) {
	if b := m.now.Load(); !b.shared {
		return b, nil
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.unshare()
}

// unshare is own for whoever holds the mutex.
func (m *Memory) unshare() (*backing, error) {
	if b := m.now.Load(); b.shared {
		data := m.spare
		if data == nil {
			var err error
			if data, err = allocate("a copy of the field, apart from its tensor,", len(b.Bytes)); err != nil {
				return nil, err
			}
		}
		copy(data, b.Bytes)
		runtime.KeepAlive(b)
		m.spare = nil
		m.now.Store(&backing{Buffer: host.Buffer{Bytes: data}})
	}
	return m.now.Load(), nil
}

func (m *Memory) writable() []byte {
	b, err := m.own()
	must(err)
	return b.Bytes
}

// Reserved returns how many bytes m can come to hold.
func (m *Memory) Reserved() int { return len(m.readable()) }

// Lend returns the memory as a buffer for one launch on the host. Each call with writes set must be
// followed by one of Settle: until then a sparse tree frees no block.
func (m *Memory) Lend(writes bool) (device.Buffer, error) {
	if !writes {
		if m.IsMirrored() {
			if err := m.stay(reading); err != nil {
				return nil, err
			}
			m.leave(reading)
		}
		return &m.now.Load().Buffer, nil
	}
	if m.IsMirrored() {
		m.dropIfIdle()
	}
	if err := m.stay(changing); err != nil {
		return nil, err
	}
	b, err := m.own()
	if err != nil {
		m.leave(changing)
		return nil, err
	}
	if m.heap != nil {
		m.beginLease()
		m.mutex.Lock()
		defer m.mutex.Unlock()
		m.writers++
	}
	return &b.Buffer, nil
}

// Settle ends a launch that may have written, and frees the blocks that it deactivated.
func (m *Memory) Settle() {
	defer m.leave(changing)
	if m.heap == nil {
		return
	}
	m.endLease()
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.paged != nil {
		m.paged.forgetSurveys()
	}
	if m.writers--; m.int(dirtyAt) != 0 {
		m.collect()
	}
}

// IsTree reports whether m holds fields, rather than Go's own memory.
func (m *Memory) IsTree() bool { return m.isTree }

// IsDenseTree reports whether m holds fields, and all of it is in use.
func (m *Memory) IsDenseTree() bool { return m.isTree && m.heap == nil }
