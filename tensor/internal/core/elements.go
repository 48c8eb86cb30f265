package core

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/kiln-nb/kiln/internal/ir"
)

// elements are a value's numbers on the host, where looking at them compiles nothing and is the same for every device.
type elements struct {
	kind  ir.Kind
	shape []int // with any lanes as a last axis
	raw   []byte
	title string // the dtype and shape; empty for a Go number
}

func elementsOf(v Value) elements {
	v = v.Detach().WithLanes(0)
	return elements{v.Kind(), v.shape, v.Bytes(), fmt.Sprint(v.Kind(), " ", v.shape)}
}

func elementOf(x float64) elements {
	return elements{kind: ir.Float64, raw: binary.LittleEndian.AppendUint64(nil, math.Float64bits(x))}
}

func (e elements) count() int { return len(e.raw) / e.kind.Size() }

func (e elements) at(i int) float64 { return e.kind.ToFloat(wordAt(e.raw, e.kind, i)) }

// nextNotFinite returns the first NaN or infinity from number i on, or -1.
func (e elements) nextNotFinite(i int) int {
	if !e.kind.IsFloat() {
		return -1
	}
	exponent, size := e.kind.FromFloat(math.Inf(1)), e.kind.Size()
	for n := e.count(); i < n; i++ {
		if bitsAt(e.raw, size, i)&exponent == exponent {
			return i
		}
	}
	return -1
}

// holds reports whether a NaN or an infinity among the elements passes the test.
func (e elements) holds(test func(float64) bool) bool {
	i := e.nextNotFinite(0)
	for i >= 0 && !test(e.at(i)) {
		i = e.nextNotFinite(i + 1)
	}
	return i >= 0
}

// under returns the element that broadcasting to a shape puts at number i.
func (e elements) under(shape []int, i int) (at int) {
	stride, lead := 1, len(shape)-len(e.shape)
	for axis, length := range slices.Backward(e.shape) {
		at += i % shape[lead+axis] % length * stride
		i, stride = i/shape[lead+axis], stride*length
	}
	return at
}

// placeOf returns " at [2 0]", or nothing for a single number.
func (e elements) placeOf(i int) string {
	if len(e.shape) == 0 {
		return ""
	}
	index := make([]int, len(e.shape))
	for axis, length := range slices.Backward(e.shape) {
		index[axis], i = i%length, i/length
	}
	return fmt.Sprint(" at ", index)
}

func (e elements) format(x float64) string {
	if e.kind.IsFloat() && e.kind != ir.Float64 {
		return strconv.FormatFloat(x, 'g', -1, 32)
	}
	return strconv.FormatFloat(x, 'g', -1, 64)
}

func (e elements) text(i int) string { return e.format(e.at(i)) }

// one describes element number i.
func (e elements) one(i int) string {
	if e.title == "" {
		return e.text(i)
	}
	return e.title + ", " + e.text(i) + e.placeOf(i)
}

// summary gives the range of the finite elements, and counts the others.
func (e elements) summary() string {
	switch e.count() {
	case 0:
		return e.title + ", empty"
	case 1:
		return e.one(0)
	}
	type tally struct{ count, first int }
	lo, hi, others := math.Inf(1), math.Inf(-1), map[string]tally{}
	for i := e.count() - 1; i >= 0; i-- {
		if x := e.at(i); math.IsNaN(x) || isInf(x) {
			name := e.format(x)
			others[name] = tally{others[name].count + 1, i}
		} else {
			lo, hi = min(lo, x), max(hi, x)
		}
	}
	text := e.title
	if lo <= hi {
		text += ", from " + e.format(lo) + " to " + e.format(hi)
	}
	for _, name := range []string{"NaN", "+Inf", "-Inf"} {
		if t := others[name]; t.count > 0 {
			text += fmt.Sprintf(", with %d %s (the first%s)", t.count, name, e.placeOf(t.first))
		}
	}
	return text
}
