// Package finite is what tensors and kernels share of the mode that stops at the first NaN or infinity.
package finite

import (
	"strconv"
	"sync/atomic"
)

var on atomic.Bool

// On reports whether the mode is on.
func On() bool { return on.Load() }

// Set switches the mode, and returns the earlier setting.
func Set(to bool) bool { return on.Swap(to) }

// CameWithData explains a NaN that no checked operation made.
const CameWithData = "the NaN came in with the data, or was made while the check was off"

// OperandName says which of an operation's operands is number i.
func OperandName(i, count int) string {
	switch count {
	case 1:
		return "operand"
	case 2:
		return [...]string{"left operand", "right operand"}[i]
	}
	return "operand " + strconv.Itoa(i+1)
}
