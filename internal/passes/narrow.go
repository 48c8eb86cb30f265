package passes

import (
	"fmt"
	"math"
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/passes/words"
)

// narrow leaves a grouped kernel only scalars of Bool, Int32, Uint32 and Float32. An Index remains just
// as another name for a word, where the IR asks for one: Task, Thread, a For and an address.
//
// A shorter integer is extended to a word. A value of 64 bits is two Uint32s, and so is each Param.
// Both words are always written. Where the value's range is known the high word follows from the low one,
// and prune drops the high words that nothing needs, such as those of addresses:
//
//	v1 index = mul task 3       v1 uint32 = mul task 3
//	v2 int64 = load data0 v1    v2 uint32 = shl v1 1
//	                            v3 uint32 = load data0 v2
//	                            v4 uint32 = load data0 v2+1
//
// That holds for a launch of fewer than 2^31 tasks, on buffers of fewer than 2^31 elements.
func narrow(k *ir.Kernel, target Target) *ir.Kernel {
	n := &narrower{group: k.Group, parts: map[*ir.Value][]*ir.Value{}, quotients: map[division]words.Pair{}, buffers: wordBuffers(k)}
	out := ir.Rewrite(k, func(c *ir.Copier, v *ir.Value) (*ir.Value, bool) {
		n.Builder, n.pairs = c.Builder, words.On(c.Builder)
		n.instruction(v)
		return nil, true
	})
	for i, buf := range k.Buffers {
		out.Buffers[i] = n.buffers[buf]
	}
	out.Params, out.Status = slices.Repeat([]ir.Kind{ir.Uint32}, 2*len(k.Params)), n.buffers[k.Status]
	return prune(out, target)
}

// beyondWords returns an error if k does what narrow cannot emulate.
func beyondWords(k *ir.Kernel, _ Target) (err error) {
	const wideAtomic = "kernel %s needs %s on %v, but this device has atomics only up to 32 bits: use a 32-bit type, or another device"
	k.Body.Walk(func(v *ir.Value) {
		isAtomic := v.Op == ir.Atomic && v.Buffer.Space != ir.Scratch
		if v.Type.Kind == ir.Float64 && (v.Op == ir.Atomic || v.Op.IsArithmetic() && !worksOnBits(v.Op)) {
			err = fmt.Errorf("kernel %s computes in float64, which this device lacks: use float32, or another device", k.Name)
		} else if isWide(v.Type.Kind) && (v.Op == ir.Swap || isAtomic && !goesByWords(ir.Op(v.Imm))) {
			err = fmt.Errorf(wideAtomic, k.Name, "an atomic update", v.Type.Kind)
		}
		for _, a := range v.Args {
			if a.Op == ir.Atomic && isWide(a.Type.Kind) && a.Buffer.Space != ir.Scratch && err == nil {
				err = fmt.Errorf(wideAtomic, k.Name, "the result of an atomic update", a.Type.Kind)
			}
		}
	})
	return err
}

type narrower struct {
	*ir.Builder
	pairs     words.Writer
	group     int
	known     ranger                    // about the old kernel's values
	parts     map[*ir.Value][]*ir.Value // what each of those has become: lane by lane, low word first
	quotients map[division]words.Pair
	buffers   map[*ir.Buffer]*ir.Buffer
}

func isWide(k ir.Kind) bool { return k.Size() == 8 }

// wordKind returns the kind of the words that hold a k.
func wordKind(k ir.Kind) ir.Kind {
	switch {
	case k == ir.Bool || k == ir.Float32:
		return k
	case k.IsSigned() && !isWide(k):
		return ir.Int32
	}
	return ir.Uint32
}

func (n *narrower) uint(x uint64) *ir.Value { return n.Word(ir.Scalar(ir.Uint32), x) }

// low returns the first word of an old value.
func (n *narrower) low(v *ir.Value) *ir.Value { return n.parts[v][0] }

// wrap returns the k in the low bits of a word.
func (n *narrower) wrap(x *ir.Value, k ir.Kind) *ir.Value {
	x = n.Bitcast(x, wordKind(k))
	spare := int64(32 - k.Bits())
	switch {
	case spare <= 0 || k == ir.Bool:
		return x
	case k.IsSigned():
		return n.With(ir.Shr, n.With(ir.Shl, x, spare), spare)
	}
	return n.With(ir.And, x, int64(k.Highest()))
}

// truncate returns the words of the k in the low bits of a pair.
func (n *narrower) truncate(x words.Pair, k ir.Kind) []*ir.Value {
	if isWide(k) {
		return []*ir.Value{x.Lo, x.Hi}
	}
	return []*ir.Value{n.wrap(x.Lo, k)}
}

// eachWord returns what write makes of each word of v.
func (n *narrower) eachWord(v *ir.Value, write func(i int, word *ir.Value) *ir.Value) []*ir.Value {
	made := make([]*ir.Value, len(n.parts[v]))
	for i, word := range n.parts[v] {
		made[i] = write(i, word)
	}
	return made
}

func (n *narrower) instruction(v *ir.Value) {
	made := n.translate(v)
	n.parts[v] = made
	if v.Op.IsPure() && isWide(v.Type.Kind) && v.Type.IsInt() && !v.Type.IsVector() {
		n.known.narrow(v, anything) // remembered, so that a long chain of operations keeps its range
	}
}

func (n *narrower) translate(v *ir.Value) []*ir.Value {
	k := v.Type.Kind
	switch v.Op {
	case ir.Const:
		if !isWide(k) {
			return []*ir.Value{n.Word(ir.Scalar(wordKind(k)), v.Imm)}
		}
		return n.truncate(n.pairs.Constant(v.Imm), k)
	case ir.Param:
		word := func(i uint64) *ir.Value { return n.Pure(ir.Param, ir.Scalar(ir.Uint32), 2*v.Imm+i) }
		return n.truncate(words.Pair{Lo: word(0), Hi: word(1)}, k)
	case ir.Task:
		n.known.narrow(v, interval{0, math.MaxInt32 - 1})
		return n.fromIndex(n.Task())
	case ir.Thread:
		n.known.narrow(v, interval{0, int64(n.group - 1)})
		return n.fromIndex(n.Thread())
	case ir.Splat:
		return slices.Repeat(n.parts[v.Args[0]], v.Type.Lanes)
	case ir.Join:
		return slices.Concat(n.parts[v.Args[0]], n.parts[v.Args[1]])
	case ir.Half:
		whole := n.parts[v.Args[0]]
		return whole[int(v.Imm)*len(whole)/2:][:len(whole)/2]
	case ir.Select:
		return n.eachWord(v.Args[1], func(i int, x *ir.Value) *ir.Value { return n.Select(n.low(v.Args[0]), x, n.parts[v.Args[2]][i]) })
	case ir.Var:
		return n.eachWord(v.Args[0], func(_ int, x *ir.Value) *ir.Value { return n.Var(x) })
	case ir.Get:
		return n.eachWord(v.Args[0], func(_ int, x *ir.Value) *ir.Value { return n.Get(x) })
	case ir.Set:
		for i, variable := range n.parts[v.Args[0]] {
			n.Set(variable, n.parts[v.Args[1]][i])
		}
	case ir.Load, ir.Store, ir.Atomic, ir.Swap, ir.Watch:
		return n.access(v)
	case ir.Convert, ir.Bitcast:
		return n.convert(v)
	case ir.For:
		n.loop(v)
	case ir.If, ir.While:
		n.branch(v)
	case ir.Barrier, ir.Halt:
		n.Effect(v.Op, v.Type, v.Imm, nil)
	default:
		return n.compute(v)
	}
	return nil
}

func (n *narrower) fromIndex(i *ir.Value) []*ir.Value {
	return n.truncate(n.pairs.Extend(n.Convert(i, ir.Int32)), ir.Index)
}

// block writes blk, given what assume adds to the ranges.
func (n *narrower) block(blk *ir.Block, assume func()) {
	n.known.inside(func() {
		assume()
		for _, v := range blk.Values {
			n.instruction(v)
		}
	})
}

func (n *narrower) branch(v *ir.Value) {
	n.Like(v, v.Type, n.parts[v.Args[0]], nil, func(blk *ir.Block) {
		n.block(blk, func() { n.known.assume(v.Args[0], blk == v.Body, rangeDepth) })
	})
	if v.Op == ir.If && slices.ContainsFunc(v.Body.Values, func(inner *ir.Value) bool { return inner.Op == ir.Halt }) {
		n.known.assume(v.Args[0], false, rangeDepth)
	}
}

// loop keeps a For whose index, or else whose distance from the start, stays within a word. Any other counts in two.
func (n *narrower) loop(v *ir.Value) {
	body := func(index []*ir.Value) {
		n.parts[v] = index
		n.block(v.Body, func() {
			n.known.order(v.Args[0], v, 0)
			n.known.order(v, v.Args[1], 1)
		})
	}
	least, most := n.known.rangeOf(v.Args[0]).lo, n.known.rangeOf(v.Args[1]).hi
	if most <= least {
		return
	}
	if least >= math.MinInt32 && most <= math.MaxInt32-int64(v.Imm) {
		// The ends of an empty loop may be anywhere.
		lo, hi := n.clamped(v.Args[0], ir.Min, most), n.clamped(v.Args[1], ir.Max, least)
		n.For(lo, hi, int(v.Imm), func(i *ir.Value) { body(n.fromIndex(i)) })
		return
	}
	first, end := n.pair(v.Args[0]), n.pair(v.Args[1])
	if span := longestSpan(v); span > 0 && span < math.MaxInt32-int64(v.Imm) {
		length := n.Select(n.pairs.Compare(ir.Lt, first, end, true), n.Sub(end.Lo, first.Lo), n.uint(0))
		length = n.With(ir.Min, n.Bitcast(length, ir.Int32), span) // which shows printers that the loop is short
		n.For(n.Index(0), n.Convert(length, ir.Index), int(v.Imm), func(i *ir.Value) {
			body(n.truncate(n.pairs.Add(first, n.pairs.Extend(n.Bitcast(n.Convert(i, ir.Int32), ir.Uint32))), ir.Index))
		})
		return
	}
	lo, hi, more := n.Var(first.Lo), n.Var(first.Hi), n.Var(n.pairs.Compare(ir.Lt, first, end, true))
	n.While(more, func() {
		i := words.Pair{Lo: n.Get(lo), Hi: n.Get(hi)}
		body(n.truncate(i, ir.Index))
		// What is left is compared with the step, since the next index may overflow.
		step := n.pairs.Constant(v.Imm)
		next := n.pairs.Add(i, step)
		n.Set(lo, next.Lo)
		n.Set(hi, next.Hi)
		n.Set(more, n.pairs.Compare(ir.Lt, step, n.pairs.Sub(end, i), false))
	})
}

// clamped returns v as the Index that a word holds, after a Min or Max with limit if that takes it.
func (n *narrower) clamped(v *ir.Value, op ir.Op, limit int64) *ir.Value {
	x := n.pair(v)
	if !n.fits(ir.Int32, v) {
		x = n.extreme(op, x, n.pairs.Constant(uint64(limit)), true)
	}
	return n.Convert(n.Bitcast(x.Lo, ir.Int32), ir.Index)
}
