package core

import (
	"fmt"
	"slices"

	"github.com/kiln-nb/kiln/internal/finite"
)

// A gradientCheck looks at each gradient that leaves a checked call.
type gradientCheck struct {
	site     // of Backward, Grad or Step
	incoming map[*call]Value
	// Other steps may be the insides of an operation, so they are searched only once something is wrong.
	unchecked []uncheckedStep
}

type uncheckedStep struct {
	*history
	incoming, outgoing Value
}

// newGradientCheck returns nil unless gradients are to be checked.
func newGradientCheck() *gradientCheck {
	if !finite.On() {
		return nil
	}
	at, byUser := caller()
	if !byUser {
		return nil
	}
	return &gradientCheck{site: at, incoming: map[*call]Value{}}
}

// step is told that a gives its input the gradient g, which makes total.
func (w *gradientCheck) step(a *ancestor, input *history, g, total Value) {
	c := a.call
	if c != nil {
		if _, seen := w.incoming[c]; !seen {
			w.incoming[c] = a.grad // a call's result is the first of its histories to be reached
		}
		if input.call == c {
			return
		}
		w.leave(c, max(0, c.operandWith(input)), g) // another goroutine may have assigned to the operand
	}
	if c == nil || total.node != g.node {
		w.unchecked = append(w.unchecked, uncheckedStep{a.history, a.grad, total})
	}
}

func (w *gradientCheck) leave(c *call, operand int, g Value) {
	gradient := elementsOf(g)
	i := gradient.nextNotFinite(0)
	if i < 0 {
		return
	}
	incoming, operands := elementsOf(w.incoming[c]), c.read(w.incoming[c].lanes)
	if incoming.nextNotFinite(0) >= 0 {
		w.searchUnchecked()
	}
	var lines []string
	if c.isElementwise() && slices.Equal(gradient.shape, incoming.shape) {
		lines = append(c.describe(operands, gradient.shape, i), "incoming gradient: "+incoming.one(i))
	} else {
		lines = append(c.describe(operands, nil, -1), "incoming gradient: "+incoming.summary())
		if gradient.count() > 1 {
			lines[operand] += ", and " + operands[operand].text(i) + gradient.placeOf(i)
		}
	}
	stop(w.site, fmt.Sprintf("in %s, the gradient of %s%s by its %s is %v%s",
		w.operation, c.operation, atPlace(c.place), c.operands[operand].Name, gradient.at(i), gradient.placeOf(i)), lines)
}

// arrive is told of a gradient that was asked for.
func (w *gradientCheck) arrive(g Value) {
	if elementsOf(g).nextNotFinite(0) >= 0 {
		w.searchUnchecked()
	}
}

func (w *gradientCheck) searchUnchecked() {
	for _, s := range w.unchecked {
		gradient := elementsOf(s.outgoing)
		if i := gradient.nextNotFinite(0); i >= 0 {
			stop(w.site, fmt.Sprintf("in %s, the gradient from the operation%s is %v%s", w.operation, atPlace(s.origin.String()), gradient.at(i), gradient.placeOf(i)),
				[]string{"incoming gradient: " + elementsOf(s.incoming).summary(), "a sum of gradients overflowed, or that operation was written while the check was off"})
		}
	}
}

func atPlace(place string) string {
	if place == "" {
		return ""
	}
	return " at " + place
}
