package storage

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/interrupt"
)

// This file lends memory to devices that are apart from the host.

// A Loan is a memory that a launch takes.
type Loan struct {
	*Memory
	Writes bool
}

// LendApart has launch run with each memory's mirror on d, which is up to date. Meanwhile Go waits
// to use those memories. What the launch writes, even if it fails, is fetched when the host needs it.
func LendApart(d *device.Device, loans []Loan, stop interrupt.Watch, launch func([]device.Buffer) error) error {
	var distinct []*Memory // two loops may have the same survey
	for _, l := range loans {
		if !slices.Contains(distinct, l.Memory) {
			distinct = append(distinct, l.Memory)
		}
	}
	if err := seize(distinct, stop); err != nil {
		return err
	}
	defer letGo(distinct)
	buffers := make([]device.Buffer, len(loans))
	for i, l := range loans {
		r, err := l.mirrorOn(d)
		if err == nil {
			err = r.upload(l.Writes)
		}
		if err != nil {
			return err
		}
		buffers[i] = r.block.Buffer
	}
	err := launch(buffers)
	for _, l := range loans {
		if l.Writes {
			err = cmp.Or(err, l.noteLaunch())
		}
	}
	return err
}

// seize takes all of the memories from the host, or none. It never waits while it has some, so
// the host may take them in any order, and more than once.
func seize(memories []*Memory, stop interrupt.Watch) error {
	for tries := 0; ; tries++ {
		taken := 0
		for taken < len(memories) && memories[taken].trySeize() {
			taken++
		}
		if taken == len(memories) {
			return nil
		}
		if letGo(memories[:taken]); stop.Raised() {
			return interrupt.Err
		} else if tries < 1000 {
			runtime.Gosched()
		} else {
			time.Sleep(100 * time.Microsecond)
		}
	}
}

func (m *Memory) trySeize() bool {
	if !m.atHome.TryLock() {
		return false
	}
	if !m.mutex.TryLock() {
		m.atHome.Unlock()
		return false
	}
	return true
}

func (m *Memory) letGo() {
	m.mutex.Unlock()
	m.atHome.Unlock()
}

func letGo(memories []*Memory) {
	for _, m := range memories {
		m.letGo()
	}
}

// extent returns how many bytes are in use. The rest of a sparse tree is zero on both sides.
func (m *Memory) extent() int {
	if m.heap != nil {
		return m.top()
	}
	return m.Reserved()
}

// largestMirror leaves room for the pool to round a size up.
func largestMirror(d *device.Device) int {
	return min(cmp.Or(d.Caps.LargestBuffer, d.Caps.Memory), d.Caps.Memory) / 9 * 8 / pageBytes * pageBytes
}

// leastGrowth is how much one launch on d can add to any sparse tree.
func leastGrowth(d *device.Device) int {
	return min(max(d.Caps.Memory/64, 32<<20), largestMirror(d)/4)
}

// FullOn returns the error of a sparse tree whose mirror on d has no room for another block.
func FullOn(d *device.Device) error {
	return fmt.Errorf("out of memory: on %s one loop can add %d MiB of blocks to a sparse field, or as much as it has already; "+
		"activate the cells in several loops, or use the CPU device", d.Name, leastGrowth(d)>>20)
}

// room returns the least and the best size for a mirror on d. A sparse tree cannot move during
// a launch, so its mirror has room to grow, and is made larger between launches.
func (m *Memory) room(d *device.Device) (least, best int) {
	all := m.Reserved()
	if m.heap == nil {
		return all, all
	}
	top := m.top()
	spare := max(top, leastGrowth(d))
	least = min(all, roundUp(top+spare, pageBytes))
	return least, max(least, min(all, roundUp(least+max(top, spare/4), pageBytes), largestMirror(d)))
}

// Fits reports whether a launch on d can take m.
func (m *Memory) Fits(d *device.Device) bool {
	m.atHome.RLock()
	defer m.atHome.RUnlock()
	least, _ := m.room(d)
	return least <= largestMirror(d)
}

// IsMirrored reports whether a device that is apart from the host has a copy of m.
func (m *Memory) IsMirrored() bool { return m.mirror.Load() != nil }

// mirrorOn makes a mirror if there is no fit one. The memory has been seized.
func (m *Memory) mirrorOn(d *device.Device) (*mirror, error) {
	least, best := m.room(d)
	if r := m.mirror.Load(); r != nil && r.device == d && len(r.bytes) >= least {
		return r, nil
	}
	if err := m.comeHome(); err != nil {
		return nil, err
	}
	b, err := m.unshare()
	if err != nil {
		return nil, err
	}
	block, err := keptBlock(d, best)
	if err != nil {
		return nil, err
	}
	r := newMirror(d, block, b.Bytes[:best])
	r.outdate(0, m.extent()-m.blank, onHost)
	if m.heap != nil {
		if err := fillOnDevice(d, block, best, []uint32{0}); err != nil {
			return nil, err
		}
		m.paged = r
		m.word(mirrorLimitAt).Store(int32(min(best/unit, m.end)))
	}
	m.mirror.Store(r)
	return r, nil
}

// noteLaunch records that a launch on the device may have written anywhere.
func (m *Memory) noteLaunch() error {
	r := m.mirror.Load()
	r.outdate(0, m.extent(), onDevice)
	if m.heap == nil {
		return nil
	}
	if err := r.prepare(0, poolsAt, reading); err != nil {
		return err
	}
	r.outdate(pageBytes, m.top(), onDevice)
	if m.int(grownAt) != 0 {
		m.word(grownAt).Store(0) // which forgets the surveys
	}
	if m.int(dirtyAt) != 0 {
		m.collect()
	}
	return nil
}

// comeHome fetches what only the device has, and drops the mirror.
func (m *Memory) comeHome() error {
	r := m.mirror.Load()
	if r == nil {
		return nil
	}
	err := r.prepare(0, m.Reserved(), reading)
	if err == nil {
		m.Forget()
	}
	return err
}

// dropIfIdle drops a mirror that no launch has used since the host changed all of it: the work has moved.
func (m *Memory) dropIfIdle() {
	if !m.trySeize() {
		return
	}
	defer m.letGo()
	if r := m.mirror.Load(); r != nil && r.isAllOn(onHost, m.extent()) {
		m.Forget()
	}
}

// Forget drops the mirror, if there is one, and whatever only that has. Nothing else may be using m.
func (m *Memory) Forget() {
	if r := m.mirror.Swap(nil); r != nil {
		r.drop()
	}
	if m.heap != nil {
		m.paged = nil
	}
}

// Fetch brings the first bytes of Go's own memory up to date.
func (m *Memory) Fetch(size int) error {
	if r := m.mirror.Load(); r != nil {
		return r.prepare(0, size, reading)
	}
	return nil
}

// Changed records that Go has changed the first bytes of its own memory, which were up to date.
func (m *Memory) Changed(size int) {
	if r := m.mirror.Load(); r != nil {
		r.outdate(0, size, onHost)
	}
}

// Blank is Wrap for bytes of which only so many need be copied to a device, since a launch does not read the rest.
func Blank(bytes []byte, read int) *Memory {
	m := Wrap(bytes)
	m.blank = len(bytes) - read
	return m
}

// KeepPointersGood is called after a kernel's last launch. It fetches the cells that Go has had pointers to, and
// since Go may write there at any time, they are copied to the device again by the next call.
func (m *Memory) KeepPointersGood() error {
	r := m.mirror.Load()
	if r == nil || !m.isPinned() {
		return nil
	}
	m.atHome.RLock()
	defer m.atHome.RUnlock()
	from, to := int(m.pinnedFrom.Load()), int(m.pinnedTo.Load())
	return r.prepare(from, to-from, changing)
}

// stay keeps m from devices that are apart until leave is called, and makes all of it fit for a use.
func (m *Memory) stay(u use) error {
	m.atHome.RLock()
	r := m.mirror.Load()
	if r == nil {
		return nil
	}
	err := r.prepare(0, m.extent(), u)
	if err != nil {
		m.atHome.RUnlock()
	}
	return err
}

func (m *Memory) leave(u use) {
	if r := m.mirror.Load(); r != nil && u != reading && m.heap != nil {
		r.outdate(0, m.top(), onHost) // it may have grown
	}
	m.atHome.RUnlock()
}
