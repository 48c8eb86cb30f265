package webgpu

import (
	"encoding/binary"
	"time"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/native"
)

const (
	mostLaps = 512 // in a batch
	lapBytes = 16  // two timestamps
)

// A clock times dispatches on the device.
type clock struct {
	queries, resolved, readable handle
	tick                        float64 // in nanoseconds
}

// A timing adds up the dispatches of one launch.
type timing struct {
	receipt device.Receipt
	ticks   int64
}

// A lap is one timed dispatch.
type lap struct {
	*timing
	isLast bool
}

func newClock(q *queue) *clock {
	var period func(queue handle) float32
	purego.RegisterFunc(&period, wgpu.QueueGetTimestampPeriod)
	return &clock{
		queries: native.Call(wgpu.DeviceCreateQuerySet, q.device,
			uintptr(unsafe.Pointer(&querySetDescriptor{kind: queryTimestamp, count: 2 * mostLaps}))),
		resolved: q.newBuffer(mostLaps*lapBytes, usageQueryResolve|usageCopyFrom),
		readable: q.newBuffer(mostLaps*lapBytes, usageMapRead|usageCopyTo),
		tick:     float64(period(q.handle)),
	}
}

// beginLap opens a pass of its own, since only passes are timed on every adapter.
func (q *queue) beginLap(l lap) {
	at := uint32(2 * len(q.next.laps))
	q.next.laps = append(q.next.laps, l)
	q.beginPass(&timestampWrites{queries: q.clock.queries, begin: at, end: at + 1})
}

// resolveLaps ends the next batch with a copy of its timestamps.
func (q *queue) resolveLaps() {
	c, n := q.clock, len(q.next.laps)
	native.Call(wgpu.CommandEncoderResolveQuerySet, q.encoder(), c.queries, 0, uintptr(2*n), c.resolved, 0)
	q.copy(c.readable, c.resolved, 0, n*lapBytes)
}

// report settles the receipts of a batch that has ended.
func (c *clock) report(laps []lap) {
	stamps := mapped(c.readable, len(laps)*lapBytes)
	defer native.Call(wgpu.BufferUnmap, c.readable)
	for i, l := range laps {
		begin, end := binary.LittleEndian.Uint64(stamps[i*lapBytes:]), binary.LittleEndian.Uint64(stamps[i*lapBytes+8:])
		if l.ticks += max(0, int64(end-begin)); l.isLast { // a GPU may reset its counter
			l.receipt.Took(time.Duration(float64(l.ticks) * c.tick))
		}
	}
}
