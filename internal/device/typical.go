package device

import (
	"errors"

	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
)

// A Printer is the part of a Backend that needs no hardware.
type Printer interface {
	Caps() Caps
	Source(k *ir.Kernel) (text, language string)
}

// A Forgetter is a Backend that keeps what Source printed until the kernel is compiled.
type Forgetter interface{ Forget(k *ir.Kernel) }

// A standIn is a back end that only prints.
type standIn struct{ Printer }

var errStandIn = errors.New("a bug in Kiln: a device that only prints was given work")

func (standIn) Alloc(int) (Buffer, error) { return nil, errStandIn }

func (standIn) Compile([]*ir.Kernel, interrupt.Watch) ([]Executable, error) { return nil, errStandIn }

// FindOrTypical is Find, except that for a device which is absent it returns one that can only Print.
func FindOrTypical(name string) (*Device, error) {
	e, ordinal, err := lookUp(name)
	if err != nil {
		return nil, err
	}
	if d, err := e.open(ordinal); err == nil {
		return d, nil
	}
	return e.typical(), nil
}

// IsTypical reports whether d stands in for a device that is absent.
func (d *Device) IsTypical() bool {
	_, is := d.backend.(standIn)
	return is
}

// Print returns the code for a kernel that has been through the passes, and will not be compiled.
func (d *Device) Print(k *ir.Kernel) (text, language string) {
	printer := Printer(d.backend)
	if s, ok := printer.(standIn); ok {
		printer = s.Printer
	}
	if f, ok := printer.(Forgetter); ok {
		defer f.Forget(k)
	}
	return printer.Source(k)
}
