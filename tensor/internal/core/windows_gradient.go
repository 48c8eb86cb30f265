package core

import (
	"github.com/kiln-nb/kiln/internal/ints"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
	"github.com/kiln-nb/kiln/tensor/internal/index"
)

// The gradients of a convolution, from that of its result, g. Channels are last, and weights are [height, width, channels, out].

const (
	// A product with fewer columns than this takes about as long as one with so many.
	fewestColumns = 24
	// Storing an element and reading it back costs about as much as this many multiplications.
	priceOfStoring = 48
	// Windows that overlap are stored only if they are at most this many times the size of g.
	mostStoredWindows = 16
)

// filterGradient returns the gradient of the weights, from the images' windows.
func filterGradient(patches, g Value) Value {
	height, width, channels, outs := patches.shape[3], patches.shape[4], patches.shape[5], g.shape[3]
	// One product for each row of the window, whose elements lie side by side; and for each share of the batch, to occupy the threads.
	shares := index.GCD(g.shape[0], 8)
	places := product(g.shape[:3]) / shares
	rows := patches.Reshape(shares, places, height, width*channels).Permute(0, 2, 3, 1)
	slopes := g.Reshape(shares, 1, places, outs).Expand(shares, height, places, outs)
	parts := batchProduct(rows.Reshape(shares*height, width*channels, places), slopes.Reshape(shares*height, places, outs))
	return parts.Reshape(shares, height, width, channels, outs).Sum(0)
}

// imageGradient returns the gradient of images of that shape, which were placed at offset.
func imageGradient(g, w Value, stride int, offset [2]int, shape []int) Value {
	height, width, channels, outs := w.shape[0], w.shape[1], w.shape[2], w.shape[3]
	if product(shape) == 0 || outs == 0 {
		return Value{node: graph.NewLiteral(g.Device(), g.Kind(), product(shape), 0), shape: shape}
	}
	var sum Value
	size := [2]int{max(height, offset[0]+shape[1]), max(width, offset[1]+shape[2])}
	stride = min(stride, max(size[0], size[1])) // past which only the first window meets the images
	taps, depth := ints.CeilDiv(height, stride)*ints.CeilDiv(width, stride), height*width*channels
	asConvolution := float64(taps*outs) * max(fewestColumns, float64(stride)*float64(stride*channels))
	switch {
	case asConvolution > float64(depth*(outs+priceOfStoring)) && (taps == 1 || depth <= mostStoredWindows*outs):
		sum = byWindows(g.untangled(), w, stride, size)
	case stride == 1:
		return convolve(g, w.Flip(0).Flip(1).T(), 1, [2]int{height - 1 - offset[0], width - 1 - offset[1]},
			[2]int{shape[1] + height - 1, shape[2] + width - 1})
	default:
		sum = byPhases(g, w, stride, size)
	}
	// A reader that transposes would otherwise have to gather each term.
	return sum.like(graph.NewStored(sum.node), sum.shape).WithGradientOf(sum).
		shifted(1, -offset[0], shape[1]).shifted(2, -offset[1], shape[2])
}

// byWindows covers images of at least that size. One product gives each window's gradient, and those are added up.
func byWindows(g, w Value, stride int, size [2]int) Value {
	batch, down, across, outs := g.shape[0], g.shape[1], g.shape[2], g.shape[3]
	height, width, channels := w.shape[0], w.shape[1], w.shape[2]
	slopes := batchProduct(g.Reshape(1, batch*down*across, outs), w.Reshape(1, height*width*channels, outs).T().dense())
	// A pixel's channels count as places along its row, which gives the sums longer runs.
	sum := slopes.Reshape(batch, down, across, height, width*channels).Transpose(2, 3).
		overlaid(1, min(stride, size[0]), size[0]).overlaid(2, min(stride, size[1])*channels, size[1]*channels)
	return sum.Reshape(batch, sum.shape[1], -1, channels)
}

// byPhases does the same by one convolution without a stride, whose channels are each square of stride × stride pixels.
func byPhases(g, w Value, stride int, size [2]int) Value {
	rows, columns, channels, outs := ints.CeilDiv(w.shape[0], stride), ints.CeilDiv(w.shape[1], stride), w.shape[2], w.shape[3]
	down, across := ints.CeilDiv(size[0], stride), ints.CeilDiv(size[1], stride)
	phases := w.shifted(0, 0, rows*stride).shifted(1, 0, columns*stride).Reshape(rows, stride, columns, stride, channels, outs).
		Flip(0).Flip(2).Permute(0, 2, 5, 1, 3, 4).Reshape(rows, columns, outs, -1)
	squares := convolve(g, phases, 1, [2]int{rows - 1, columns - 1}, [2]int{down + rows - 1, across + columns - 1})
	return squares.Reshape(-1, down, across, stride, stride*channels).Transpose(2, 3).Reshape(-1, down*stride, across*stride, channels)
}
