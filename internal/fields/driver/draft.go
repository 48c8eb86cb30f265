package driver

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/draft"
	"github.com/kiln-nb/kiln/internal/fields/routine"
	"github.com/kiln-nb/kiln/internal/origin"
)

// Draft writes the kernels that a usual call of r launches on d. It compiles nothing, and leaves r as it is.
// lines is given the position of each launch's loop, or zero if the launch stands for more of the routine than that.
func Draft(r *routine.Routine, d *device.Device, lines func(loop origin.Pos) []draft.Line) (kernels []draft.Kernel, err error) {
	host, err := hostFor(d)
	if err != nil {
		return nil, err
	}
	own := *r
	own.Faults = slices.Clone(r.Faults)
	s := newSchedule(study(&own, d), d, host, false)
	usual := map[origin.Pos]bool{}
	for _, l := range s.expected.launches {
		usual[l.pos] = true
	}
	for _, l := range s.launches {
		if l.batch != s.expected && usual[l.pos] && l.role != "cells" {
			continue // another way to do the same, for a call that turns out unusual
		}
		s.writeKernel(l)
		k, loop := draft.Kernel{Name: l.name, Pos: l.pos, Device: l.batch.device, IR: l.kernel}, l.pos
		switch {
		case k.Device != d:
			k.Note = d.Name + " may leave this part to the host."
		case isBeyond(l.kernel, d.Caps):
			k.IR, k.Note = nil, d.Name+" has too few buffers or atomics for this, so the host runs it."
		case l.batch != s.expected:
			k.Note = "Only some calls launch this."
		}
		if l.role == "serial" || l.role == "in_order" || len(usual) == 1 && usual[l.pos] {
			loop = 0
		}
		k.Lines = lines(loop)
		kernels = append(kernels, k)
	}
	return kernels, nil
}
