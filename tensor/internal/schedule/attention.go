package schedule

import (
	"math"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/ints"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
	"github.com/kiln-nb/kiln/tensor/internal/index"
)

const (
	// With fewer queries or keys than this most lanes would idle, and the scores are no larger than the operands.
	shortestAttention = 16
	// A row of q and one of v may have this many bytes together. A work group's threads have less room.
	widestHead, widestCrewHead = 16 << 10, 2 << 10
	// A work group's own products are slower than its device's best, so it stores scores that take at most this part of memory.
	storedScoresShare = 64
)

// AttendsInBlocks reports whether an attention should be made of Attend nodes.
func AttendsInBlocks(a graph.Attention, caps device.Caps, k ir.Kind) bool {
	head := (a.Depth + a.Width) * k.Size()
	if min(a.Batch, a.Depth, a.Width) == 0 || min(a.Queries, a.Keys) < shortestAttention || max(a.Queries, a.Keys) > math.MaxInt32/2 {
		return false
	}
	if caps.Group == 0 {
		return head <= widestHead
	}
	room := caps.Memory / storedScoresShare
	if caps.LargestBuffer > 0 {
		room = min(room, caps.LargestBuffer)
	}
	return head <= min(widestCrewHead, caps.SharedBytes/4) && a.Keys*k.Size() > room/a.Batch/a.Queries
}

// An attention writes an Attend node. A task owns a band of the queries, or of the keys if it is after their
// gradients, and passes the other side by it a block at a time. For the result, that is:
//
//	for each block of keys:
//	  scores = keys × queries
//	  raise each query's greatest score, and shrink its sums so far to match
//	  weights = exp(scores - greatest)
//	  sums += values × weights
//	divide the sums by the total of the weights
//
// The gradients make the same scores again, bit for bit, and so get the weights from the norms alone.
// A band lies along the lanes, so no step combines lanes, and only the band is ever transposed.
type attention struct {
	*band
	graph.Attention
	job       uint64
	batch     index.Expr
	positions []*ir.Value // of the band's rows
}

// The places of an Attend node's sources.
const (
	ofQueries = iota
	ofKeys
	ofValues
	ofSlopes
	ofNorms
	ofDrift
)

func (r *reader) writeAttention() {
	n := r.stage.out
	a := &attention{Attention: n.Attention(), job: n.Imm}
	own, other := a.Queries, a.Keys
	if a.ownsKeys() {
		own, other = other, own
	}
	a.band = r.newBand(own, other, a.Depth+a.Width, a.Causal)
	bands := ints.CeilDiv(own, a.span())
	parts := bands
	if a.job == graph.ByAll {
		parts = a.Parts
	}
	a.bill()
	r.step.tasks = a.Batch * parts
	var part index.Expr
	a.batch, part = r.DivMod(r.Variable(r.Task(), r.step.tasks), parts)
	first := part.Times(a.span()).Emit(r.Builder)
	switch a.job {
	case graph.Attended, graph.WithNorms:
		a.startAt(first)
		a.writeResult()
	case graph.ByAll:
		term := index.Const(a.Batch * a.Keys * (a.Depth + a.Width)).Plus(part.Times(a.Batch).Plus(a.batch).Times(a.Queries * a.Depth))
		r.count(a.Queries*a.Depth, true, func(i index.Expr) { r.store(term.Plus(i), a.number(0, 1)) })
		r.For(first, r.Index(own), parts*a.span(), func(first *ir.Value) {
			r.Poll()
			a.startAt(first)
			a.writeGradients(term)
		})
	default:
		a.startAt(first)
		a.writeGradients(index.Expr{})
	}
}

func (a *attention) ownsKeys() bool { return a.job == graph.ByKeys || a.job == graph.ByAll }

// bill names the kernel and counts its work.
func (a *attention) bill() {
	name, perScore := "attention_gradient", 2*a.Depth+a.Width
	switch a.job {
	case graph.Attended, graph.WithNorms:
		name, perScore = "attention", a.Depth+a.Width
	case graph.ByKeys:
		perScore += a.Width
	case graph.ByAll:
		perScore += a.Depth + a.Width
	}
	scores := a.Queries * a.Keys
	if seen := min(a.Queries, a.Keys); a.Causal {
		scores = a.Queries*seen - seen*(seen-1)/2
	}
	a.headline(name, a.stage.out)
	a.step.flops, a.step.work = 2*int64(a.Batch*scores)*int64(perScore), a.Batch*scores*(2+perScore/8)
}

func (a *attention) startAt(first *ir.Value) {
	a.first, a.positions = first, nil
	if a.Causal {
		a.positions = a.rowNumbers()
	}
}

// matrix returns the running task's part of a source.
func (a *attention) matrix(source int) matrix {
	m := matrix{node: a.stage.out.Src[source], rows: a.Keys, columns: a.Depth}
	if source == ofQueries || source == ofSlopes {
		m.rows = a.Queries
	}
	if source == ofValues || source == ofSlopes {
		m.columns = a.Width
	}
	m.start = a.batch.Times(m.rows * m.columns)
	return m
}

// eachBlock runs body for the blocks of the other side that the band sees any of.
func (a *attention) eachBlock(body func()) {
	lo, hi := a.Index(0), a.Index(a.other)
	if a.Causal && a.ownsKeys() {
		lo = a.first
	} else if a.Causal {
		hi = a.Op(ir.Min, a.With(ir.Add, a.first, int64(a.span())), hi)
	}
	a.blocks(lo, hi, body)
}

// masked returns the scores of a row of the block and a vector of the band, with -Inf where the key comes after the query.
func (a *attention) masked(scores, row *ir.Value, vector int) *ir.Value {
	if !a.Causal {
		return scores
	}
	query := a.positions[vector]
	key := a.Splat(a.Convert(a.Add(a.start, row), query.Type.Kind), a.lanes)
	if a.ownsKeys() {
		query, key = key, query
	}
	return a.Select(a.Op(ir.Le, key, query), scores, a.number(math.Inf(-1), a.lanes))
}

func (a *attention) scale() float64 { return 1 / math.Sqrt(float64(a.Depth)) }

func (a *attention) weight(score, greatest *ir.Value) *ir.Value {
	return a.Op(ir.Exp2, a.Mul(a.Sub(score, greatest), a.number(a.scale()*math.Log2E, a.lanes)))
}

func (a *attention) writeResult() {
	queries, sums := a.turned(a.copyBand(a.matrix(ofQueries))), a.newSums(a.Width)
	// Starting from a finite number spares a first block of scores that are all -Inf from giving NaN.
	lowest := -math.MaxFloat64
	if a.kind == ir.Float32 {
		lowest = -math.MaxFloat32
	}
	variables := func(x float64) []*ir.Value {
		return a.perVector(func(int) *ir.Value { return a.Var(a.number(x, a.lanes)) })
	}
	greatest, totals := variables(lowest), variables(0)
	a.eachBlock(func() {
		keys, values := a.copyBlock(a.matrix(ofKeys)), a.copyBlock(a.matrix(ofValues))
		a.meet()
		scores := a.dots(keys, queries)
		before := a.perVector(func(j int) *ir.Value { return a.Get(greatest[j]) })
		a.eachVector(func(row *ir.Value, j int) {
			score, most := a.masked(a.get(scores, row, j), row, j), a.Get(greatest[j])
			if a.Causal {
				a.put(scores, row, j, score)
			}
			a.Set(greatest[j], a.Select(a.Op(ir.Lt, most, score), score, most)) // a NaN shows in the weights
		})
		added := variables(0)
		a.eachVector(func(row *ir.Value, j int) {
			weight := a.weight(a.get(scores, row, j), a.Get(greatest[j]))
			a.put(scores, row, j, weight)
			a.Set(added[j], a.Add(a.Get(added[j]), weight))
		})
		shrink := a.perVector(func(j int) *ir.Value { return a.weight(before[j], a.Get(greatest[j])) })
		for j, total := range totals {
			a.Set(total, a.Op(ir.MulAdd, a.Get(total), shrink[j], a.Get(added[j])))
		}
		a.addProduct(sums, values, scores, shrink)
	})
	inverses := a.perVector(func(j int) *ir.Value { return a.Op(ir.Div, a.number(1, a.lanes), a.Get(totals[j])) })
	a.storeBand(a.batch.Times(a.Queries*a.Width), sums, inverses)
	if a.job == graph.WithNorms {
		norms := index.Const(a.Batch * a.Queries * a.Width).Plus(a.batch.Times(a.Queries))
		a.storeColumn(norms, a.perVector(func(j int) *ir.Value { return a.Get(greatest[j]) }))
		a.storeColumn(norms.Plus(index.Const(a.Batch*a.Queries)), inverses)
	}
}

// queryFacts returns what the gradients need of each query: its greatest score, 1 over its denominator, and its drift.
func (a *attention) queryFacts() [3]matrix {
	src, start := a.stage.out.Src, a.batch.Times(a.Queries)
	return [3]matrix{
		{src[ofNorms], start, a.Queries, 1},
		{src[ofNorms], start.Plus(index.Const(a.Batch * a.Queries)), a.Queries, 1},
		{src[ofDrift], start, a.Queries, 1},
	}
}

// writeGradients does one band. Under ByAll it also adds to the term of the queries' gradient that starts at term.
func (a *attention) writeGradients(term index.Expr) {
	own, other := [2]int{ofQueries, ofSlopes}, [2]int{ofKeys, ofValues}
	var facts [3]sheet
	var valueSums sheet
	if a.ownsKeys() {
		own, other, valueSums = other, own, a.newSums(a.Width)
	} else {
		for i, fact := range a.queryFacts() {
			facts[i] = a.turned(a.copyBand(fact))
		}
	}
	plain := a.copyBand(a.matrix(own[0]))
	forScores, forSlopes, sums := a.turned(plain), a.turned(a.copyBand(a.matrix(own[1]))), a.newSums(a.Depth)
	scale := a.perVector(func(int) *ir.Value { return a.number(a.scale(), a.lanes) })
	a.eachBlock(func() {
		first, second := a.copyBlock(a.matrix(other[0])), a.copyBlock(a.matrix(other[1]))
		fact := func(i int, _ *ir.Value, j int) *ir.Value { return a.get(facts[i], a.Index(0), j) }
		if a.ownsKeys() {
			for i, fact := range a.queryFacts() {
				facts[i] = a.copyBlock(fact)
			}
			fact = func(i int, row *ir.Value, _ int) *ir.Value { return a.spread(facts[i], row, a.Index(0)) }
		}
		a.meet()
		scores, slopes := a.dots(first, forScores), a.dots(second, forSlopes)
		a.eachVector(func(row *ir.Value, j int) {
			weight := a.Mul(a.weight(a.masked(a.get(scores, row, j), row, j), fact(0, row, j)), fact(1, row, j))
			a.put(scores, row, j, weight)
			a.put(slopes, row, j, a.Mul(weight, a.Sub(a.get(slopes, row, j), fact(2, row, j))))
		})
		if a.ownsKeys() {
			a.addProduct(valueSums, second, scores, nil)
		}
		a.addProduct(sums, first, slopes, nil)
		if a.job == graph.ByAll {
			a.addToOther(term, slopes, plain, a.scale())
		}
	})
	a.storeBand(a.batch.Times(a.own*a.Depth), sums, scale)
	if a.ownsKeys() {
		a.storeBand(index.Const(a.Batch*a.Keys*a.Depth).Plus(a.batch.Times(a.Keys*a.Width)), valueSums, nil)
	}
}
