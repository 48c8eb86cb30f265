package device

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// A Device is a back end in use, with its memory and compiled programs.
type Device struct {
	Name string
	Caps Caps

	backend   Backend
	pool      pool
	programs  programCache
	queue     *queue    // nil unless the back end is a Queue
	collector Collector // likewise
}

// New wraps a back end that need not be registered.
func New(name string, b Backend) *Device {
	d := &Device{Name: name, Caps: b.Caps(), backend: b}
	d.pool.device = d
	d.collector, _ = b.(Collector)
	if q, ok := b.(Queue); ok {
		d.queue = &queue{Queue: q, device: d}
	}
	return d
}

// An entry is a registered back end, and the further devices of its kind.
type entry struct {
	name   string
	first  func() (*Device, error)
	others func() []func() (*Device, error)
}

var (
	registry []entry // in order of preference
	chosen   atomic.Pointer[Device]
	choosing sync.Mutex
)

// Register adds a back end, which is opened on first use and is preferred to
// those registered later. The error of open says what is missing and how to get it.
// One that is Apart is used only by name.
func Register(name string, open func() (Backend, error)) {
	e := entry{name: name}
	open = sync.OnceValues(open)
	e.first = e.opener(0, open)
	e.others = sync.OnceValue(func() (others []func() (*Device, error)) {
		if isExcluded(name) {
			return nil
		}
		b, err := open()
		if several, ok := b.(Several); ok && err == nil {
			for n := 1; n < several.Count(); n++ {
				others = append(others, e.opener(n, func() (Backend, error) { return several.Open(n) }))
			}
		}
		return others
	})
	registry = append(registry, e)
}

func (e entry) nameOf(ordinal int) string {
	if ordinal == 0 {
		return e.name
	}
	return fmt.Sprint(e.name, ":", ordinal)
}

func (e entry) opener(ordinal int, open func() (Backend, error)) func() (*Device, error) {
	return sync.OnceValues(func() (*Device, error) {
		if isExcluded(e.name) || isExcluded(fmt.Sprint(e.name, ":", ordinal)) {
			return nil, errExcluded
		}
		b, err := open()
		if err != nil {
			return nil, err
		}
		return New(e.nameOf(ordinal), b), nil
	})
}

func (e entry) open(ordinal int) (*Device, error) {
	if ordinal == 0 {
		return e.first()
	}
	others := e.others()
	if ordinal <= len(others) {
		return others[ordinal-1]()
	}
	if _, err := e.first(); err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("this machine's last is %s", e.nameOf(len(others)))
}

var (
	errExcluded     = errors.New("it is listed in KILN_EXCLUDE_DEVICES; take it out to use it")
	errNotAvailable = errors.New("not available")
)

func isExcluded(name string) bool {
	return slices.ContainsFunc(strings.Split(os.Getenv("KILN_EXCLUDE_DEVICES"), ","), func(s string) bool {
		return strings.EqualFold(strings.TrimSpace(s), name)
	})
}

// Find returns the device of that name, in any letter case. CUDA:1 is the second of its kind, and CUDA:0 is CUDA.
func Find(name string) (*Device, error) {
	kind, number, numbered := strings.Cut(strings.TrimSpace(name), ":")
	ordinal, notNumber := strconv.ParseUint(number, 10, 16)
	var names []string
	for _, e := range registry {
		if strings.EqualFold(e.name, kind) && (!numbered || notNumber == nil) {
			d, err := e.open(int(ordinal))
			if err != nil {
				return nil, fmt.Errorf("device %s is %w: %w", e.nameOf(int(ordinal)), errNotAvailable, err)
			}
			return d, nil
		}
		names = append(names, e.name)
	}
	return nil, fmt.Errorf("there is no device %q; the devices are %s", name, strings.Join(names, ", "))
}

// Use makes d the default.
func Use(d *Device) { chosen.Store(d) }

// Default returns the device that new tensors are made on. If that is a
// fallback, the first call says on standard error how to get the better one.
func Default() (*Device, error) {
	if d := chosen.Load(); d != nil {
		return d, nil
	}
	choosing.Lock()
	defer choosing.Unlock()
	d, missed, err := preferred()
	if err != nil {
		return nil, err
	}
	if chosen.CompareAndSwap(nil, d) && missed != nil {
		which := "the slower"
		if d.Caps.FullSpeed {
			which = "the"
		}
		fmt.Fprintf(os.Stderr, "Kiln is using %s %s device, because %v\n", which, d.Name, missed)
	}
	return chosen.Load(), nil
}

// preferred returns KILN_DEVICE, or else the first device that works and why a better one does not.
func preferred() (d *Device, missed, err error) {
	if name := os.Getenv("KILN_DEVICE"); name != "" {
		if d, err = Find(name); err != nil {
			err = fmt.Errorf("KILN_DEVICE: %w", err)
		}
		return d, nil, err
	}
	return bestOnHost()
}

// Host returns a device that is not Apart: the default if it is one, or else the best that works.
func Host() (*Device, error) {
	if d, err := Default(); err == nil && !d.Caps.Apart {
		return d, nil
	}
	d, _, err := bestOnHost()
	return d, err
}

func bestOnHost() (d *Device, missed, err error) {
	var failures []error
	for _, e := range registry {
		if d, err = Find(e.name); err == nil && !d.Caps.Apart {
			return d, missed, nil
		} else if err == nil {
			err = fmt.Errorf("device %s is used only if KILN_DEVICE or %%device names it, and not for work on the host", e.name)
		}
		failures = append(failures, err)
		if missed == nil && !errors.Is(err, errExcluded) {
			missed = err
		}
	}
	return nil, nil, fmt.Errorf("no device works: %w", errors.Join(failures...))
}

// A Status is one line of Report.
type Status struct {
	Name    string
	Detail  string // what it runs on, if it works
	Err     error  // the reason and the cure, if it does not
	Default bool
}

// Report tries every device.
func Report() []Status {
	current := chosen.Load()
	if current == nil {
		current, _, _ = preferred() // a failure shows as no default
	}
	var all []Status
	for _, e := range registry {
		for ordinal := range 1 + len(e.others()) {
			d, err := e.open(ordinal)
			s := Status{Name: e.nameOf(ordinal), Err: err}
			if err == nil {
				s.Detail, s.Default = d.Caps.Detail, d == current
			}
			all = append(all, s)
		}
	}
	return all
}
