package core

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/internal/finite"
)

// While finite.On, each public operation hands its result to Check. What happens inside
// one is never looked at, so masks, identities and unused branches there raise no alarm.

// A Manner is how an operation's result comes from its operands.
type Manner uint8

// The manners.
const (
	Elementwise Manner = iota // from the elements that broadcasting puts in the same place
	Converted                 // likewise, but a NaN is only handed on
	Mixed                     // from any of their elements
	Loss                      // likewise, but no infinity is ever meant
)

// An Operand is a Value or a Go number that the user gave to an operation.
type Operand struct {
	Name   string
	Value  Value
	Number float64 // if there is no Value
}

// A call is one public operation.
type call struct {
	site
	manner   Manner
	operands []Operand
}

// Check computes out, and fails if it holds a NaN, or an infinity that does not come from one among
// the operands. Otherwise it notes the call for the gradient's checks. Nothing else may have seen out yet.
func Check(out Value, manner Manner, operands ...Operand) {
	if !out.Kind().IsFloat() {
		return
	}
	if at, byUser := caller(); byUser {
		c := &call{at, manner, operands}
		c.check(out)
		c.claim(out.history)
	}
}

// CheckState is Check for a value that is about to be kept, and that is no call's result.
func CheckState(what string, next Value, manner Manner, operands ...Operand) {
	if at, byUser := caller(); byUser && next.Kind().IsFloat() {
		at.operation += ", for " + what + ","
		(&call{at, manner, operands}).check(next)
	}
}

func (c *call) check(out Value) {
	result := elementsOf(out)
	first := result.nextNotFinite(0)
	if first < 0 {
		return
	}
	operands := c.read(out.lanes)
	holdsAnywhere := func(test func(float64) bool) bool {
		return slices.ContainsFunc(operands, func(e elements) bool { return e.holds(test) })
	}
	anyInf := c.manner == Mixed && holdsAnywhere(isInf)
	for i := first; i >= 0; i = result.nextNotFinite(i + 1) {
		holds := func(test func(float64) bool) bool {
			return slices.ContainsFunc(operands, func(e elements) bool { return test(e.at(e.under(result.shape, i))) })
		}
		x := result.at(i)
		if isInf(x) && (anyInf || c.isElementwise() && holds(isInf)) || math.IsNaN(x) && c.manner == Converted {
			continue
		}
		verb, lines := "made", c.describe(operands, result.shape, i)
		if math.IsNaN(x) && (c.isElementwise() && holds(math.IsNaN) || !c.isElementwise() && holdsAnywhere(math.IsNaN)) {
			verb, lines = "met", append(lines, finite.CameWithData)
		} else if isInf(x) && c.manner == Loss {
			verb = "came to"
		}
		stop(c.site, fmt.Sprintf("%s %s %v%s", c.operation, verb, x, result.placeOf(i)), lines)
	}
}

func isInf(x float64) bool { return math.IsInf(x, 0) }

func (c *call) isElementwise() bool { return c.manner <= Converted }

// read computes the operands, shaped to broadcast against a result of so many lanes.
func (c *call) read(lanes int) []elements {
	all := make([]elements, len(c.operands))
	for i, o := range c.operands {
		if o.Value.node == nil {
			all[i] = elementOf(o.Number)
		} else if all[i] = elementsOf(o.Value); lanes > 0 && o.Value.lanes == 0 && c.isElementwise() {
			all[i].shape = append(slices.Clone(all[i].shape), 1)
		}
	}
	return all
}

// describe has a line for each operand: its element behind number i of a result of that shape, or else its range.
func (c *call) describe(operands []elements, shape []int, i int) (lines []string) {
	for n, e := range operands {
		if c.isElementwise() && i >= 0 {
			lines = append(lines, c.operands[n].Name+": "+e.one(e.under(shape, i)))
		} else {
			lines = append(lines, c.operands[n].Name+": "+e.summary())
		}
	}
	return lines
}

func stop(at site, what string, lines []string) {
	if at.place != "" {
		what = at.place + ": " + what
	}
	Fail("%s", strings.Join(append([]string{what}, lines...), "\n    "))
}

// claim marks the histories that c has made, which lie between its result's and its operands'.
func (c *call) claim(h *history) {
	if h == nil || c.operandWith(h) >= 0 || h.call != nil {
		return
	}
	h.call = c
	for _, in := range h.inputs {
		c.claim(in)
	}
}

func (c *call) operandWith(h *history) int {
	return slices.IndexFunc(c.operands, func(o Operand) bool { return o.Value.history == h })
}
