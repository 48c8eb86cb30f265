package core

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
)

// Images come and go as [batch, channels, height, width]. In between, their channels are last.

func (v Value) channelsLast() Value  { return v.Permute(0, 2, 3, 1) }
func (v Value) channelsFirst() Value { return v.Permute(0, 3, 1, 2) }

// asImages checks v and a window on it, and applies f to it as a batch even if it is one image.
func (v Value) asImages(what string, height, width, stride, pad int, f func(Value) Value) Value {
	v.RefuseLanes(what)
	switch {
	case v.Rank() != 3 && v.Rank() != 4:
		Fail("%s takes images of shape [batch channels height width], not %v", what, v.shape)
	case height < 1 || width < 1 || stride < 1 || pad < 0 || max(stride, pad) > MostElements:
		Fail("%s needs a window and a stride of at least 1, and no negative padding; not %d×%d, %d and %d", what, height, width, stride, pad)
	case height > v.Dim(-2)+2*pad || width > v.Dim(-1)+2*pad:
		Fail("%s's %d×%d window does not fit in images of shape %v with padding %d", what, height, width, v.shape, pad)
	case v.Rank() == 3:
		out := f(v.Unsqueeze(0).channelsLast()).channelsFirst()
		return out.Reshape(out.shape[1:]...)
	}
	return f(v.channelsLast()).channelsFirst()
}

// shifted moves an axis's elements along by offset, and cuts or pads it with zeros to length.
func (v Value) shifted(axis, offset, length int) Value {
	lo := min(max(0, -offset), v.shape[axis])
	hi := max(lo, min(v.shape[axis], length-offset))
	before := min(max(0, offset), length)
	return v.Range(axis, lo, hi).Pad(axis, before, length-before-(hi-lo), Int(0))
}

// unfold replaces an axis by two: which window, and the place within it.
func (v Value) unfold(axis, size, stride int) Value {
	length, strides := v.shape[axis], v.Strides()
	stride = min(stride, length)
	w := graph.Window{
		Sizes:   slices.Insert(v.withLength(axis, size), axis, (length-size)/stride+1),
		Strides: slices.Insert(strides, axis, stride*strides[axis]),
	}
	Count(w.Sizes)
	return v.chain(v.Through(w, 0), func(g, _ Value) Value { return g.overlaid(axis, stride, length).Range(axis, 0, length) })
}

// overlaid undoes unfold by adding up the windows where they overlap. The axis comes out as whole strides that cover length.
func (v Value) overlaid(axis, stride, length int) Value {
	var sum Value
	size, steps := v.shape[axis+1], (length+stride-1)/stride
	// Parts of the windows that are no longer than the stride do not overlap, so each is put back by a view.
	for from := 0; from < size; from += stride {
		part := v.Range(axis+1, from, min(size, from+stride)).shifted(axis+1, 0, stride).shifted(axis, from/stride, steps)
		if from > 0 {
			part = sum.Add(part)
		}
		sum = part
	}
	return sum.Reshape(slices.Concat(v.shape[:axis], []int{steps * stride}, v.shape[axis+2:])...)
}

// windows returns [batch, down, across, row, column, channels].
func (v Value) windows(height, width, stride int) Value {
	return v.unfold(2, width, stride).unfold(1, height, stride).Permute(0, 1, 3, 2, 4, 5)
}

// Conv2D correlates images with w, of shape [out, channels, height, width].
func (v Value) Conv2D(w Value, stride, pad int) Value {
	sameDevice(v, w)
	if outgrowDevice(v, w) {
		return aside(func(x ...Value) Value { return x[0].Conv2D(x[1], stride, pad) }, v, w)
	}
	w.RefuseLanes("Conv2D")
	if w.Rank() != 4 || v.Rank() >= 3 && w.shape[1] != v.Dim(-3) {
		Fail("cannot convolve images of shape %v with weights of shape %v: those must be [out channels height width]", v.shape, w.shape)
	}
	k := Promote(v.Kind(), w.Kind())
	sum := productKind(k)
	return v.Cast(k).Cast(sum).asImages("Conv2D", w.shape[2], w.shape[3], stride, pad, func(x Value) Value {
		return convolve(x, w.Cast(k).Cast(sum).Permute(2, 3, 1, 0), stride, [2]int{pad, pad}, [2]int{x.shape[1] + 2*pad, x.shape[2] + 2*pad})
	}).Cast(k)
}

// untangled returns v, or a dense copy if it is a view.
func (v Value) untangled() Value {
	if op := v.node.Op; op == graph.Pad || op == graph.View {
		return v.dense()
	}
	return v
}

// convolve places x at offset in zeros of that size, and multiplies its windows by w, which is
// [height, width, channels, out]. The windows are never stored: the product reads them as it packs.
func convolve(x, w Value, stride int, offset, size [2]int) Value {
	height, width, channels, outs := w.shape[0], w.shape[1], w.shape[2], w.shape[3]
	framed := x.shifted(2, offset[1], size[1]).shifted(1, offset[0], size[0]).untangled()
	patches := framed.Detach().windows(height, width, stride)
	batch, down, across := patches.shape[0], patches.shape[1], patches.shape[2]
	depth := height * width * channels
	out := batchProduct(patches.Reshape(1, batch*down*across, depth), w.Detach().dense().Reshape(1, depth, outs)).Reshape(batch, down, across, outs)

	return Record(out, func(g, _ Value, input int) Value {
		if input == 1 {
			return filterGradient(framed.windows(height, width, stride), g.untangled())
		}
		return imageGradient(g, w, stride, offset, x.shape)
	}, x, w)
}

// pool applies f to [batch, down, across, place in the window, channels].
func (v Value) pool(what string, size, stride int, f func(Value) Value) Value {
	return v.asImages(what, size, size, stride, 0, func(x Value) Value {
		patches := x.windows(size, size, stride)
		return f(patches.Reshape(patches.shape[0], patches.shape[1], patches.shape[2], size*size, patches.shape[5]))
	})
}

// MaxPool2D keeps the greatest of each window. The first such element, or as in PyTorch the last NaN, gets all of the gradient.
func (v Value) MaxPool2D(size, stride int) Value {
	return v.pool("MaxPool2D", size, stride, func(patches Value) Value {
		x := patches.Detach()
		return patches.chain(x.Extreme(ir.Max, 3), func(g, out Value) Value {
			places := x.Positions(ir.Int32, 3)
			hits := Where(x.Eq(out.Detach().Unsqueeze(3)), places, places.Literal(float64(size*size)))
			// With its bits flipped, the place of the last NaN is the least of all.
			least := Where(x.Ne(x), places.Not(), hits).Extreme(ir.Min, 3)
			return Where(places.Eq(Binary(ir.Max, least, least.Not()).Unsqueeze(3)), g.Unsqueeze(3), x.Literal(0))
		})
	})
}

// AvgPool2D keeps the mean of each window.
func (v Value) AvgPool2D(size, stride int) Value {
	return v.pool("AvgPool2D", size, stride, func(patches Value) Value { return patches.Mean(3) })
}
