// Package ir is the typed, structured form in which front ends describe a
// compute kernel, passes improve it, and devices receive it.
//
// A kernel's body is one task. A launch runs tasks 0 to n-1 in any order, on
// any number of threads. Every instruction is defined before its uses, in
// the same block or one around it.
package ir

import "github.com/kiln-nb/kiln/internal/ints"

// A Kernel is a function that a device can launch. It does not change once built.
type Kernel struct {
	Name    string
	Buffers []*Buffer
	Params  []Kind // the scalar arguments
	Body    *Block
	// Tuned is set if whatever wrote it has left nothing redundant, and has chosen its loops for vectors.
	// The passes then take less time. No turn of such a kernel's Lanes loops has scratch memory to itself.
	Tuned bool
	// Group is set by the passes for a device that runs each task as a work group: it is how many threads
	// then run Body. Such a kernel's Scratch is private to each thread. A front end that sets it
	// writes a Tuned kernel with its own Thread, Shared and Barrier, and with no Update.
	Group int
	// Status, if not nil, is the last Argument of a grouped kernel. It is the back end's own: see StatusWords.
	Status *Buffer
}

// A Space is where a buffer lives.
type Space uint8

// The spaces.
const (
	Argument Space = iota // given at launch; one that is written overlaps no other
	Scratch               // private to a task, and undefined when it starts
	Table                 // constant
	Shared                // like Scratch, but one for all the threads of a work group
)

// Mixed is the Elem of an Argument that holds several kinds. An index into it counts
// elements of the kind that is loaded or stored.
const Mixed = Void

// A Buffer is an array that a kernel loads from or stores to.
type Buffer struct {
	Space  Space
	Number int      // among the kernel's buffers of that space
	Elem   Kind     // or Mixed
	Len    int      // of scratch and tables
	Words  []uint64 // a table's contents
}

// A thread cannot end a launch, so a grouped kernel has no Check, Bound or Poll. It uses
// these Uint32s of its Status instead, which are zero when the launch starts.
const (
	StatusFault  = 0 // the number of a fault, plus one
	StatusStop   = 1 // set by the host, or after a fault, to have long loops end
	StatusDetail = 2 // low word first
	StatusLimit  = 4 // likewise
	StatusWords  = 8
)

// A Block is a sequence of instructions.
type Block struct {
	Values []*Value

	parent *Block
	isLoop bool
	closed bool
}

// A Value is an instruction, and its result if it has one.
type Value struct {
	Op         Op
	Type       Type
	Args       []*Value
	Imm        uint64
	Buffer     *Buffer
	Body, Else *Block // Else is nil where there is none
	ID         int    // unique in the kernel

	block *Block
}

// Constant returns v's word if it is the same known number in every lane.
func (v *Value) Constant() (word uint64, ok bool) {
	if v.Op == Splat {
		v = v.Args[0]
	}
	return v.Imm, v.Op == Const
}

// Is reports whether v is the constant word in every lane.
func (v *Value) Is(word uint64) bool {
	got, ok := v.Constant()
	return ok && got == word
}

// Walk calls visit for each instruction in order, and for a loop or branch before its blocks.
func (blk *Block) Walk(visit func(*Value)) {
	if blk == nil {
		return
	}
	for _, v := range blk.Values {
		visit(v)
		v.Body.Walk(visit)
		v.Else.Walk(visit)
	}
}

// ScratchAlignment is the boundary on which each scratch buffer starts: a cache line.
const ScratchAlignment = 64

// ScratchLayout places the scratch buffers in one area, and returns their offsets by Number and its size.
func (k *Kernel) ScratchLayout() (offsets []int, bytes int) {
	for _, buf := range k.Buffers {
		if buf.Space == Scratch {
			offsets = append(offsets, bytes)
			bytes += ints.RoundUp(buf.Len*buf.Elem.Size(), ScratchAlignment)
		}
	}
	return offsets, bytes
}

// Count returns how many buffers the kernel has in a space.
func (k *Kernel) Count(space Space) int {
	n := 0
	for _, buf := range k.Buffers {
		if buf.Space == space {
			n++
		}
	}
	return n
}

// Source returns which lane of its operands, counting on through the second, goes to lane i of a Zip, an Unzip or a Slide.
func (v *Value) Source(i int) int {
	switch v.Op {
	case Unzip:
		return 2*i + int(v.Imm)
	case Slide:
		return i + int(v.Imm)
	}
	return i%2*v.Type.Lanes + (int(v.Imm)*v.Type.Lanes+i)/2
}
