package quant

import (
	"fmt"
	"math"
)

// A Part is some neighbouring bits of a code.
type Part struct {
	Name string // sign, exponent, fraction, integer, steps or unused
	Bits int
}

// Explain returns the parts of f's code from the lowest bit up, and what values it holds.
func Explain(f Format) (parts []Part, holds string) {
	add := func(name string, bits int) {
		if bits > 0 {
			parts = append(parts, Part{name, bits})
		}
	}
	sign := map[bool]int{true: 1}
	switch f := f.(type) {
	case integer:
		digits := f.bits - sign[f.signed]
		add("integer", digits)
		add("sign", sign[f.signed])
		holds = fmt.Sprintf("%d to %d", -sign[f.signed]<<digits, 1<<digits-1)
	case fixed:
		add("steps", f.bits-sign[f.signed])
		add("sign", sign[f.signed])
		holds = fmt.Sprintf("%.6g to %.6g in steps of %.3g", f.lowest*f.step, f.highest*f.step, f.step)
	case float:
		digits := digits32 - f.dropped
		add("fraction", digits)
		add("exponent", f.signAt-digits)
		add("sign", sign[f.signed])
		add("unused", f.Bits()-f.signAt-sign[f.signed])
		holds = fmt.Sprintf("0, and %s%.3g to %.6g", map[bool]string{true: "±"}[f.signed], math.Float32frombits(f.least), math.Float32frombits(f.greatest))
	}
	return parts, holds
}
