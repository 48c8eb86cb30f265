package core

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
)

// MatMul multiplies matrices in the last two axes, and broadcasts the rest. A vector counts as a row on the left and a column on the right.
func (v Value) MatMul(u Value) Value {
	sameDevice(v, u)
	if outgrowDevice(v, u) {
		return aside(func(x ...Value) Value { return x[0].MatMul(x[1]) }, v, u)
	}
	if v.Rank() == 0 || u.Rank() == 0 {
		Fail("cannot multiply %v by %v as matrices; use Mul for a single number", v.shape, u.shape)
	}
	if left, right := v.Dim(-1), u.Dim(max(0, u.Rank()-2)); left != right {
		hint := ""
		if u.Dim(-1) == left {
			hint = "; transpose the right side?"
		} else if v.Rank() > 1 && v.Dim(-2) == right {
			hint = "; transpose the left side?"
		}
		Fail("cannot multiply %v by %v: %d != %d%s", v.shape, u.shape, left, right, hint)
	}
	batch, ok := broadcast(v.shape[:max(0, v.Rank()-2)], u.shape[:max(0, u.Rank()-2)])
	if !ok {
		Fail("cannot multiply %v by %v: the axes before the last two do not broadcast", v.shape, u.shape)
	}
	shape, m, n, depth := slices.Clone(batch), 1, 1, v.Dim(-1)
	if v.Rank() > 1 {
		m = v.Dim(-2)
		shape = append(shape, m)
	}
	if u.Rank() > 1 {
		n = u.Dim(-1)
		shape = append(shape, n)
	} else {
		u = u.Unsqueeze(1)
	}
	Count(shape)

	k := Promote(v.Kind(), u.Kind())
	sum := productKind(k)
	v, u = v.withPlainRows().Cast(k).Cast(sum), u.withPlainRows().Cast(k).Cast(sum)
	if len(shape) == 2 && v.Rank() == 2 && u.Rank() == 2 && v.lanes == 0 && u.lanes == 0 {
		return batchProduct(v, u).Cast(k) // for small matrices, recording three reshapes would cost more than the product
	}
	if count := product(batch); product(u.shape) == depth*n && u.Rank() <= len(batch)+2 && count > 0 {
		// One right side for the whole batch makes it one tall product.
		v, u = v.Reshape(1, count*m, depth), u.Reshape(1, depth, n)
	} else {
		v = v.Expand(append(slices.Clone(batch), m, depth)...).Reshape(count, m, depth)
		u = u.Expand(append(slices.Clone(batch), depth, n)...).Reshape(count, depth, n)
	}
	return laneProduct(v, u).Reshape(shape...).Cast(k)
}

// laneProduct is batchProduct for any dtypes. The lanes of a vector dtype join the batch.
func laneProduct(v, u Value) Value {
	lanes, batch := sharedLanes(v.lanes, u.lanes), v.shape[0]
	if lanes == 0 {
		return batchProduct(v, u)
	}
	unpack := func(x Value) Value {
		return x.spread(x.shape, lanes).WithLanes(0).Permute(0, 3, 1, 2).Reshape(batch*lanes, x.shape[1], x.shape[2])
	}
	return batchProduct(unpack(v), unpack(u)).Reshape(batch, lanes, v.shape[1], u.shape[2]).Permute(0, 2, 3, 1).WithLanes(lanes)
}

// productKind is what products of kind k are summed in.
func productKind(k ir.Kind) ir.Kind {
	switch {
	case k.IsNarrow():
		return ir.Float32
	case k.Size() < 4:
		return ir.Int32
	}
	return k
}

const deepestProduct = 1 << 13

// productInParts sums the products of parts of the depth. That occupies the
// threads when the result is small, and keeps rounding error from growing with the depth.
func productInParts(v, u Value, parts int) Value {
	batch, m, depth, n := v.shape[0], v.shape[1], v.shape[2], u.shape[2]
	each := depth / parts
	whole := parts * each
	left := v.Range(2, 0, whole).Reshape(batch, m, parts, each).Transpose(1, 2).Reshape(batch*parts, m, each)
	right := u.Range(1, 0, whole).Reshape(batch*parts, each, n)
	sum := batchProduct(left, right).Reshape(batch, parts, m, n).fold(ir.Add, reduction{chosen: []bool{1: true, 3: false}, dropped: []int{batch, m, n}})
	if whole == depth {
		return sum
	}
	// Padding the last part would keep both sides from being read as they lie.
	return sum.Add(batchProduct(v.Range(2, whole, depth), u.Range(1, whole, depth)))
}

// isReduction reports whether a product is best left to the loops for sums, which can share a kernel with their neighbours.
// With a vector for one side, only a processor gains from tiles, and only if the other side is large both ways.
func isReduction(d *device.Device, m, n, depth int) bool {
	const shortest, fewest = 32, 1 << 14
	lines := max(m, n)
	return depth == 1 || min(m, n) <= 1 && (!d.Caps.FullSpeed || min(lines, depth) < shortest || lines*depth < fewest)
}

// batchProduct multiplies [batch, m, depth] by [batch, depth, n]. Both may lack the first axis.
func batchProduct(v, u Value) Value {
	last := v.Rank() - 1
	batch, m, depth, n := product(v.shape[:last-1]), v.shape[last-1], v.shape[last], u.shape[last]
	out := Value{shape: []int{batch, m, n}[2-last:]}
	if isReduction(v.node.Device, m, n, depth) {
		out.node = v.Detach().Reshape(batch, m, depth, 1).Mul(u.Detach().Reshape(batch, 1, depth, n)).fold(ir.Add, reduction{chosen: []bool{2: true, 3: false}}).node
	} else if parts := (depth-1)/deepestProduct + 1; parts > 2 && m*n <= (m+n)*deepestProduct/4 {
		out.node = productInParts(v.Detach().Reshape(batch, m, depth), u.Detach().Reshape(batch, depth, n), (parts+3)/4*4).node
	} else {
		out.node = graph.NewMatMul(v.node, u.node, batch, m, n, depth)
	}
	return Record(out, func(g, _ Value, input int) Value {
		if input == 0 {
			return batchProduct(g, u.T())
		}
		return batchProduct(v.T(), g)
	}, v, u)
}
