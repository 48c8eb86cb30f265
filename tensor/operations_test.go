package tensor_test

import (
	"math"
	"testing"

	"github.com/kiln-nb/kiln/internal/events"
	"github.com/kiln-nb/kiln/tensor"
)

func TestOperationsRefuseMisuse(t *testing.T) {
	useNarrow(t)
	x, none := tensor.Ones(2, 3), tensor.Zeros(2, 0)
	for want, f := range map[string]func(){
		"step must be at least 1":           func() { x.SliceStep(1, 0, 3, 0) },
		"index -1 is out of range":          func() { x.Index(0, -1) },
		"only an axis of length 1":          func() { x.Squeeze(0) },
		"length 3 into [1 1]":               func() { x.Split(1, 1, 1) },
		"length 3 into [0]":                 func() { x.Split(1, 0) },
		"each axis needs a count":           func() { x.Repeat(2) },
		"needs a matrix":                    func() { tensor.Ones(3).Tril(0) },
		"cannot keep 4 elements":            func() { x.TopK(1, 4) },
		"300 is out of range for uint8":     func() { tensor.Where(x.Gt(0), x.Cast(tensor.Uint8), 300) },
		"must hold integers":                func() { x.OneHot(2) },
		"index 2 is out of range":           func() { tensor.Arange(3).OneHot(2).Realize() },
		"index 7 is out of range":           func() { x.Scatter(1, tensor.New([][]int{{7}}), x).Realize() },
		"at least one weight":               func() { none.Multinomial(1) },
		"row 0, which holds -1":             func() { x.Neg().Multinomial(1).Realize() },
		"all its weights are zero":          func() { x.Mul(0).Multinomial(1).Realize() },
		"names 2 operands, but 1":           func() { tensor.Einsum("ij,jk", x) },
		"names 1 operands, but 0":           func() { tensor.Einsum("") },
		`"ijk" does not fit operand 0`:      func() { tensor.Einsum("ijk", x) },
		"should have length 3":              func() { tensor.Einsum("ij,jk", x, x) },
		"should have length 2":              func() { tensor.Einsum("ii", x) },
		"'k' must appear once":              func() { tensor.Einsum("ij->k", x) },
		"'.' is out of place":               func() { tensor.Einsum("i..", x) },
		"use LeastSquares":                  func() { tensor.Solve(x, tensor.Ones(2)) },
		"it needs 2 rows":                   func() { tensor.LeastSquares(x, tensor.Ones(3)) },
		"singular: some of its rows":        func() { tensor.LeastSquares(x, tensor.Ones(2)).Realize() },
		"singular: some of its columns":     func() { tensor.Solve(tensor.Arange(9).Add(1).Reshape(3, 3), tensor.Ones(3)).Realize() },
		"the matrix is singular":            func() { tensor.LeastSquares(tensor.Zeros(3, 2), tensor.Ones(3)).Realize() },
		"system 1 of the batch: the matrix": func() { tensor.Solve(tensor.Stack(0, tensor.Eye(2), tensor.Ones(2, 2)), tensor.Ones(2)).Realize() },
	} {
		expectFailure(t, want, f)
	}
}

func TestUnitsDoNotMakeASystemSingular(t *testing.T) {
	expectText(t, "[1 2e+30]", tensor.Solve(tensor.New([][]float64{{1e30, 0}, {0, 1e-30}}), tensor.New([]float64{1e30, 2})).Float32s())
	line := tensor.New([][]float64{{1, 1e20}, {1, 2e20}, {1, 3e20}})
	expectText(t, "[1 2e-20]", tensor.LeastSquares(line, tensor.New([]int{3, 5, 7})).Float32s())
}

func TestTiesKeepTheirOrderAndTheLastWriteWins(t *testing.T) {
	useNarrow(t) // the host decides both, whatever the device
	top, places := tensor.New([]float64{1, 5, 0, 5, 2, math.NaN(), 5, 1, 5}).TopK(0, 3)
	expectText(t, "[NaN 5 5] [5 1 3]", top.Float64s(), places.Int64s())

	src := tensor.New([]float32{1, 2, 3}).RequireGrad()
	out := tensor.Full(9, 3).Scatter(0, tensor.New([]int{2, 0, 2}), src)
	expectText(t, "[2 9 3] [0 1 1]", out.Float32s(), tensor.Grad(out.Sum(), src)[0].Float32s())
}

func TestProdGivesEachElementTheProductOfTheOthers(t *testing.T) {
	x := tensor.New([][]float32{{0, inf, 2}, {3, -inf, 2}, {3, nan, 2}, {inf, -inf, 2}, {0, 0, 2}}).To("GO").RequireGrad()
	slopes := tensor.Grad(x.Prod(1).Sum(), x)[0]
	expectText(t, "[+Inf 0 NaN -Inf 6 -Inf NaN 6 NaN -Inf +Inf -Inf 0 0 0]", slopes.Float32s())
}

func TestTheLastNaNOfAWindowGetsItsGradient(t *testing.T) {
	x := list(nan, inf, nan, 2, 1, inf, inf, 2, -inf, -inf, -inf, -inf).Reshape(3, 2, 2).RequireGrad()
	expectText(t, "[0 0 1 0 0 1 0 0 1 0 0 0]", tensor.Grad(x.MaxPool2D(2, 2).Sum(), x)[0].Float32s())
}

func TestTheGradientByAnUnchangedResultLeavesOutItsOperandsOtherUses(t *testing.T) {
	leaf := list(3).To("GO").RequireGrad()
	for _, x := range []*tensor.Tensor{leaf, leaf.Add(0)} {
		for _, y := range []*tensor.Tensor{x.Pow(1), x.Reshape(1), x.Expand(1), x.Repeat(1), x.T(), x.Cast(tensor.Float32), x.To("GO")} {
			expectText(t, "[[1] float32 [1] [7] float32 [1]]", tensor.Grad(y.Add(x.Pow(2)).Sum(), y, x))
		}
	}
}

func TestEinsumOfUint64IsExact(t *testing.T) {
	x := tensor.New([]uint64{1<<60 + 1, 1 << 63}).To("GO")
	expectText(t, "[10376293541461622785] uint64 [1]", tensor.Einsum("i,j->j", x, tensor.New([]uint64{1}).To("GO")))
}

func TestMultinomialFollowsItsWeights(t *testing.T) {
	weights := tensor.New([][]float32{{0, 1, 3, 0}, {2, 0, 0, 2}})
	tensor.Seed(1)
	shares := weights.Multinomial(20_000).OneHot(4).Mean(1)
	if !shares.AllClose(weights.Div(4), 0.04, 0) {
		t.Errorf("drew %v", shares)
	}
}

func TestMovingAPositionCompilesNothing(t *testing.T) {
	x := tensor.Rand(9, 12).Realize()
	use := func(i int) { x.Roll(1, i).Tril(i).Index(0, i).SliceStep(0, i, i+6, 2).Realize() }
	use(1)
	if n := count(events.Compile, func() { use(2); use(3) }); n != 0 {
		t.Errorf("%d kernels were compiled", n)
	}
}
