package storage

import (
	"bytes"
	"slices"
	"sync"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/ints"
)

const (
	// pageBytes is the least that moves between the host and a device.
	pageBytes = 16 << 10
	// Go that reads page after page is given ever more at once, up to so many.
	mostAhead = 256
)

// A side says where a page is up to date.
type side = byte

const (
	onBoth side = iota
	onHost
	onDevice
)

// A mirror is a Memory's bytes on a device that is apart from the host. Each page moves only when the
// side that needs it is out of date. It does not lead back to its Memory, so a heap may hold it.
type mirror struct {
	sync.Mutex
	device *device.Device
	block  *device.Block // nil once the mirror has been dropped
	shared bool          // a tensor has the block too, so it must not change
	bytes  []byte        // the host's own, as far as the block reaches
	pages  []side
	count  [3]int // of the pages on each side
	// The page after the last that Go asked for, and how many it was given then.
	next, ahead int
	// surveys holds for as long as the tables of a sparse tree stay as they are.
	surveys map[*Layout]survey
}

// newMirror returns a mirror whose pages are all said to be the same on both sides.
func newMirror(d *device.Device, block *device.Block, data []byte) *mirror {
	r := &mirror{device: d, block: block, bytes: data, pages: make([]side, ints.CeilDiv(len(data), pageBytes))}
	r.count[onBoth] = len(r.pages)
	return r
}

// pagesOf returns the first page of some bytes, and the one after their last. The mirror may end before they do.
func (r *mirror) pagesOf(at, size int) (first, end int) {
	if size == 0 {
		return 0, 0
	}
	return min(at/pageBytes, len(r.pages)), min(ints.CeilDiv(at+size, pageBytes), len(r.pages))
}

func (r *mirror) mark(first, end int, s side) {
	if r.count[s] == len(r.pages) {
		return
	}
	for i, old := range r.pages[first:end] {
		r.count[old]--
		r.pages[first+i] = s
	}
	r.count[s] += end - first
}

// send copies to the other side those of some pages that are up to date only on one.
func (r *mirror) send(first, end int, from side) error {
	for r.count[from] > 0 {
		skip := bytes.IndexByte(r.pages[first:end], from)
		if skip < 0 {
			break
		}
		first += skip
		last := end
		if n := slices.IndexFunc(r.pages[first:end], func(s side) bool { return s != from }); n >= 0 {
			last = first + n
		}
		transfer := r.device.Upload
		if from == onDevice {
			transfer = r.device.Download
		}
		if err := transfer(r.block.Buffer, r.bytes[first*pageBytes:min(last*pageBytes, len(r.bytes))], first*pageBytes); err != nil {
			return err
		}
		r.mark(first, last, onBoth)
		first = last
	}
	return nil
}

// A use is what the host is about to do with some bytes.
type use uint8

const (
	reading use = iota
	changing
	replacing // all of them, without reading any
)

// prepare makes the host's bytes fit for a use.
func (r *mirror) prepare(at, size int, u use) error {
	r.Lock()
	defer r.Unlock()
	first, end := r.pagesOf(at, size)
	if u == replacing {
		lo, hi := ints.CeilDiv(at, pageBytes), (at+size)/pageBytes
		if at+size >= len(r.bytes) {
			hi = len(r.pages)
		}
		if lo < hi {
			r.mark(lo, hi, onHost)
		}
	}
	until := end
	if end == first+1 && r.pages[first] == onDevice {
		if r.ahead = min(2*r.ahead, mostAhead); first != r.next || r.ahead == 0 {
			r.ahead = 1
		}
		until = min(first+r.ahead, len(r.pages))
		r.next = until
	}
	if err := r.send(first, until, onDevice); err != nil {
		return err
	}
	if u != reading {
		r.mark(first, end, onHost)
	}
	return nil
}

// touch is prepare for Go's own accesses, which panic.
func (r *mirror) touch(at, size int, u use) { must(r.prepare(at, size, u)) }

// touchTable is touch for a change to which cells are active.
func (r *mirror) touchTable(at, size int) {
	r.touch(at, size, changing)
	r.forgetSurveys()
}

func (r *mirror) forgetSurveys() {
	r.Lock()
	defer r.Unlock()
	r.surveys = nil
}

// outdate records that the bytes from the page at onwards, up to end, have changed on one side.
func (r *mirror) outdate(at, end int, changed side) {
	r.Lock()
	defer r.Unlock()
	first, last := r.pagesOf(at, max(0, end-at))
	r.mark(first, last, changed)
}

// upload brings the device up to date. With writes set, the block is then the mirror's alone.
func (r *mirror) upload(writes bool) error {
	r.Lock()
	defer r.Unlock()
	if r.shared && (writes || r.count[onHost] > 0) {
		block, err := keptBlock(r.device, len(r.bytes))
		if err == nil && r.count[onHost] < len(r.pages) {
			err = copyOnDevice(r.device, block, r.block, len(r.bytes))
		}
		if err != nil {
			return err
		}
		r.block, r.shared = block, false
	}
	return r.send(0, len(r.pages), onHost)
}

// drop gives the block back. Whatever only the device has is lost.
func (r *mirror) drop() {
	r.Lock()
	defer r.Unlock()
	if r.block != nil && !r.shared {
		r.block.Release()
	}
	r.block, r.bytes, r.pages, r.count, r.surveys = nil, nil, nil, [3]int{}, nil
}

func (r *mirror) isAllOn(s side, size int) bool {
	r.Lock()
	defer r.Unlock()
	_, end := r.pagesOf(0, size)
	return r.count[s] >= end
}

// keptBlock returns a block that goes back to the pool by itself once it is unreachable.
func keptBlock(d *device.Device, size int) (*device.Block, error) {
	block, err := d.Alloc(size)
	if err == nil {
		block.Keep()
	}
	return block, err
}
