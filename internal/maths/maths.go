// Package maths writes transcendental functions as plain IR.
package maths

import "github.com/kiln-nb/kiln/internal/ir"

// Expand returns op applied to scalar Float32 or Float64 operands.
// A function with no expansion here is left to the device's library.
func Expand(b *ir.Builder, op ir.Op, args ...*ir.Value) *ir.Value {
	return b.Pure(op, args[0].Type, ir.Native, args...)
}
