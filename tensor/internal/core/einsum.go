package core

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/internal/ir"
)

// A label names an axis in an equation: a letter, or for an axis under "..." its negative place from the end of those.
type label = rune

// A term is an operand with a label for each axis.
type term struct {
	Value
	labels []label
}

// A contraction is an equation that is being worked out.
type contraction struct {
	equation string
	lengths  map[label]int
	uses     map[label]int // by the remaining terms and the output
}

// pairsAmong bounds the search for the next pair to multiply, so that many operands take linear time.
const pairsAmong = 8

// Einsum sums products as an equation such as "ij,jk->ik" says.
func Einsum(equation string, operands ...Value) Value {
	c := contraction{equation: equation, lengths: map[label]int{}, uses: map[label]int{}}
	terms, output := c.parse(operands)
	if outgrowDevice(operands...) {
		return aside(func(x ...Value) Value { return Einsum(equation, x...) }, operands...)
	}
	k := operands[0].Kind()
	for _, v := range operands {
		sameDevice(operands[0], v)
		k = Promote(k, v.Kind())
	}
	clear(c.uses)
	c.count(output, 1)
	for i, t := range terms {
		if t.Value = t.Cast(k); k.IsNarrow() {
			t.Value = t.Cast(ir.Float32)
		}
		terms[i] = c.distinct(t)
		c.count(terms[i].labels, 1)
	}
	for i, t := range terms {
		if terms[i] = c.sumLoose(t); len(terms) > 1 && k.IsInt() {
			terms[i].Value = terms[i].Cast(k) // an Int64 sum would be multiplied by Uint64 in Float64
		}
	}
	for len(terms) > 1 {
		i, j := c.smallestPair(terms[:min(len(terms), pairsAmong)])
		terms[j] = c.multiply(terms[i], terms[j])
		terms[i] = terms[0]
		terms = terms[1:]
	}
	out := terms[0].arranged(output)
	if len(operands) == 1 && !k.IsFloat() {
		return out // a plain sum of integers is Int64
	}
	return out.Cast(k)
}

func (c *contraction) fail(format string, args ...any) {
	Fail("einsum %q: "+format, append([]any{c.equation}, args...)...)
}

func (c *contraction) count(labels []label, change int) {
	for _, l := range labels {
		c.uses[l] += change
	}
}

// labelsOf reads one side's subscripts, where "..." stands for as many axes as dots says, given the number of letters.
func (c *contraction) labelsOf(text string, dots func(letters int) int) []label {
	before, after, hasDots := strings.Cut(text, "...")
	for _, l := range before + after {
		if (l < 'a' || l > 'z') && (l < 'A' || l > 'Z') {
			c.fail("%q is out of place in %q: subscripts are letters, with at most one ...", l, text)
		}
	}
	labels := []label(before)
	for n := dots(len(before + after)); hasDots && n > 0; n-- {
		labels = append(labels, label(-n))
	}
	return append(labels, []label(after)...)
}

func (c *contraction) parse(operands []Value) (terms []term, output []label) {
	left, right, explicit := strings.Cut(strings.Join(strings.Fields(c.equation), ""), "->")
	inputs := strings.Split(left, ",")
	if len(inputs) != len(operands) {
		c.fail("it names %d operands, but %d were given", len(inputs), len(operands))
	}
	mostDots := 0
	for i, v := range operands {
		labels := c.labelsOf(inputs[i], func(letters int) int { return v.Rank() - letters })
		if len(labels) != v.Rank() {
			c.fail("%q does not fit operand %d, of shape %v", inputs[i], i, v.shape)
		}
		for axis, l := range labels {
			known, seen := c.lengths[l]
			length := v.shape[axis]
			if seen && known != length && known != 1 && length != 1 || length != v.shape[slices.Index(labels, l)] {
				c.fail("axis %d of operand %d, of shape %v, should have length %d", axis, i, v.shape, known)
			}
			if !seen || known == 1 {
				c.lengths[l] = length
			}
			mostDots = max(mostDots, -int(l))
		}
		c.count(labels, 1)
		terms = append(terms, term{v, labels})
	}
	if !explicit {
		return terms, slices.DeleteFunc(slices.Sorted(maps.Keys(c.uses)), func(l label) bool { return l > 0 && c.uses[l] > 1 })
	}
	output = c.labelsOf(right, func(int) int { return mostDots })
	for i, l := range output {
		if c.uses[l] == 0 || slices.Index(output, l) < i {
			c.fail("%q must appear once in the output, and in some operand", l)
		}
	}
	return terms, output
}

// distinct drops the axes that t only broadcasts along, and takes the diagonal wherever a label repeats.
func (c *contraction) distinct(t term) term {
	for axis, l := range t.labels {
		rest := slices.Delete(slices.Clone(t.labels), axis, axis+1)
		if t.shape[axis] != c.lengths[l] {
			return c.distinct(term{t.Squeeze(axis), rest})
		}
		if first := slices.Index(t.labels, l); first < axis {
			var axes []int
			for other := range t.labels {
				if other != first && other != axis {
					axes = append(axes, other)
				}
			}
			return c.distinct(term{t.Permute(append(axes, first, axis)...).Diagonal(0), append(slices.Delete(rest, first, first+1), l)})
		}
	}
	return t
}

// arranged returns t with its axes in the order of the labels.
func (t term) arranged(groups ...[]label) Value {
	var axes []int
	for _, l := range slices.Concat(groups...) {
		axes = append(axes, slices.Index(t.labels, l))
	}
	return t.Permute(axes...)
}

// sumLoose sums over the labels that nothing else has.
func (c *contraction) sumLoose(t term) term {
	var axes []int
	var kept []label
	for axis, l := range t.labels {
		if c.uses[l] == 1 {
			axes = append(axes, axis)
		} else {
			kept = append(kept, l)
		}
	}
	if axes == nil {
		return t
	}
	return term{t.Sum(axes...), kept}
}

// roles sorts the labels of two terms by the part that they play in a batched matrix product.
func (c *contraction) roles(a, b term) (batch, rows, summed, columns []label) {
	for _, l := range a.labels {
		switch {
		case !slices.Contains(b.labels, l):
			rows = append(rows, l)
		case c.uses[l] > 2:
			batch = append(batch, l)
		default:
			summed = append(summed, l)
		}
	}
	return batch, rows, summed, slices.DeleteFunc(slices.Clone(b.labels), func(l label) bool { return slices.Contains(a.labels, l) })
}

func (c *contraction) shape(labels []label) []int {
	shape := make([]int, len(labels))
	for i, l := range labels {
		shape[i] = c.lengths[l]
	}
	return shape
}

// smallestPair returns the two terms whose product has the fewest elements.
func (c *contraction) smallestPair(terms []term) (first, second int) {
	least := math.Inf(1)
	for j := range terms {
		for i := range j {
			batch, rows, _, columns := c.roles(terms[i], terms[j])
			size := 1.0
			for _, l := range slices.Concat(batch, rows, columns) {
				size *= float64(c.lengths[l])
			}
			if size < least {
				first, second, least = i, j, size
			}
		}
	}
	return first, second
}

func (c *contraction) multiply(a, b term) term {
	batch, rows, summed, columns := c.roles(a, b)
	size := func(labels []label) int { return product(c.shape(labels)) }
	left := a.arranged(batch, rows, summed).Reshape(size(batch), size(rows), size(summed))
	right := b.arranged(batch, summed, columns).Reshape(size(batch), size(summed), size(columns))
	c.count(batch, -1)
	labels := slices.Concat(batch, rows, columns)
	return term{left.MatMul(right).Reshape(c.shape(labels)...), labels}
}
