// Package origin tells compiled code which line of a notebook called it.
package origin

import (
	"fmt"
	"sync/atomic"
)

// A Pos is a place in a cell. The zero Pos is unknown.
type Pos uint64

const (
	lineBits   = 24
	columnBits = 16
	gradient   = 1 << (columnBits - 1) // a flag, above the column itself
)

// At returns the position In[cell]:line:column. A line or column too large to store is clamped.
func At(cell, line, column int) Pos {
	line, column = min(line, 1<<lineBits-1), min(column, gradient-1)
	return Pos(cell)<<(lineBits+columnBits) | Pos(line)<<columnBits | Pos(column)
}

// Cell returns the cell's execution count.
func (p Pos) Cell() int { return int(p >> (lineBits + columnBits)) }

// Line counts from 1.
func (p Pos) Line() int { return int(p >> columnBits & (1<<lineBits - 1)) }

// Column counts bytes from 1.
func (p Pos) Column() int { return int(p & (gradient - 1)) }

// Gradient returns the same place, as the origin of work on the gradient of the call there.
func (p Pos) Gradient() Pos {
	if p == 0 {
		return 0
	}
	return p | gradient
}

// Plain undoes Gradient.
func (p Pos) Plain() Pos { return p &^ gradient }

// IsGradient reports whether Gradient gave p.
func (p Pos) IsGradient() bool { return p&gradient != 0 }

// String returns "In[3]:2:9", or "" for an unknown position.
func (p Pos) String() string {
	if p == 0 {
		return ""
	}
	return fmt.Sprintf("In[%d]:%d:%d", p.Cell(), p.Line(), p.Column())
}

var current atomic.Uint64

// Set records the position of a call that a cell is about to make into compiled code.
func Set(p Pos) { current.Store(uint64(p)) }

// Current returns the position last set. Goroutines share it, so it may label
// work but must not decide anything.
func Current() Pos { return Pos(current.Load()) }
