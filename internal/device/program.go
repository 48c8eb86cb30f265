package device

import (
	"slices"
	"sync"
	"time"

	"github.com/kiln-nb/kiln/internal/events"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/internal/passes"
)

// A Program is a kernel as one device will run it. Equal kernels share one.
type Program struct {
	events.Program

	device     *Device
	digest     ir.Digest
	prepared   func() error // waits for the passes, or runs them; nil if it needs none
	kernel     *ir.Kernel   // after the passes; nil once compiled, or if it was recalled
	executable Executable
	reported   bool // its Compile event has been published
	hidden     bool
}

type programCache struct {
	sync.Mutex
	byDigest map[ir.Digest]*Program
}

// Program takes k through the passes. Nothing is compiled yet.
func (d *Device) Program(k *ir.Kernel) (*Program, error) {
	p, _ := d.find(k)
	if err := p.Ready(); err != nil {
		return nil, err
	}
	return p, nil
}

// Begin is Program that leaves the passes to another core. Nothing else may be done with the result until it is Ready.
func (d *Device) Begin(k *ir.Kernel) *Program {
	p, fresh := d.find(k)
	if fresh {
		go func() {
			defer func() { _ = recover() }() // Ready panics again for its own caller
			_ = p.Ready()
		}()
	}
	return p
}

// Ready waits for the passes, and returns their error.
func (p *Program) Ready() error {
	if p.prepared == nil {
		return nil
	}
	return p.prepared()
}

func (d *Device) find(k *ir.Kernel) (p *Program, fresh bool) {
	return d.programs.find(k.Digest(), func() *Program {
		p := &Program{Program: events.Program{Name: k.Name, Device: d.Name}, device: d}
		p.prepared = sync.OnceValue(func() error { return p.prepare(k) })
		return p
	})
}

func (p *Program) prepare(k *ir.Kernel) (err error) {
	backend, recaller := p.device.backend, p.device.Recaller()
	if recaller != nil {
		if p.executable, p.Source, p.Language = recaller.Recall(p.digest); p.executable != nil {
			return nil
		}
	}
	if p.kernel, err = passes.Run(k, p.device.Caps.Target); err != nil {
		return err
	}
	p.Source, p.Language = backend.Source(p.kernel)
	if recaller != nil {
		recaller.Remember(p.digest, p.kernel)
	}
	return nil
}

func (c *programCache) find(digest ir.Digest, create func() *Program) (p *Program, fresh bool) {
	c.Lock()
	defer c.Unlock()
	if p := c.byDigest[digest]; p != nil {
		return p, false
	}
	if c.byDigest == nil {
		c.byDigest = map[ir.Digest]*Program{}
	}
	p = create()
	p.digest = digest
	c.byDigest[digest] = p
	return p, true
}

// Compile builds, all together, those of the programs that are not built yet.
// origins has the user's line for each program.
func (d *Device) Compile(programs []*Program, origins []origin.Pos, stop interrupt.Watch) error {
	d.programs.Lock()
	defer d.programs.Unlock()
	var kernels []*ir.Kernel
	var fresh []int
	for i, p := range programs {
		if p.executable == nil && !slices.Contains(kernels, p.kernel) {
			kernels, fresh = append(kernels, p.kernel), append(fresh, i)
		} else if p.executable != nil && !p.reported {
			p.report(origins[i], time.Now(), 0)
		}
	}
	if len(kernels) == 0 {
		return nil
	}
	start := time.Now()
	built, err := d.backend.Compile(kernels, stop)
	if err != nil {
		return err
	}
	share := time.Since(start) / time.Duration(len(fresh))
	for n, i := range fresh {
		p := programs[i]
		p.executable, p.kernel = built[n], nil
		p.report(origins[i], start, share)
		start = start.Add(share)
	}
	return nil
}

func (p *Program) report(at origin.Pos, start time.Time, took time.Duration) {
	if p.reported = true; !p.hidden {
		events.Publish(events.Event{Kind: events.Compile, Program: &p.Program, Origin: at, Start: start, Duration: took})
	}
}

// Hide keeps a program that is not compiled yet out of all events, for one that is Kiln's own business.
func (p *Program) Hide() { p.hidden = true }

// A Bill is what a launch is reported as.
type Bill struct {
	Origin       origin.Pos
	Bytes, Flops int64
}

// Launch runs a compiled program to its end or, on a Queue, may only start it.
func (p *Program) Launch(l *Launch, bill Bill) error {
	if l.Stop.Raised() {
		return interrupt.Err
	}
	launching.RLock()
	defer launching.RUnlock()
	if p.device.queue != nil {
		defer p.device.noteQueued(p, bill)
	}
	if l.receipt = (Receipt{}); !events.Watched() || p.hidden {
		return p.executable.Run(l)
	}
	if p.device.queue == nil {
		return p.runWatched(l, &events.Site{Program: &p.Program, Origin: bill.Origin, Bytes: bill.Bytes, Flops: bill.Flops})
	}
	start := time.Since(epoch)
	l.receipt = Receipt{&p.Program, bill, start}
	err := p.executable.Run(l)
	l.TakeReceipt().Took(time.Since(epoch) - start)
	return err
}

// runWatched is for a launch that is over when Run returns.
func (p *Program) runWatched(l *Launch, site *events.Site) error {
	if pass, ok := site.Count(); ok {
		err := p.executable.Run(l)
		pass.End()
		return err
	}
	start := time.Since(epoch)
	err := p.executable.Run(l)
	took := time.Since(epoch) - start
	site.Report(epoch.Add(start), took)
	return err
}

// Launches are timed from epoch, because time.Since reads one clock and time.Now two.
var epoch = time.Now()
