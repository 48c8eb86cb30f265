package device

import (
	"errors"
	"fmt"
	"math/bits"
	"runtime"
	"runtime/metrics"
	"slices"
	"sync"
	"time"
	"weak"

	"github.com/kiln-nb/kiln/internal/interrupt"
)

const (
	// The pool runs Go's collector once it has handed out this much since the last time, or
	// more where collecting is dear: see budget.
	leastBudget = 32 << 20
	// A block that has lain idle this long goes back to the system.
	shelfLife = 5 * time.Second
)

// A Block is a buffer on loan from a device's pool. It goes back when it is
// released or, once kept, some time after it has become unreachable.
type Block struct {
	Buffer
	loan *loan
}

// A loan is the pool's side of a block, and outlives it.
type loan struct {
	pool   *pool
	buffer Buffer
	size   int
	holder weak.Pointer[Block]
	slot   int // in pool.kept, or -1
	since  int // the pool's round when it became idle
}

// A pool recycles buffers, because fresh pages cost more than most kernels that fill them.
// Go's collector cannot see how large a block is, so the pool decides when it should run.
type pool struct {
	sync.Mutex
	device    *Device
	idle      map[int][]*loan // by size, the most recently used last
	kept      []*loan
	idleBytes int
	lentBytes int
	peakBytes int // the most that was lent at once, lately
	newBytes  int // kept since the last collection
	tidying   *time.Timer
	round     int // of tidying; reading a clock would double the cost of a loan
}

// Alloc returns a block of at least that many bytes, with any contents.
// The caller must Release or Keep it.
func (d *Device) Alloc(bytes int) (*Block, error) {
	p := &d.pool
	p.Lock()
	defer p.Unlock()
	if bytes > d.Caps.Memory {
		return nil, p.shortage(bytes)
	}
	size := sizeClass(bytes)
	if largest := d.Caps.LargestBuffer; largest > 0 {
		if bytes > largest {
			return nil, fmt.Errorf("%d bytes is too much for one buffer on %s, which allows %d; split the data, or use another device", bytes, d.Name, largest)
		}
		size = min(size, largest)
	}
	if len(p.idle[size]) == 0 && p.newBytes > p.budget(size) {
		p.collect()
	}
	l := p.takeIdle(size)
	if l == nil {
		var err error
		if l, err = p.grow(size); err != nil {
			return nil, err
		}
	}
	p.lentBytes += size
	p.peakBytes = max(p.peakBytes, p.lentBytes)
	return &Block{Buffer: l.buffer, loan: l}, nil
}

// AllocToKeep is Alloc for a block that will probably be kept.
func (d *Device) AllocToKeep(bytes int) (*Block, error) {
	if d.collector != nil {
		if block := d.collector.Collected(bytes); block != nil {
			return block, nil
		}
	}
	return d.Alloc(bytes)
}

// sizeClass rounds up by at most an eighth, so that similar sizes share blocks.
func sizeClass(bytes int) int {
	step := max(64, 1<<bits.Len(uint(bytes))>>4)
	return max(step, (bytes+step-1)/step*step)
}

// budget is how much may be garbage before a request of that size is worth a collection,
// whose cost follows the part of Go's heap that holds pointers.
func (p *pool) budget(size int) int {
	if p.newBytes <= leastBudget {
		return leastBudget
	}
	if caps := &p.device.Caps; caps.Dedicated { // a collection takes as long as dozens of its passes over a block
		return min(max(32*leastBudget, 64*size), caps.Memory/4)
	}
	sample := []metrics.Sample{{Name: "/gc/scan/heap:bytes"}}
	metrics.Read(sample)
	scanned := int(sample[0].Value.Uint64())
	return min(max(2*scanned, min(6*size, max(16*scanned, 4*leastBudget)), (p.lentBytes-p.newBytes)/2), p.device.Caps.Memory/8)
}

func (p *pool) takeIdle(size int) *loan {
	shelf := p.idle[size]
	if len(shelf) == 0 {
		return nil
	}
	l := shelf[len(shelf)-1]
	shelf[len(shelf)-1] = nil
	p.idle[size] = shelf[:len(shelf)-1]
	p.idleBytes -= size
	return l
}

func (p *pool) grow(size int) (*loan, error) {
	if p.device.collector != nil {
		hostPools.LoadOrStore(p, nil)
	}
	if p.idleBytes > max(2*p.peakBytes, leastBudget) {
		p.freeIdle(0) // the sizes in use have moved on
	}
	if p.lentBytes+p.idleBytes+size <= p.device.Caps.Memory {
		if l, err := p.fresh(size); err == nil || !isShortage(err) {
			return l, err
		}
	}
	p.reclaim()
	if p.lentBytes+size > p.device.Caps.Memory {
		return nil, p.shortage(size)
	}
	l, err := p.fresh(size)
	if _, isShared := errors.AsType[*Shortage](err); isShared {
		for other := range hostPools.Range {
			if other := other.(*pool); other.TryLock() { // to wait could be to wait for each other
				other.reclaim()
				other.Unlock()
			}
		}
		return p.fresh(size)
	}
	if err != nil && isShortage(err) {
		err = fmt.Errorf("%w: %w", p.shortage(size), err)
	}
	return l, err
}

func (p *pool) fresh(size int) (*loan, error) {
	buffer, err := p.device.backend.Alloc(size)
	if err != nil {
		return nil, err
	}
	return &loan{pool: p, buffer: buffer, size: size, slot: -1}, nil
}

func isShortage(err error) bool { return !errors.Is(err, interrupt.Err) && !errors.Is(err, ErrLost) }

func (p *pool) shortage(bytes int) error {
	const gb = 1e9
	return fmt.Errorf("out of memory on %s: %.3g GB more is needed, and %.3g of %.3g GB is in use",
		p.device.Name, float64(bytes)/gb, float64(p.lentBytes)/gb, float64(p.device.Caps.Memory)/gb)
}

// Keep leaves it to the collector to find out when the block is no longer used.
// Whoever uses its Buffer must keep the Block reachable meanwhile.
func (b *Block) Keep() {
	l := b.loan
	if l == nil {
		return
	}
	p := l.pool
	p.Lock()
	defer p.Unlock()
	l.holder, l.slot = weak.Make(b), len(p.kept)
	p.kept = append(p.kept, l)
	p.newBytes += l.size
	p.tidyLater()
}

// Release gives the block back now. Nothing may use it afterwards, but for launches that are queued already.
func (b *Block) Release() {
	l := b.loan
	b.Buffer, b.loan = nil, nil
	if l == nil {
		return
	}
	l.pool.Lock()
	defer l.pool.Unlock()
	if l.slot >= 0 {
		l.pool.newBytes = max(0, l.pool.newBytes-l.size)
	}
	l.pool.shelve(l)
}

func (p *pool) shelve(l *loan) {
	if l.slot >= 0 {
		last := len(p.kept) - 1
		p.kept[l.slot], p.kept[last].slot = p.kept[last], l.slot
		p.kept[last] = nil
		p.kept, l.slot = p.kept[:last], -1
	}
	if p.idle == nil {
		p.idle = map[int][]*loan{}
	}
	l.since = p.round
	p.idle[l.size] = append(p.idle[l.size], l)
	p.lentBytes -= l.size
	p.idleBytes += l.size
	p.tidyLater()
}

// collect takes back the kept blocks that have become unreachable.
func (p *pool) collect() {
	runtime.GC()
	for i := len(p.kept) - 1; i >= 0; i-- {
		if l := p.kept[i]; l.holder.Value() == nil {
			p.shelve(l)
		}
	}
	p.newBytes = 0
}

// reclaim frees all that is not in use.
func (p *pool) reclaim() {
	p.collect()
	p.freeIdle(0)
}

// freeIdle frees the blocks that have been idle for at least that many rounds.
func (p *pool) freeIdle(rounds int) {
	for size, shelf := range p.idle {
		p.idle[size] = slices.DeleteFunc(shelf, func(l *loan) bool {
			if p.round-l.since < rounds {
				return false
			}
			l.buffer.Free()
			p.idleBytes -= size
			return true
		})
		if len(p.idle[size]) == 0 {
			delete(p.idle, size)
		}
	}
}

// tidyLater sees to it that a notebook left alone ends up holding only what it uses.
func (p *pool) tidyLater() {
	if p.tidying != nil {
		return
	}
	p.tidying = time.AfterFunc(shelfLife, func() {
		p.Lock()
		defer p.Unlock()
		p.tidying = nil
		if p.newBytes > leastBudget {
			p.collect()
		}
		p.freeIdle(1)
		p.round++
		p.peakBytes = p.lentBytes + p.idleBytes
		if p.idleBytes > 0 {
			p.tidyLater()
		}
	})
}

// MemoryHeld returns how many bytes the pool has lent out, and how many lie idle.
func (d *Device) MemoryHeld() (lent, idle int) {
	d.pool.Lock()
	defer d.pool.Unlock()
	return d.pool.lentBytes, d.pool.idleBytes
}
