package parity

import (
	"fmt"
	"slices"

	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/nn"
	"github.com/kiln-nb/kiln/tensor/optim"
)

var (
	unary   = on("18", "3x4x5", ".", "0x3", "67").with(extreme)
	numbers = []string{"7 =2", "7 =-3", "7 =0", "7 =0.5", "7 =-1.5", "7 =3.0", "7 =true", "7 =256", "7 =inf"}
	dyadic  = on(append([]string{"18x1 18", "3x5 3x5", "2x1x4 3x1", ". 5", "5 .", ". .", "0x3 1", "3 4"}, numbers...)...).with(extreme)
	solid   = on("3x4x5", "1x7x1", "2x0x3", "0x2x2", "3x67x2")
	folds   = on(append([]string{"3x4x5", ".", "5", "2x300"}, solid.layouts[1:]...)...)
	grids   = on("4x6", "2x5x3", "1x1", "0x3", "3x0")
	pairs   = on("2x3x4 2x3x4", "1x1x1 1x1x1", "0x2x3 0x2x3", "2x0x3 2x0x3", "2x3x4 2x1x4")
	images  = on("2x3x7x6", "1x1x3x3", "0x2x4x4").only(floats...)
	filters = on("2x3x7x6 4x3x3x2", "1x1x3x3 1x1x3x3", "3x2x5x5 3x2x1x1", "0x2x4x4 3x2x2x2", "1x2x4x4 1x3x2x2").only(floats...).with(ordinary)
	losses  = on("4x5 4x5", ". .", "67 67").only(floats...).with(ordinary)
	descent = losses.only(tensor.Float32, tensor.Float64)
)

func layer(layouts ...string) family { return on(layouts...).only(floats...).with(ordinary) }

// In the Python, real, counted, whole, beside, exactly and cast mark where Kiln departs from PyTorch on purpose.
var table = slices.Concat(elementwise, views, reductions, algebra, learning, creation, casts())

var elementwise = []row{
	op(unary, "-a", T.Neg, a),
	op(unary, "~whole(a)", T.Not, a),
	op(unary, "a.abs()", T.Abs, a),
	op(unary, "a.sign()", T.Sign, a),
	op(unary, "a.floor()", T.Floor, a),
	op(unary, "a.ceil()", T.Ceil, a),
	op(unary, "a.round()", T.Round, a),
	op(unary, "a.trunc()", T.Trunc, a),
	op(unary, "a.sqrt()", T.Sqrt, a),
	op(unary, "a.exp()", T.Exp, a),
	op(unary, "a.exp2()", T.Exp2, a),
	op(unary, "a.expm1()", T.Expm1, a),
	op(unary, "a.log()", T.Log, a),
	op(unary, "a.log2()", T.Log2, a),
	op(unary, "a.log1p()", T.Log1p, a),
	op(unary, "a.sin()", T.Sin, a),
	op(unary, "a.cos()", T.Cos, a),
	op(unary, "a.tan()", T.Tan, a),
	op(unary, "a.tanh()", T.Tanh, a),
	op(unary, "finely(torch.erf, a)", T.Erf, a),
	op(unary, "a.sigmoid()", T.Sigmoid, a),
	op(unary, "finely(F.gelu, a)", T.GELU, a),
	op(unary, "F.silu(real(a))", T.SiLU, a),
	op(unary, "F.softplus(real(a), threshold=40)", T.Softplus, a),
	op(unary, "a.relu()", T.ReLU, a),
	op(unary, "F.leaky_relu(real(a), 0.1)", T.LeakyReLU, a, 0.1),
	op(unary, "a.isnan()", T.IsNaN, a),
	op(unary, "a.isinf()", T.IsInf, a),
	op(unary, "a.detach()", T.Detach, a),
	op(unary, "torch.zeros_like(a)", tensor.ZerosLike, a),
	op(unary, "a.clamp(0, 1)", T.Clamp, a, 0, 1),
	op(unary, "a.clamp(-0.5, 1.25)", T.Clamp, a, -0.5, 1.25),
	op(unary, "a.clamp(1.0, 0.5)", T.Clamp, a, 1.0, 0.5),
	op(dyadic, "a + b", T.Add, a, b),
	op(dyadic, "counted(a, b) - (1 if b is True else b)", T.Sub, a, b),
	op(dyadic, "a * b", T.Mul, a, b),
	op(dyadic, "a / b", T.Div, a, b),
	op(dyadic, "torch.div(*beside(whole(a), whole(b)), rounding_mode='trunc')", T.Quo, a, b),
	op(dyadic, "torch.fmod(*beside(whole(a), whole(b)))", T.Rem, a, b),
	op(dyadic, "a ** b", T.Pow, a, b),
	op(on("7 =1e-8", "7 =1e5").only(floats...), "a * b", T.Mul, a, b),
	op(dyadic, "torch.maximum(*beside(a, b))", T.Maximum, a, b),
	op(dyadic, "torch.minimum(*beside(a, b))", T.Minimum, a, b),
	op(dyadic, "torch.eq(*exactly(a, b))", T.Eq, a, b),
	op(dyadic, "torch.ne(*exactly(a, b))", T.Ne, a, b),
	op(dyadic, "torch.lt(*exactly(a, b))", T.Lt, a, b),
	op(dyadic, "torch.le(*exactly(a, b))", T.Le, a, b),
	op(dyadic, "torch.gt(*exactly(a, b))", T.Gt, a, b),
	op(dyadic, "torch.ge(*exactly(a, b))", T.Ge, a, b),
	op(dyadic, "whole(a) & whole(b)", T.And, a, b),
	op(dyadic, "whole(a) | whole(b)", T.Or, a, b),
	op(dyadic, "whole(a) ^ whole(b)", T.Xor, a, b),
	op(dyadic, "torch.bitwise_left_shift(*beside(whole(a), whole(b)))", T.Shl, a, b),
	op(dyadic, "torch.bitwise_right_shift(*beside(whole(a), whole(b)))", T.Shr, a, b),
	op(on("3x4 4 m:3x1", ". . m:.", "0x2 2 m:1", "5 =2 m:5", "5 =0.5 m:5", "5 =300 m:5", "=-1.5 5 m:5", "=1 =2.5 m:5", "=1 =0 m:5"), "torch.where(c, a, b)", tensor.Where, c, a, b),
}

var views = []row{
	op(solid, "a.reshape(2, -1)", T.Reshape, a, 2, -1),
	op(solid, "a.permute(2, 0, 1)", T.Permute, a, 2, 0, 1),
	op(solid, "a.transpose(0, -1)", T.Transpose, a, 0, -1),
	op(solid, "a.mT", T.T, a),
	op(folds, "a.unsqueeze(-1)", T.Unsqueeze, a, -1),
	op(folds, "a.squeeze()", T.Squeeze, a),
	op(on("1x3x1", "1x1"), "a.squeeze(0, -1)", T.Squeeze, a, 0, -1),
	op(folds, "a.flatten()", T.Flatten, a, 0),
	op(solid, "a.flatten(1)", T.Flatten, a, 1),
	op(on("3x1", ".", "4", "1x1x1", "2"), "a.expand(2, 3, 4)", T.Expand, a, 2, 3, 4),
	op(solid, "a.flip(1)", T.Flip, a, 1),
	op(grids.upTo(2), "a[:, 1:3]", T.Slice, a, 1, 1, 3),
	op(on("3x7x2", "1x9", "0x8"), "a[:, 1:7:2]", T.SliceStep, a, 1, 1, 7, 2),
	op(on("3x7x2", "1x9", "0x8"), "a[:, 0:7:3]", T.SliceStep, a, 1, 0, 7, 3),
	op(on("7"), "a[2:5:9]", T.SliceStep, a, 0, 2, 5, 9),
	op(solid, "a[:, 1]", T.Index, a, 1, 1),
	op(solid, "F.pad(a, (0, 0, 2, 1), value=1)", T.Pad, a, 1, 2, 1, 1.0),
	op(solid, "a.split(3, 1)", T.Split, a, 1, 3),
	op(solid, "a.split([1, 0, 3], 1)", T.Split, a, 1, 1, 0, 3),
	op(folds, "a.repeat(2, 1, 3)", T.Repeat, a, 2, 1, 3),
	op(grids, "a.repeat(1, 0, 2)", T.Repeat, a, 1, 0, 2),
	op(solid, "a.roll(2, 1)", T.Roll, a, 1, 2),
	op(solid, "a.roll(-13, -1)", T.Roll, a, -1, -13),
	op(grids, "a.tril()", T.Tril, a, 0),
	op(grids, "a.tril(-2)", T.Tril, a, -2),
	op(grids, "a.triu(1)", T.Triu, a, 1),
	op(grids, "a.diagonal(0, -2, -1)", T.Diagonal, a, 0),
	op(grids, "a.diagonal(3, -2, -1)", T.Diagonal, a, 3),
	op(grids, "a.diagonal(-2, -2, -1)", T.Diagonal, a, -2),
	op(pairs, "torch.cat([a, b, a], 1)", tensor.Concat, 1, a, b, a),
	op(pairs, "torch.stack([a, b], -1)", tensor.Stack, -1, a, b),
	op(on("3x5x2 i5:2x4", "2x5 i5:.", "2x5 i5:0", "0x5 i5:3"), "a[:, b]", T.Take, a, 1, b),
	op(on("3x5x2 i5:3x7x2", "3x5 i5:2x2", "2x5 i5:2x0"), "a.gather(1, b)", T.Gather, a, 1, b),
	op(on("3x5 3x7 i5:3x7", "3x5x2 4x4x4 i5:2x3x1", "2x5 2x0 i5:2x0"), "a.scatter_add(1, c, b[tuple(map(slice, c.shape))])", T.ScatterAdd, a, 1, c, b),
	op(on("3x5 3x4 d5:3x4", "3x5x2 2x3x1 d5:2x3x1", "2x5 2x0 d5:2x0"), "a.scatter(1, c, b)", T.Scatter, a, 1, c, b),
	op(on("3x5 3x9 i5:3x7", "3x5x2 4x9x4 i5:2x8x1"), "a.detach().scatter(1, c, b.detach())", overwrite, a, c, b),
}

var reductions = slices.Concat(
	folding("a.sum(%s)", T.Sum),
	folding("real(a).mean(%s)", T.Mean),
	folding("real(a).var(%s)", T.Var),
	folding("real(a).std(%s)", T.Std),
	folding("a.amax(%s)", T.Max),
	folding("a.amin(%s)", T.Min),
	folding("a.bool().any(%s)", T.Any),
	folding("a.bool().all(%s)", T.All),
	folding("real(a).logsumexp(%s)", T.LogSumExp),
	folding("torch.linalg.vector_norm(real(a), dim=%s)", T.Norm),
	[]row{
		op(on("2x3", ".", "0"), "a.prod()", T.Prod, a),
		op(solid.upTo(4), "a.prod(1)", T.Prod, a, 1),
		op(folds, "counted(a, 0).argmax(-1)", T.ArgMax, a, -1),
		op(folds, "counted(a, 0).argmin(0)", T.ArgMin, a, 0),
		op(folds, "a.cumsum(-1)", T.CumSum, a, -1),
		op(solid, "a.cumsum(1)", T.CumSum, a, 1),
		op(folds, "real(a).softmax(-1)", T.Softmax, a, -1),
		op(folds, "real(a).log_softmax(0)", T.LogSoftmax, a, 0),
		op(folds, "a.argsort(dim=-1, stable=True)", T.ArgSort, a, -1),
		op(solid, "a.sort(dim=1, stable=True).values", T.Sort, a, 1),
		op(solid, "[x.narrow(1, 0, 3) for x in a.sort(dim=1, descending=True, stable=True)]", T.TopK, a, 1, 3),
		op(solid, "a.topk(0, -1)", T.TopK, a, -1, 0),
		op(folds, "a.flatten().nonzero().flatten()", T.Nonzero, a),
		op(on("i5:3x4", "i5:.", "i5:0", "i9:30").only(tensor.Int64), "F.one_hot(a, 5)", T.OneHot, a, 5),
		op(on("1 1", "2 .", "0 0", "3x2 2").with(extreme), "torch.allclose(a.double(), b.double(), 0.5, 1)", T.AllClose, a, b, 0.5, 1.0),
	},
)

var algebra = []row{
	op(on("3x4 4x5", "4 4", "4 2x4x3", "2x3x4 4", "2x1x3x4 3x4x2", "2x3x4 4x2", "17x33 33x9", "3x0 0x2", "0x3 3x2", "0x2x3 3x2", "3x1 1x3", "2x3 2x3", ". 3"), "counted(a, 0).matmul(counted(b, 0)).to(a.dtype)", T.MatMul, a, b),
	einsum("ij,jk->ik", "3x4 4x5", "3x0 0x2", "3x1 4x2", "3x4 5x2"),
	einsum("bhqd, bhkd -> bhqk", "2x3x4x5 2x3x2x5", "2x1x4x5 1x3x2x5"),
	einsum("ij,ij", "3x4 3x4"),
	einsum("i,j", "3 4"),
	einsum("ba,Bc", "3x4 2x2"),
	einsum(",i->i", ". 3"),
	einsum("ii", "4x4", "0x0", "3x4"),
	einsum("iji->ji", "3x4x3"),
	einsum("iii->i", "3x3x3"),
	einsum("ij->", "3x4"),
	einsum("...ij,...jk", "2x1x3x4 3x4x2", "3x4 2x4x2"),
	einsum("i...j->j...", "2x3x4x2", "2x3"),
	einsum("...i,i...->i", "2x3 3x2"),
	einsum("ij,kl,jk->li", "2x3 4x2 3x4"),
	einsum("bi,ioj,bj->bo", "3x2 2x4x3 3x3"),
	einsum("i,i,i->", "5 5 5"),
	op(on("w:3x3 3x2", "w:4x4 4", "w:2x3x3 2x3", "w:2x3x3 3", "w:3x3 2x3x1", "w:2x1x2x2 3x2x4", "w:0x0 0", "w:2x3 2").only(dtypes[1:]...).with(ordinary), "torch.linalg.solve(real(a), real(b))", tensor.Solve, a, b),
	op(on("w:5x3 5x2", "w:6x2 6", "w:2x4x3 2x4", "w:2x4 2x3", "w:2x2x5 2x2x1", "w:3x3 3").only(dtypes[1:]...).with(ordinary), "least_squares(a, b)", tensor.LeastSquares, a, b),
}

var learning = []row{
	op(filters, "F.conv2d(a, b)", T.Conv2D, a, b, 1, 0),
	op(filters, "F.conv2d(a, b, stride=2, padding=1)", T.Conv2D, a, b, 2, 1),
	op(filters, "F.conv2d(a, b, stride=3, padding=3)", T.Conv2D, a, b, 3, 3),
	op(images, "F.max_pool2d(a, 2, 2)", T.MaxPool2D, a, 2, 2),
	op(images, "F.max_pool2d(a, 3, 2)", T.MaxPool2D, a, 3, 2),
	op(images, "F.max_pool2d(a, 2, 3)", T.MaxPool2D, a, 2, 3),
	op(images, "F.avg_pool2d(a, 2, 2)", T.AvgPool2D, a, 2, 2),
	op(images, "F.avg_pool2d(a, 3, 1)", T.AvgPool2D, a, 3, 1),
	op(layer("2x3x4 4x5 5", "4 4x1 1", "0x4 4x2 2"), "F.linear(a, b.T, c)", linear, a, b, c),
	op(layer("2x3x5x5 4x3x3x3 4"), "F.conv2d(a, b, c, 2, 1)", convolution, a, b, c),
	op(layer("5x3 i5:2x4", "5x3 i5:0"), "F.embedding(b, a)", embedding, a, b),
	op(norm("2x3x6 6 6", "67 67 67", "0x4 4 4"), "F.layer_norm(a, b.shape, b, c)", layerNorm, a, b, c),
	op(norm("2x3x6 6", "67 67", "0x4 4"), "F.rms_norm(a, b.shape, b)", rmsNorm, a, b),
	op(norm("4x3x2x5 3 3", "7x3 3 3", "1x3 3 3"), "batch_norm(a, b, c, True)", batchNorm, a, b, c, true),
	op(norm("4x3x2x5 3 3", "1x3 3 3"), "batch_norm(a, b, c, False)", batchNorm, a, b, c, false),
	op(layer("3x4"), "F.dropout(a, 0.5, False)", nn.Dropout, a, 0.5, false),
	op(layer("3x4"), "F.dropout(a, 1.0, True)", nn.Dropout, a, 1.0, true),
	op(layer("2x3x4 2x5x4 2x5x3", "1x2 1x2 1x1", "2x17x3 2x70x3 2x70x2"), "F.scaled_dot_product_attention(a, b, c)", nn.Attention, a, b, c, false),
	op(layer("2x3x4 2x5x4 2x5x3", "5x2 3x2 3x3", "70x3 18x3 18x2"), "F.scaled_dot_product_attention(a, b, c, is_causal=True)", nn.Attention, a, b, c, true),
	op(layer("6x5 i5:6", "2x3x5 i5:2x3", "5 i5:."), "F.cross_entropy(a.reshape(-1, 5), b.flatten())", nn.CrossEntropy, a, b),
	op(losses, "F.mse_loss(a, b)", nn.MSE, a, b),
	op(losses, "F.l1_loss(a, b)", nn.L1, a, b),
	op(losses, "F.huber_loss(a, b, delta=0.7)", nn.Huber, a, b, 0.7),
	op(losses, "F.binary_cross_entropy_with_logits(a, b)", nn.BinaryCrossEntropy, a, b),
	op(descent, "descend(torch.optim.SGD, a, b, lr=0.1)", descend, optim.SGD, a, b, 0.0, 0.0),
	op(descent, "descend(torch.optim.SGD, a, b, lr=0.1, momentum=0.8)", descend, optim.SGD, a, b, 0.8, 0.0),
	op(descent.only(tensor.Float32), "descend(torch.optim.SGD, a, b, lr=0.1, clip=2)", descend, optim.SGD, a, b, 0.0, 2.0),
	op(descent, "descend(torch.optim.Adam, a, b, lr=0.1)", descend, optim.Adam, a, b, 0.0, 0.0),
	op(descent, "descend(torch.optim.AdamW, a, b, lr=0.1)", descend, optim.AdamW, a, b, 0.0, 0.0),
}

var once = on("").only(tensor.Float32).with(ordinary)

var creation = []row{
	op(once, "torch.zeros(2, 0, 3)", tensor.Zeros, 2, 0, 3),
	op(once, "torch.ones(())", tensor.Ones),
	op(once, "torch.full((2, 3), 0.1)", tensor.Full, 0.1, 2, 3),
	op(once, "torch.eye(5)", tensor.Eye, 5),
	op(once, "torch.arange(7)", tensor.Arange, 7),
	op(once, "torch.linspace(-1, 2.5, 12)", tensor.Linspace, -1.0, 2.5, 12),
	op(once, "torch.linspace(3, 4, 1)", tensor.Linspace, 3.0, 4.0, 1),
}

func casts() (rows []row) {
	for _, d := range dtypes {
		rows = append(rows, op(unary.upTo(2), fmt.Sprintf("cast(a, torch.%v)", d), T.Cast, a, d))
	}
	for _, same := range [][]tensor.DType{
		{tensor.Int8, tensor.Uint8}, {tensor.Int16, tensor.Uint16, tensor.Float16, tensor.BFloat16},
		{tensor.Int32, tensor.Uint32, tensor.Float32}, {tensor.Int64, tensor.Uint64, tensor.Float64},
	} {
		for _, d := range same {
			rows = append(rows, op(on("3x5").only(same...).with(ordinary), fmt.Sprintf("a.detach().view(torch.%v)", d), T.Bitcast, a, d))
		}
	}
	return rows
}

// norm keeps to one dtype at a time, as a norm's result has its input's whatever its weights have.
func norm(layouts ...string) family { return layer(layouts...).unmixed() }

func folding(python string, method any) []row {
	return []row{
		op(folds, fmt.Sprintf(python, "tuple(range(max(1, a.ndim)))"), method, a),
		op(folds, fmt.Sprintf(python, "-1"), method, a, -1),
		op(solid, fmt.Sprintf(python, "(0, 2)"), method, a, 0, 2),
	}
}

func einsum(equation string, layouts ...string) row {
	n := len(valuesIn(layouts[0]))
	python := fmt.Sprintf("torch.einsum(%q, %s)", equation, "a, b, c"[:3*n-2])
	if n > 1 { // PyTorch gives Int64 or not by the route that it happens to take
		python += ".to(a.dtype)"
	}
	return op(on(layouts...).with(ordinary).unmixed(), python, tensor.Einsum, []any{equation, a, b, c}[:1+n]...)
}

// PyTorch gives a gradient even to what is overwritten, so repeated indices are compared without one.
func overwrite(x, index, src T) T { return x.Scatter(1, index, src).Detach() }

func linear(x, w, bias T) T { return (&nn.Linear{W: w, B: bias}).Forward(x) }

func convolution(x, w, bias T) T { return (&nn.Conv2D{W: w, B: bias, Stride: 2, Pad: 1}).Forward(x) }

func embedding(w, ids T) T { return (&nn.Embedding{W: w}).Forward(ids) }

func rmsNorm(x, w T) T { return (&nn.RMSNorm{W: w}).Forward(x) }

func layerNorm(x, w, bias T) T {
	l := nn.NewLayerNorm(w.Size())
	l.W, l.B = w, bias
	return l.Forward(x)
}

func batchNorm(x, w, bias T, train bool) (y, mean, variance T) {
	l := nn.NewBatchNorm(w.Size())
	l.W, l.B, l.Mean, l.Var = w, bias, tensor.ZerosLike(w).Detach(), tensor.ZerosLike(w).Detach().Add(1)
	return l.Forward(x, train), l.Mean, l.Var
}

func descend(optimiser func([]T, float64) *optim.Optimizer, start, target T, momentum, clip float64) T {
	x := start.Detach().Cast(start.Add(target).DType()).RequireGrad()
	o := optimiser([]T{x}, 0.1)
	o.Momentum, o.Clip = momentum, clip
	for range 4 {
		o.Step(x.Sub(target.Detach()).Add(0.3).Pow(2).Sum())
	}
	return x.Detach()
}
