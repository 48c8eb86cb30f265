// Package limits measures what a device can do at best, with two kernels that nobody watching hears of.
package limits

import (
	"math"
	"slices"
	"sync"
	"time"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/interrupt"
)

// Limits are a device's best rates, each per second.
type Limits struct {
	Flops      float64     // of float32 multiply-adds, counted as two
	Bandwidths []Bandwidth // each for more bytes, and slower, than the last
}

// A Bandwidth is the rate of a launch that moves no more than Within bytes. Caches speed up the small ones.
type Bandwidth struct{ Within, Rate float64 }

// Bandwidth returns the rate for a launch that moves so many bytes.
func (l Limits) Bandwidth(bytes float64) (rate float64) {
	for _, b := range l.Bandwidths {
		if rate = b.Rate; bytes <= b.Within {
			break
		}
	}
	return rate
}

// Each bandwidth is measured well below the sizes that it stands for, where it is at its best.
var sizes = [...]struct {
	measured int
	within   float64
}{{512 << 10, 2e6}, {4 << 20, 64e6}, {128 << 20, math.Inf(1)}}

// rates are the results of measuring a device.
type rates struct {
	flops float64
	bytes [len(sizes)]float64
}

func (r rates) limits() Limits {
	l := Limits{Flops: r.flops}
	for i, rate := range slices.Backward(r.bytes[:]) {
		// A rate that is hardly better than the next size's stands for both.
		if l.Bandwidths == nil || rate > 1.2*l.Bandwidths[0].Rate {
			l.Bandwidths = slices.Insert(l.Bandwidths, 0, Bandwidth{sizes[i].within, rate})
		}
	}
	return l
}

// A record is a device's best rates so far. Other programs can only lower a measurement, so the best is the truest.
type record struct {
	rates
	measured time.Time
}

const lately = 10 * time.Second

// renew measures again, unless that was done lately.
func (r *record) renew(measure func() (rates, error)) error {
	if time.Since(r.measured) < lately {
		return nil
	}
	now, err := measure()
	if err != nil {
		return err
	}
	r.flops, r.measured = max(r.flops, now.flops), time.Now()
	for i, rate := range now.bytes {
		r.bytes[i] = max(r.bytes[i], rate)
	}
	return nil
}

var (
	measuring sync.Mutex
	records   = map[*device.Device]*record{}
)

// Of returns d's limits. It takes some tenths of a second, unless they were measured lately.
func Of(d *device.Device, stop interrupt.Watch) (Limits, error) {
	measuring.Lock()
	defer measuring.Unlock()
	if records[d] == nil {
		records[d] = new(record)
	}
	r := records[d]
	// If there is no longer room to measure, the earlier rates will do.
	if err := r.renew(func() (rates, error) { return measure(d, stop) }); err != nil && (r.measured.IsZero() || stop.Raised()) {
		return Limits{}, err
	}
	return r.limits(), nil
}
