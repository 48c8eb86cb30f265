package device

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
)

var (
	chosen   atomic.Pointer[Device]
	choosing sync.Mutex
)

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
