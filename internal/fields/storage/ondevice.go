package storage

import (
	"encoding/binary"
	"runtime"
	"slices"
	"sync"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ints"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/origin"
)

// This file has the kernels that spare a mirror the way by the host. They work on 32-bit words, to which blocks are padded.

const (
	wordsOfTask = 4096
	// longestPattern is the most words that a fill repeats.
	longestPattern = 16
)

// A chore is the kernel that repeats so many words, or that copies if there are none.
type chore struct {
	device *device.Device
	words  int
}

var chores sync.Map // chore to *device.Program

func (c chore) kernel() *ir.Kernel {
	name := "field_fill"
	if c.words == 0 {
		name = "field_copy"
	}
	b := ir.NewBuilder(name)
	to, count := b.Argument(ir.Uint32), b.Param(ir.Index)
	var pattern []*ir.Value
	for range c.words {
		pattern = append(pattern, b.Param(ir.Uint32))
	}
	first := b.With(ir.Mul, b.Task(), wordsOfTask)
	b.Lanes(first, b.Op(ir.Min, b.With(ir.Add, first, wordsOfTask), count), func(i *ir.Value) {
		if c.words == 0 {
			b.Store(to, i, b.Load(b.Argument(ir.Uint32), i))
			return
		}
		x := pattern[0]
		for n := 1; n < c.words; n++ {
			x = b.Select(b.With(ir.Eq, b.With(ir.Rem, i, int64(c.words)), int64(n)), pattern[n], x)
		}
		b.Store(to, i, x)
	})
	return b.Kernel()
}

// run is short, and is never interrupted, so that no mirror is left half done.
func (c chore) run(size int, pattern []uint32, blocks ...*device.Block) error {
	if size == 0 {
		return nil
	}
	at, words := origin.Current(), ints.CeilDiv(size, 4)
	known, ok := chores.Load(c)
	if !ok {
		p, err := c.device.Program(c.kernel())
		if err == nil {
			err = c.device.Compile([]*device.Program{p}, []origin.Pos{at}, interrupt.Begin())
		}
		if err != nil {
			return err
		}
		known, _ = chores.LoadOrStore(c, p)
	}
	l := &device.Launch{Tasks: ints.CeilDiv(words, wordsOfTask), Scalars: []uint64{uint64(words)}, Work: words, Stop: interrupt.Begin()}
	for _, word := range pattern {
		l.Scalars = append(l.Scalars, uint64(word))
	}
	for _, block := range blocks {
		l.Buffers = append(l.Buffers, block.Buffer)
	}
	defer runtime.KeepAlive(blocks)
	return known.(*device.Program).Launch(l, device.Bill{Origin: at, Bytes: int64(size * len(blocks))})
}

func copyOnDevice(d *device.Device, to, from *device.Block, size int) error {
	return chore{d, 0}.run(size, nil, to, from)
}

func fillOnDevice(d *device.Device, block *device.Block, size int, pattern []uint32) error {
	return chore{d, len(pattern)}.run(size, pattern, block)
}

// patternOf returns the words that repeat in an array of a value, or nil if there are too many.
func patternOf(value []byte) (pattern []uint32) {
	if isZero(value) {
		return []uint32{0}
	}
	copies := 1
	for copies*len(value)%4 != 0 {
		copies++
	}
	if copies*len(value) > 4*longestPattern {
		return nil
	}
	for word := range slices.Chunk(slices.Repeat(value, copies), 4) {
		pattern = append(pattern, binary.LittleEndian.Uint32(word))
	}
	return pattern
}

// fillMirror does a Fill on the device that has the field, and reports whether it could.
func (f *Field) fillMirror(value []byte) bool {
	m := f.Memory()
	if !m.IsMirrored() || !f.isWhole() || m.Reserved() <= pageBytes || !m.trySeize() {
		return false
	}
	defer m.letGo()
	r, pattern := m.mirror.Load(), patternOf(value)
	if r == nil || pattern == nil || m.isPinned() || r.isAllOn(onHost, len(r.bytes)) {
		return false
	}
	if r.shared {
		block, err := keptBlock(r.device, len(r.bytes))
		must(err)
		must(fillOnDevice(r.device, block, len(r.bytes), pattern))
		r.block, r.shared = block, false
	} else {
		must(fillOnDevice(r.device, r.block, len(r.bytes), pattern))
	}
	r.outdate(0, len(r.bytes), onDevice)
	return true
}
