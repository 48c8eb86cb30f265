package core

import (
	"math"
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
	"github.com/kiln-nb/kiln/tensor/internal/index"
	"github.com/kiln-nb/kiln/tensor/internal/schedule"
)

// mostQueryParts bounds the memory that is spent on sharing the gradients of a small batch among threads.
const mostQueryParts = 16

// Attention returns softmax(q·kᵀ/√d)·v. If causal is set, query i sees only keys 0 to i.
func Attention(q, k, v Value, causal bool) Value {
	sameDevice(q, k)
	sameDevice(q, v)
	if min(q.Rank(), k.Rank(), v.Rank()) < 2 || q.Dim(-1) != k.Dim(-1) || k.Dim(-2) != v.Dim(-2) {
		Fail("Attention needs q [..., queries, d], k [..., keys, d] and v [..., keys, e], not %v, %v and %v", q.shape, k.shape, v.shape)
	}
	var batch []int
	for _, x := range []Value{q, k, v} {
		var ok bool
		if batch, ok = broadcast(batch, x.shape[:x.Rank()-2]); !ok {
			Fail("Attention cannot take shapes %v, %v and %v: the axes before the last two do not broadcast", q.shape, k.shape, v.shape)
		}
	}
	PinData(q, k, v)
	a := graph.Attention{Batch: Count(batch), Queries: q.Dim(-2), Keys: k.Dim(-2), Depth: q.Dim(-1), Width: v.Dim(-1), Causal: causal}
	return q.Cast(Promote(Promote(q.Kind(), k.Kind()), v.Kind())).Widely(func(q Value) Value {
		k, v := k.Cast(q.Kind()), v.Cast(q.Kind())
		if q.lanes+k.lanes+v.lanes > 0 || !schedule.AttendsInBlocks(a, q.Device().Caps, q.Kind()) {
			return attentionWeights(q, k, causal).MatMul(v)
		}
		stacked := func(x Value) Value {
			rows, columns := x.Dim(-2), x.Dim(-1)
			return x.withPlainRows().Expand(append(slices.Clone(batch), rows, columns)...).Reshape(a.Batch, rows, columns)
		}
		return attendInBlocks(a, stacked(q), stacked(k), stacked(v)).Reshape(append(batch, a.Queries, a.Width)...)
	})
}

func attentionScale(q Value) float64 { return 1 / math.Sqrt(float64(max(1, q.Dim(-1)))) }

// attentionWeights returns how much each query takes of each key's value.
func attentionWeights(q, k Value, causal bool) Value {
	scores := q.MatMul(k.T()).Times(attentionScale(q))
	if causal {
		seen := scores.Positions(ir.Int32, -1).Le(scores.Positions(ir.Int32, -2))
		// Softmax gives a hidden score no gradient, so the mask is not needed again.
		scores = Where(seen, scores, scores.Literal(math.Inf(-1))).WithGradientOf(scores)
	}
	return scores.Softmax(-1)
}

// arrays cuts a node into values of the given shapes.
func arrays(n *graph.Node, shapes ...[]int) []Value {
	values, offset := make([]Value, len(shapes)), 0
	for i, shape := range shapes {
		w := graph.Window{Sizes: []int{product(shape)}, Strides: []int{1}, Offset: offset}
		values[i], offset = Value{node: graph.NewView(n, w, 0), shape: shape}, offset+product(shape)
	}
	return values
}

// attendInBlocks takes operands of three axes.
func attendInBlocks(a graph.Attention, q, k, v Value) Value {
	shape := []int{a.Batch, a.Queries, a.Width}
	if !q.RequiresGrad() && !k.RequiresGrad() && !v.RequiresGrad() {
		return Value{node: graph.NewAttend(a, graph.Attended, q.node, k.node, v.node), shape: shape}
	}
	both := arrays(graph.NewAttend(a, graph.WithNorms, q.node, k.node, v.node), shape, []int{2, a.Batch, a.Queries})
	out, norms := both[0], both[1]
	return recordJointly(out, func(g Value) []Value {
		grads := attentionGradients(a, q, k, v, g, norms, g.Detach().Mul(out).Sum(2))
		// The same in plain operations, of which only a second derivative computes any.
		weights, slopes := attentionWeights(q, k, a.Causal), g.MatMul(v.T())
		scores := weights.Mul(slopes.Sub(weights.Mul(slopes).Sum(2).Unsqueeze(2))).Times(attentionScale(q))
		for i, plain := range []Value{scores.MatMul(k), scores.T().MatMul(q), weights.T().MatMul(g)} {
			grads[i] = grads[i].WithGradientOf(plain)
		}
		return grads
	}, q, k, v)
}

// attentionGradients returns those of q, k and v, without history.
func attentionGradients(a graph.Attention, q, k, v, g, norms, drift Value) []Value {
	src, caps := nodesOf([]Value{q, k, v, g, norms, drift}), q.Device().Caps
	if caps.Group > 0 || caps.PaysPerLane {
		dq := Value{node: graph.NewAttend(a, graph.ByQueries, src...), shape: q.shape}
		return append([]Value{dq}, arrays(graph.NewAttend(a, graph.ByKeys, src...), k.shape, v.shape)...)
	}
	if a.Parts = 1; a.Batch < 4*caps.Threads {
		a.Parts = min(mostQueryParts, caps.Threads/index.GCD(a.Batch, caps.Threads))
	}
	all := arrays(graph.NewAttend(a, graph.ByAll, src...), k.shape, v.shape, append([]int{a.Parts}, q.shape...))
	return []Value{all[2].Sum(0), all[0], all[1]}
}
