package device

import (
	"crypto/sha256"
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
	kernel     *ir.Kernel // after the passes; nil once compiled
	executable Executable
}

type programCache struct {
	sync.Mutex
	byText map[[sha256.Size]byte]*Program
}

// Program takes k through the passes. Nothing is compiled yet.
func (d *Device) Program(k *ir.Kernel) (*Program, error) {
	return d.programs.find(k.String(), func() (*Program, error) {
		k, err := passes.Run(k, d.Caps.Target)
		if err != nil {
			return nil, err
		}
		p := &Program{Program: events.Program{Name: k.Name, Device: d.Name}, device: d, kernel: k}
		p.Source, p.Language = d.backend.Source(k)
		return p, nil
	})
}

func (c *programCache) find(text string, create func() (*Program, error)) (*Program, error) {
	key := sha256.Sum256([]byte(text))
	c.Lock()
	defer c.Unlock()
	if p := c.byText[key]; p != nil {
		return p, nil
	}
	p, err := create()
	if err != nil {
		return nil, err
	}
	if c.byText == nil {
		c.byText = map[[sha256.Size]byte]*Program{}
	}
	c.byText[key] = p
	return p, nil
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
		events.Publish(events.Event{Kind: events.Compile, Program: &p.Program, Origin: origins[i], Start: start, Duration: share})
		start = start.Add(share)
	}
	return nil
}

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
	if l.receipt = (Receipt{}); !events.Watched() {
		return p.executable.Run(l)
	}
	start := time.Since(epoch)
	l.receipt = Receipt{&p.Program, bill, start}
	err := p.executable.Run(l)
	l.TakeReceipt().Took(time.Since(epoch) - start)
	return err
}

// Launches are timed from epoch, because time.Since reads one clock and time.Now two.
var epoch = time.Now()
