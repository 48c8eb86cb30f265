package preview

import (
	"fmt"
	"math"
	"slices"

	"github.com/kiln-nb/kiln/internal/ints"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/viz/internal/array"
	"github.com/kiln-nb/kiln/viz/internal/style"
)

const (
	mostCopied       = 1 << 20 // elements that are brought to the host, which needs no kernel
	mostTiles        = 384     // along a side of a heatmap
	mostPoints       = 1024    // of a line
	sampleSide       = 192
	sampleSideOnDisk = 64 // each element may cost a page of the file
)

// A tally sums up some values. Its range and mean are those of the finite ones.
type tally struct{ finite, lo, hi, mean, nans, infinities float64 }

func tallyOf(v float64) tally {
	switch {
	case math.IsNaN(v):
		return tally{nans: 1}
	case math.IsInf(v, 0):
		return tally{infinities: 1}
	}
	return tally{finite: 1, lo: v, hi: v, mean: v}
}

func (t *tally) add(u tally) {
	t.nans, t.infinities = t.nans+u.nans, t.infinities+u.infinities
	if u.finite == 0 {
		return
	}
	if t.finite == 0 || u.lo < t.lo {
		t.lo = u.lo
	}
	if t.finite == 0 || u.hi > t.hi {
		t.hi = u.hi
	}
	t.finite += u.finite
	share := u.finite / t.finite
	t.mean += u.mean*share - t.mean*share // which cannot overflow
}

func (t tally) count() int { return int(t.finite + t.nans + t.infinities) }

// facts gives the range and mean, and counts the values that are not finite.
func (t tally) facts() (facts []string) {
	if t.finite > 0 {
		mean := t.mean
		if math.Abs(mean) < 1e-14*max(-t.lo, t.hi) {
			mean = 0 // it is only rounding
		}
		figures := style.Figures(t.lo, t.hi, 4)
		facts = append(facts, fmt.Sprintf("min %.*g · max %.*g · mean %.*g", max(6, figures), t.lo, max(6, figures), t.hi, figures, mean))
	}
	if t.nans > 0 {
		facts = append(facts, style.Count(int(t.nans))+" NaN")
	}
	if t.infinities > 0 {
		facts = append(facts, style.Count(int(t.infinities))+" Inf")
	}
	return facts
}

// A census is a matrix cut into tiles, with a tally for each. Its pairs are down and across.
type census struct {
	first, size [2]int // of the part that it covers
	tile        [2]int // the size of one; those at the far edges may be smaller
	tiles       [2]int
	tallies     []tally
	sampled     bool
}

func newCensus(size [2]int, most int) *census {
	c := &census{size: size}
	if size[0] == 1 {
		most = mostPoints
	}
	for axis, length := range size {
		least := max(1, ints.CeilDiv(length, most))
		c.tile[axis] = least
		for tile := min(least*3/2, least+most); tile >= least; tile-- {
			if length%tile == 0 { // which spares a kernel its padding
				c.tile[axis] = tile
			}
		}
		c.tiles[axis] = ints.CeilDiv(length, c.tile[axis])
	}
	c.tallies = make([]tally, c.tiles[0]*c.tiles[1])
	return c
}

func (c *census) add(row, column int, v float64) {
	c.tallies[(row-c.first[0])/c.tile[0]*c.tiles[1]+(column-c.first[1])/c.tile[1]].add(tallyOf(v))
}

func (c *census) total() (t tally) {
	for _, u := range c.tallies {
		t.add(u)
	}
	return t
}

// takeCensus sees t as a matrix of that size, and reads all of it if it is in memory.
func takeCensus(t *tensor.Tensor, size [2]int, isStored bool) *census {
	switch {
	case t.Size() <= mostCopied:
		c, values := newCensus(size, mostTiles), t.Float64s()
		for row := range size[0] {
			for column, v := range values[row*size[1]:][:size[1]] {
				c.add(row, column, v)
			}
		}
		return c
	case array.OnDisk(t):
		return sample(t, size, sampleSideOnDisk)
	case !isStored:
		return sample(t, size, sampleSide)
	}
	c := newCensus(size, mostTiles)
	c.reduce(t.Reshape(size[:]...))
	return c
}

// sample reads one element of each tile. The first and last rows and columns are among them.
func sample(t *tensor.Tensor, size [2]int, side int) *census {
	c := newCensus(size, side)
	c.sampled = true
	place := func(axis, tile int) int {
		return min(size[axis]-1, tile*c.tile[axis]+(c.tile[axis]-1)*tile/max(1, c.tiles[axis]-1))
	}
	offsets := make([]int, len(c.tallies))
	for i := range offsets {
		offsets[i] = place(0, i/c.tiles[1])*size[1] + place(1, i%c.tiles[1])
	}
	for i, v := range array.Peek(t, offsets).Float64s() {
		c.tallies[i] = tallyOf(v)
	}
	return c
}

// reduce fills the tallies on the matrix's device: by three reductions, and five more if some value is not finite.
func (c *census) reduce(matrix *tensor.Tensor) {
	float := tensor.Float32
	if d := matrix.DType(); slices.Contains([]tensor.DType{tensor.Float64, tensor.Int32, tensor.Uint32, tensor.Int64, tensor.Uint64}, d) &&
		tensor.Supports(matrix.Device(), tensor.Float64) {
		float = tensor.Float64
	}
	// Each reduction has operands of its own, since one that they shared would be stored.
	x := func() *tensor.Tensor { return matrix.Cast(float) }
	tiled := func(t *tensor.Tensor, fill float64) *tensor.Tensor {
		for axis, length := range c.size {
			if spare := c.tiles[axis]*c.tile[axis] - length; spare > 0 {
				t = t.Pad(axis, 0, spare, fill)
			}
		}
		return t.Reshape(c.tiles[0], c.tile[0], c.tiles[1], c.tile[1])
	}
	inf, n, area := math.Inf(1), len(c.tallies), float64(c.tile[0]*c.tile[1])
	measure := func(values func(otherwise float64) *tensor.Tensor, more ...*tensor.Tensor) []float64 {
		return tensor.Stack(0, append([]*tensor.Tensor{
			tiled(values(0).Mul(1/area), 0).Sum(1, 3), tiled(values(inf), inf).Min(1, 3), tiled(values(-inf), -inf).Max(1, 3),
		}, more...)...).Float64s()
	}
	found := append(measure(func(float64) *tensor.Tensor { return x() }), make([]float64, 2*n)...)
	if slices.ContainsFunc(found, func(v float64) bool { return !array.Finite(v) }) {
		count := func(mask *tensor.Tensor) *tensor.Tensor { return tiled(mask.Cast(float), 0).Sum(1, 3) }
		found = measure(func(otherwise float64) *tensor.Tensor { return tensor.Where(x().Abs().Lt(inf), x(), otherwise) },
			count(x().IsNaN()), count(x().IsInf()))
	}
	length := func(axis, tile int) int { return min(c.tile[axis], c.size[axis]-tile*c.tile[axis]) }
	for i := range c.tallies {
		t := tally{lo: found[n+i], hi: found[2*n+i], nans: found[3*n+i], infinities: found[4*n+i]}
		if t.finite = float64(length(0, i/c.tiles[1])*length(1, i%c.tiles[1])) - t.nans - t.infinities; t.finite > 0 {
			t.mean = min(max(found[i]*(area/t.finite), t.lo), t.hi)
		}
		c.tallies[i] = t
	}
}
