package device

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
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

// Backend returns what d wraps, for tests that build another device on it.
func (d *Device) Backend() Backend { return d.backend }

// An entry is a registered back end, and the further devices of its kind.
type entry struct {
	name    string
	first   func() (*Device, error)
	others  func() []func() (*Device, error)
	typical func() *Device
}

var registry []entry // in order of preference

// Register adds a back end, which is opened on first use and is preferred to
// those registered later. The error of open says what is missing and how to get it.
// One that is Apart is used only by name. If it does not open, typical stands in for it in
// FindOrTypical, and the Detail of that one's Caps says what it is like.
func Register(name string, open func() (Backend, error), typical func() Printer) {
	e := entry{name: name, typical: sync.OnceValue(func() *Device { return New(name, standIn{typical()}) })}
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

var errExcluded = errors.New("it is listed in KILN_EXCLUDE_DEVICES; take it out to use it")

func isExcluded(name string) bool {
	return slices.ContainsFunc(strings.Split(os.Getenv("KILN_EXCLUDE_DEVICES"), ","), func(s string) bool {
		return strings.EqualFold(strings.TrimSpace(s), name)
	})
}

// Find returns the device of that name, in any letter case. CUDA:1 is the second of its kind, and CUDA:0 is CUDA.
func Find(name string) (*Device, error) {
	e, ordinal, err := lookUp(name)
	if err != nil {
		return nil, err
	}
	d, err := e.open(ordinal)
	if err != nil {
		return nil, fmt.Errorf("device %s is not available: %w", e.nameOf(ordinal), err)
	}
	return d, nil
}

func lookUp(name string) (e entry, ordinal int, err error) {
	kind, number, numbered := strings.Cut(strings.TrimSpace(name), ":")
	n, notNumber := strconv.ParseUint(number, 10, 16)
	var names []string
	for _, e := range registry {
		if strings.EqualFold(e.name, kind) && (!numbered || notNumber == nil) {
			return e, int(n), nil
		}
		names = append(names, e.name)
	}
	return entry{}, 0, fmt.Errorf("there is no device %q; the devices are %s", name, strings.Join(names, ", "))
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
