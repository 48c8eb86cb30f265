package limits

import (
	"cmp"
	"math"
	"time"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/origin"
)

const (
	lanes     = 1024     // of each task of the arithmetic
	turns     = 256      // of each lane
	mostTasks = 1 << 13  // enough to fill the largest card
	piece     = 16 << 10 // bytes for each task of the pass over memory

	longEnough = time.Millisecond // to hide the cost of waiting for a device
	budget     = 15 * time.Millisecond
)

func measure(d *device.Device, stop interrupt.Watch) (r rates, err error) {
	chains := min(24, d.Caps.Registers*3/4)
	programs := make([]*device.Program, 2)
	for i, k := range []*ir.Kernel{arithmetic(chains), passOverMemory()} {
		if programs[i], err = d.Program(k); err != nil {
			return r, err
		}
		programs[i].Hide()
	}
	if err := d.Compile(programs, make([]origin.Pos, len(programs)), stop); err != nil {
		return r, err
	}
	most := min(sizes[len(sizes)-1].measured, cmp.Or(d.Caps.LargestBuffer, math.MaxInt), d.Caps.Memory/8)
	block, err := d.Alloc(most)
	if err != nil {
		return r, err
	}
	defer block.Release()
	launch := &device.Launch{Buffers: []device.Buffer{block.Buffer}, Stop: stop}

	for i := len(sizes) - 1; i >= 0; i-- {
		bytes := min(sizes[i].measured, most)
		launch.Tasks, launch.Work = bytes/piece, 4*bytes // much work, so that all threads help
		seconds, err := bestTime(programs[1], launch)
		if err != nil {
			return r, err
		}
		r.bytes[i] = float64(2*launch.Tasks*piece) / seconds
	}

	launch.Scalars = []uint64{ir.Float32.FromFloat(0.5)}
	for tasks, seconds := 16, 0.0; tasks <= min(mostTasks, most/(4*lanes)) && seconds < longEnough.Seconds(); tasks *= 8 {
		launch.Tasks, launch.Work = tasks, tasks*lanes*turns*chains
		if seconds, err = bestTime(programs[0], launch); err != nil {
			return r, err
		}
		r.flops = max(r.flops, 2*float64(launch.Work)/seconds)
	}
	return r, nil
}

// bestTime returns the seconds of one launch, from the quickest of several batches.
func bestTime(p *device.Program, l *device.Launch) (float64, error) {
	best, batch := math.Inf(1), 1
	for begun, tries := time.Now(), 0; tries < 3 || time.Since(begun) < budget; tries++ {
		start := time.Now()
		for range batch {
			if err := p.Launch(l, device.Bill{}); err != nil {
				return 0, err
			}
		}
		if err := device.Drain(l.Stop); err != nil {
			return 0, err
		}
		took := max(time.Since(start), time.Microsecond)
		if best = min(best, took.Seconds()/float64(batch)); took < longEnough/2 {
			batch *= 4
		}
	}
	return best, nil
}

// arithmetic keeps so many independent multiply-adds in flight, and all in registers.
func arithmetic(chains int) *ir.Kernel {
	b := ir.NewBuilder("limit_of_arithmetic")
	b.Kernel().Tuned = true
	out, factor := b.Argument(ir.Float32), b.Param(ir.Float32)
	b.Lanes(b.Index(0), b.Index(lanes), func(lane *ir.Value) {
		sums, x := make([]*ir.Value, chains), b.Cast(b.Cast(lane, ir.Int32), ir.Float32)
		for i := range sums {
			x = b.Add(x, factor)
			sums[i] = b.Var(x)
		}
		b.For(b.Index(0), b.Index(turns), 1, func(*ir.Value) {
			for _, sum := range sums {
				b.Set(sum, b.Op(ir.MulAdd, b.Get(sum), factor, factor))
			}
		})
		for _, sum := range sums {
			x = b.Add(x, b.Get(sum))
		}
		b.Store(out, b.Add(b.With(ir.Mul, b.Task(), lanes), lane), x)
	})
	return b.Kernel()
}

// passOverMemory reads and writes each word once. They are integers, so that their contents cannot slow it.
func passOverMemory() *ir.Kernel {
	b := ir.NewBuilder("limit_of_memory")
	b.Kernel().Tuned = true
	words := b.Argument(ir.Uint32)
	b.Lanes(b.Index(0), b.Index(piece/4), func(lane *ir.Value) {
		at := b.Add(b.With(ir.Mul, b.Task(), piece/4), lane)
		b.Store(words, at, b.With(ir.Add, b.Load(words, at), 1))
	})
	return b.Kernel()
}
