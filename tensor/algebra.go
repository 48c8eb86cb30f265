package tensor

import "github.com/kiln-nb/kiln/tensor/internal/core"

// Einsum sums products as an equation says: "ij,jk->ik" is a matrix product, and "bhqd,bhkd->bhqk" attention's scores.
//
// Each letter names an axis, and "..." stands for any others, which are broadcast. A letter that repeats within an
// operand takes its diagonal. Without "->" the result has the "..." axes and then, alphabetically, the letters used once.
func Einsum(equation string, ts ...*Tensor) *Tensor {
	return mixed(core.Einsum(equation, values(ts...)...), ts...)
}

// Solve returns the x for which a.MatMul(x) is b, where a is square in its last two axes and the axes before them are
// broadcast. b holds vectors if it has one axis, or a's shape without the last; otherwise it holds matrices.
//
// It works on the host, in Float64. A matrix that is singular to within rounding is an error when the result is computed.
func Solve(a, b *Tensor) *Tensor {
	vs := values(a, b)
	return mixed(core.Solve(vs[0], vs[1]), a, b)
}

// LeastSquares is Solve for a matrix of any shape, which must have full rank. It returns the x that
// brings a.MatMul(x) nearest to b, and the shortest such x if a has more columns than rows.
func LeastSquares(a, b *Tensor) *Tensor {
	vs := values(a, b)
	return mixed(core.LeastSquares(vs[0], vs[1]), a, b)
}
