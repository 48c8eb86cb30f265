package graph

// An Attention is softmax(q·kᵀ/√Depth)·v, for q [Batch, Queries, Depth], k [Batch, Keys, Depth] and v [Batch, Keys, Width].
// Its nodes never store the scores q·kᵀ.
type Attention struct {
	Batch, Queries, Keys, Depth, Width int
	Causal                             bool
	// Parts is how many terms the queries' gradient has under ByAll, so that as many threads can work on each of the batch.
	Parts int
}

// What an Attend node holds, in Imm. Each is its arrays, one after the other. The first two have the sources q, k and v.
// The gradients also have the result's gradient g, the norms, and the sum of g times the result for each query.
const (
	Attended  = iota // the result
	WithNorms        // the result, and the norms: each query's greatest score, and then 1 over each softmax's denominator
	ByQueries        // the gradient of q
	ByKeys           // the gradients of k and v
	ByAll            // those of k and v, and Parts terms that add up to that of q
)

// NewAttend computes an attention or its gradients.
func NewAttend(a Attention, job uint64, src ...*Node) *Node {
	computeWith(src[0])
	result, q, kv := a.Queries*a.Width, a.Queries*a.Depth, a.Keys*(a.Depth+a.Width)
	size := [...]int{Attended: result, WithNorms: result + 2*a.Queries, ByQueries: q, ByKeys: kv, ByAll: kv + a.Parts*q}[job]
	causal := 0
	if a.Causal {
		causal = 1
	}
	n := derive(Attend, src[0].Kind, a.Batch*size, []int{a.Batch, a.Queries, a.Keys, a.Depth, a.Width, causal, a.Parts}, src...)
	n.Imm = job
	return n
}

// HoldsSeveral reports whether n is several arrays, so that whoever asks for one of them alone is likely to ask for the rest.
func (n *Node) HoldsSeveral() bool { return n.Op == Attend && n.Imm != Attended && n.Imm != ByQueries }

// Attention returns what an Attend node belongs to.
func (n *Node) Attention() Attention {
	d := n.Dims
	return Attention{Batch: d[0], Queries: d[1], Keys: d[2], Depth: d[3], Width: d[4], Causal: d[5] == 1, Parts: d[6]}
}
