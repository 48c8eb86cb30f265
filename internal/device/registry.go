package device

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// A Device is a back end in use, with its memory and compiled programs.
type Device struct {
	Name string
	Caps Caps

	backend  Backend
	pool     pool
	programs programCache
}

// New wraps a back end that need not be registered.
func New(name string, b Backend) *Device {
	d := &Device{Name: name, Caps: b.Caps(), backend: b}
	d.pool.device = d
	return d
}

type entry struct {
	name string
	open func() (*Device, error)
}

var (
	registry []entry // in order of preference
	chosen   atomic.Pointer[Device]
	choosing sync.Mutex
)

// Register adds a back end, which is opened on first use and is preferred to
// those registered later. The error of open says what is missing and how to get it.
func Register(name string, open func() (Backend, error)) {
	registry = append(registry, entry{name, sync.OnceValues(func() (*Device, error) {
		if isExcluded(name) {
			return nil, errExcluded
		}
		b, err := open()
		if err != nil {
			return nil, err
		}
		return New(name, b), nil
	})})
}

var errExcluded = errors.New("it is listed in KILN_EXCLUDE_DEVICES; take it out to use it")

func isExcluded(name string) bool {
	return slices.ContainsFunc(strings.Split(os.Getenv("KILN_EXCLUDE_DEVICES"), ","), func(s string) bool {
		return strings.EqualFold(strings.TrimSpace(s), name)
	})
}

// Find returns the device of that name, in any letter case.
func Find(name string) (*Device, error) {
	var names []string
	for _, e := range registry {
		if strings.EqualFold(e.name, strings.TrimSpace(name)) {
			d, err := e.open()
			if err != nil {
				return nil, fmt.Errorf("device %s is not available: %w", e.name, err)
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
		fmt.Fprintf(os.Stderr, "Kiln is using the slower %s device, because %v\n", d.Name, missed)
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
	var failures []error
	for _, e := range registry {
		if d, err = Find(e.name); err == nil {
			return d, missed, nil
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
		d, err := e.open()
		s := Status{Name: e.name, Err: err}
		if err == nil {
			s.Detail, s.Default = d.Caps.Detail, d == current
		}
		all = append(all, s)
	}
	return all
}
