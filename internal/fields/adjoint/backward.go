// Package adjoint gives the gradients of field kernels, in reverse mode.
//
// From the IR of each launch it derives two kernels. The forward one also keeps, on a tape, what the reverse
// one cannot compute again: loaded values, variables, and where loops kept theirs. So no field is ever restored,
// and the cost follows the work done. Each memory has a shadow with the same offsets, so layouts need no code here.
package adjoint

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/fields/storage"
)

var running atomic.Bool

// Backward zeroes loss, runs forward, and leaves in each x's Grad the derivative of loss by what
// x held on entry. Where it cannot be sure of that it panics with an error, and leaves them as they were.
func Backward(forward func(), loss *storage.Field, xs ...*storage.Field) {
	if err := checkArguments(forward, loss, xs); err != nil {
		panic(fmt.Errorf("field.Backward: %w", err))
	}
	if !running.CompareAndSwap(false, true) {
		panic(errors.New("field.Backward: another Backward is running, and there can be only one at a time; call it after that one has returned"))
	}
	defer running.Store(false)
	t, err := newTape()
	if err != nil {
		panic(err)
	}
	defer t.free()
	if err := t.differentiate(forward, loss, xs); err != nil {
		panic(err)
	}
}

func checkArguments(forward func(), loss *storage.Field, xs []*storage.Field) error {
	if forward == nil {
		return errors.New("forward is nil")
	}
	l, err := loss.Layout()
	switch {
	case err != nil:
		return fmt.Errorf("the loss: %w", err)
	case loss.Format() != nil || !differentiable(loss.Element.Kind) || len(loss.Element.Shape) > 0:
		return fmt.Errorf("the loss holds %v, but must be one float32 or float64; make it with field.New[float32]()", contents(loss))
	case slices.ContainsFunc(l.Shape, func(n int) bool { return n != 1 }) || l.Grain != nil:
		return fmt.Errorf("the loss has shape %v, but must be one dense cell; make it with field.New[%v](), and add into it with AtomicAdd", l.Shape, contents(loss))
	}
	for i, x := range xs {
		switch _, err := x.Layout(); {
		case err != nil:
			return fmt.Errorf("argument %d: %w", i+3, err)
		case x.Format() != nil || !x.HasFloats():
			return fmt.Errorf("argument %d holds %v, which has no gradient; use a field of floats", i+3, contents(x))
		case x == loss:
			return fmt.Errorf("argument %d is the loss, which Backward zeroes; use a field of its own for each", i+3)
		}
	}
	return nil
}

func contents(f *storage.Field) any {
	if f.Format() != nil {
		return f.Format()
	}
	return f.Element.Go
}

func (t *Tape) differentiate(forward func(), loss *storage.Field, xs []*storage.Field) error {
	loss.Fill(unsafe.Pointer(new(float64)))
	for offset, size := range loss.Entry().Ranges {
		t.loss = place{loss.Memory(), span{offset, offset + size}}
	}
	entries := make([]*storage.Entry, len(xs))
	for i, x := range xs {
		shadow, err := t.shadows.need(x.Memory(), true)
		if err != nil {
			return err
		}
		entries[i] = x.Entry()
		for offset, size := range entries[i].Ranges {
			shadow.mark(span{offset, offset + size})
		}
	}

	if err := t.findExposures(); err != nil {
		return err
	}
	t.run(forward)
	if err := t.verdict(); err != nil {
		return fmt.Errorf("field.Backward: %w", err)
	}
	t.warnOfExposure()

	reached := t.isMarked(t.loss)
	t.shadows.unmark()
	if reached {
		one := binary.LittleEndian.AppendUint64(nil, loss.Element.Kind.FromFloat(1))
		copy(t.shadows.of[t.loss.memory].Bytes[t.loss.lo:t.loss.hi], one)
		if err := t.rewind(); err != nil {
			return err
		}
	}
	for i, x := range xs {
		entries[i].SetGrad(t.shadows.of[x.Memory()].Bytes)
	}
	return nil
}

func (t *Tape) run(forward func()) {
	defer t.end()
	defer storage.Observe(t.observe)()
	recording.Store(t)
	defer recording.Store(nil)
	forward()
}
