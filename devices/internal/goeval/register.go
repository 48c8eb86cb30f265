package goeval

import (
	"bytes"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/host"
	"github.com/kiln-nb/kiln/internal/ints"
	"github.com/kiln-nb/kiln/internal/ir"
)

// Assembly works on a group of lanes at a time, and Go on eight lanes or a line of bytes.
// So a register has room for whole groups and lines. What its spare lanes hold is never used.
const (
	group = 32
	line  = 64
)

type shape struct{ size, lanes int }

// room is how many bytes a step may read or write.
func (s shape) room() int {
	if s.lanes == 1 {
		return 8
	}
	return ints.RoundUp(s.size*ints.RoundUp(s.lanes, group), line)
}

func (s shape) allocate() unsafe.Pointer {
	if s.lanes == 1 {
		return unsafe.Pointer(&new([line / 8]uint64)[0]) // a line, so that threads share none
	}
	return unsafe.Pointer(&host.Aligned(s.room())[0])
}

// A register holds a value. A Bool is a byte, 0 or 1.
type register struct {
	view
	shape
	home unsafe.Pointer
	// A mask that isCounted is true in just its first trues lanes.
	isCounted bool
	trues     int
}

func newRegister(s shape) *register {
	home := s.allocate()
	return &register{view: view{home, -1}, shape: s, home: home}
}

// A view is where a register's lanes are.
type view struct {
	at unsafe.Pointer // home, or the buffer that a load has left them in
	// spread masks the offsets of lanes. It is 0 for a splat that is held as one group, and otherwise all ones.
	spread int
}

func lanes[T any](r *register) []T { return unsafe.Slice((*T)(r.at), r.lanes) }

func (r *register) bytes() []byte { return unsafe.Slice((*byte)(r.at), r.size*r.lanes) }
func (r *register) index() int64  { return *(*int64)(r.at) }

func (r *register) lane(i int) unsafe.Pointer { return unsafe.Add(r.at, i*r.size) }

// eight returns lanes i to i+7.
func eight[T any](v view, i int) *[8]T {
	var lane T
	return (*[8]T)(unsafe.Add(v.at, i&v.spread*int(unsafe.Sizeof(lane))))
}

// count returns how many lanes of type T the register has.
func count[T any](r *register) int {
	var lane T
	return int((uintptr(r.size*r.lanes) + unsafe.Sizeof(lane) - 1) / unsafe.Sizeof(lane))
}

// unary, binary and ternary apply f to each lane. The compiler inlines a literal that is called once
// even if it is long, so every caller gets a copy of the loop, with its own f inlined in turn.
func unary[T, R any](d, x *register, f func(T) R) {
	func() {
		if d.lanes == 1 {
			*(*R)(d.at) = f(*(*T)(x.at))
			return
		}
		d, n, x := d.at, count[R](d), x.view
		for i := 0; i < n; i += 8 {
			d, x := eight[R](view{d, -1}, i), eight[T](x, i)
			d[0] = f(x[0])
			d[1] = f(x[1])
			d[2] = f(x[2])
			d[3] = f(x[3])
			d[4] = f(x[4])
			d[5] = f(x[5])
			d[6] = f(x[6])
			d[7] = f(x[7])
		}
	}()
}

func binary[T, R any](d, x, y *register, f func(T, T) R) {
	func() {
		if d.lanes == 1 {
			*(*R)(d.at) = f(*(*T)(x.at), *(*T)(y.at))
			return
		}
		d, n, x, y := d.at, count[R](d), x.view, y.view
		for i := 0; i < n; i += 8 {
			d, x, y := eight[R](view{d, -1}, i), eight[T](x, i), eight[T](y, i)
			d[0] = f(x[0], y[0])
			d[1] = f(x[1], y[1])
			d[2] = f(x[2], y[2])
			d[3] = f(x[3], y[3])
			d[4] = f(x[4], y[4])
			d[5] = f(x[5], y[5])
			d[6] = f(x[6], y[6])
			d[7] = f(x[7], y[7])
		}
	}()
}

func ternary[C, T any](d, x, y, z *register, f func(C, T, T) T) {
	func() {
		if d.lanes == 1 {
			*(*T)(d.at) = f(*(*C)(x.at), *(*T)(y.at), *(*T)(z.at))
			return
		}
		d, n, x, y, z := d.at, d.lanes, x.view, y.view, z.view
		for i := 0; i < n; i += 8 {
			d, x, y, z := eight[T](view{d, -1}, i), eight[C](x, i), eight[T](y, i), eight[T](z, i)
			d[0] = f(x[0], y[0], z[0])
			d[1] = f(x[1], y[1], z[1])
			d[2] = f(x[2], y[2], z[2])
			d[3] = f(x[3], y[3], z[3])
			d[4] = f(x[4], y[4], z[4])
			d[5] = f(x[5], y[5], z[5])
			d[6] = f(x[6], y[6], z[6])
			d[7] = f(x[7], y[7], z[7])
		}
	}()
}

func assign(d, x *register) step {
	switch {
	case d == x:
		return nil
	case d.lanes == 1:
		return widths[d.size].assign(d, x)
	}
	return func() { copy(d.bytes(), x.bytes()) }
}

// firstLanes returns the step for a mask of the lanes below limit. It writes only those that change.
func firstLanes(d, limit *register, k ir.Kind) step {
	get, mask := moversOf(k).get, d.bytes()
	on := bytes.Repeat([]byte{1}, d.lanes)
	d.isCounted = true
	return func() {
		word := k.Wrap(get(limit.at))
		if k.IsSigned() && int64(word) < 0 {
			word = 0
		}
		n := int(min(word, uint64(len(mask))))
		if n < d.trues {
			clear(mask[n:d.trues])
		} else {
			copy(mask[d.trues:n], on)
		}
		d.trues = n
	}
}

// fold returns the step that combines the first count lanes of x: a group at a time, and then one by one.
func fold(op ir.Op, k ir.Kind, d, x, count *register) step {
	totals, some, one := newRegister(shape{x.size, group}), newRegister(shape{x.size, group}), newRegister(d.shape)
	addSome, addOne := arithmetic(op, k, totals, totals, some, nil), arithmetic(op, k, d, d, one, nil)
	addEach := func(r *register, from, to int) {
		for i := from; i < to; i++ {
			one.at = r.lane(i)
			addOne()
		}
	}
	put, identity := moversOf(k).put, op.Identity(k)
	return func() {
		n := x.atMost(count)
		whole := n / group * group
		put(d.at, identity)
		if whole > 0 {
			copy(totals.bytes(), x.bytes())
			for i := group; i < whole; i += group {
				some.at = x.lane(i)
				addSome()
			}
			addEach(totals, 0, group)
		}
		addEach(x, whole, n)
		some.at, one.at = some.home, one.home // x may be in the launch's memory
	}
}

// atMost returns the Index in count, held to the lanes that there are.
func (s shape) atMost(count *register) int { return int(min(max(count.index(), 0), int64(s.lanes))) }
