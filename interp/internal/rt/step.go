package rt

import "github.com/kiln-nb/kiln/internal/origin"

// An Op is what a step does. The short functions that return one are marked noinline,
// because the compiler inlines nothing into the closures of a function that it has inlined.
type Op func(*Frame)

// A Step is one operation of a function, and its line marker.
type Step struct {
	Pos origin.Pos
	Do  Op
}

// Steps are operations that follow one another with no branch between.
type Steps []Step

// Run performs the steps, unless the frame has failed.
func (steps Steps) Run(fr *Frame) {
	if !fr.Failed {
		(&Block{Steps: steps}).Run(fr)
	}
}

// A Test decides a branch. It cannot panic.
type Test func(*Frame) bool

// A Block is steps, and where to go after them: to Then if there is a Test and it passes, else to Next. Nil returns.
type Block struct {
	Steps      Steps
	Test       Test
	Then, Next *Block
}

// Run performs blocks from b on, until the function returns or fails. A panic fails the frame
// instead of unwinding, because yaegi searches its syntax tree for each call that it unwinds.
func (b *Block) Run(fr *Frame) {
	finished := false
	defer func() {
		if !finished {
			fr.caught(recover())
		}
	}()
blocks:
	for b != nil {
		for _, step := range b.Steps {
			fr.Pos = step.Pos
			if step.Do(fr); fr.Failed {
				break blocks
			}
		}
		if b.Test != nil && b.Test(fr) {
			b = b.Then
		} else {
			b = b.Next
		}
	}
	finished = true
}

// Suspend makes yaegi leave the function as if it had failed, so that Resume can go on from b.
func (fr *Frame) Suspend(b *Block) { fr.resume, fr.Failed = b, true }

// Resume finishes the call if it was suspended.
func (fr *Frame) Resume() {
	if b := fr.resume; b != nil {
		fr.resume, fr.Failed = nil, false
		b.Run(fr)
	}
}
