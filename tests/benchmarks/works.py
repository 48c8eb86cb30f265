"""The work that is timed, in Go and in Python."""

from dataclasses import dataclass, replace

# Both sides make their data from this formula, so that their results can be compared.
KILN_PRELUDE = """
func data(seed int, shape ...int) *tensor.Tensor {
	n := 1
	for _, length := range shape {
		n *= length
	}
	i := tensor.Arange(n).Add(seed * 7919)
	return i.Mul(i).Rem(1000003).Div(500001.5).Sub(1).Reshape(shape...).Realize()
}

func linear(seed, in, out int) *nn.Linear {
	return &nn.Linear{W: data(seed, in, out).Div(math.Sqrt(float64(in))).RequireGrad(), B: tensor.Zeros(out).RequireGrad()}
}

func timed(work func() *tensor.Tensor, seconds float64) {
	calls, start := 0, time.Now()
	for ; time.Since(start).Seconds() < seconds; calls++ {
		work().Realize()
	}
	fmt.Println(time.Since(start).Seconds() / float64(calls))
}
"""

TORCH_PRELUDE = """
import math, time, torch
import torch.nn.functional as F

def data(seed, *shape):
    i = torch.arange(math.prod(shape)) + seed * 7919
    return (i * i % 1000003 / 500001.5 - 1).reshape(shape)

def linear(seed, inputs, outputs):
    layer = torch.nn.Linear(inputs, outputs)
    layer.weight.data = (data(seed, inputs, outputs) / math.sqrt(inputs)).T.contiguous()
    layer.bias.data.zero_()
    return layer

def train(optimiser, loss):
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    return loss

def timed(work, seconds):
    calls, start = 0, time.perf_counter()
    while time.perf_counter() - start < seconds:
        work()
        calls += 1
    print((time.perf_counter() - start) / calls)
"""


@dataclass(frozen=True)
class Work:
    """Each side's code defines work, a function that returns a tensor."""

    name: str
    target: float  # how many times as fast as eager PyTorch
    kiln: str
    torch: str


MLP_STEP = Work(
    "Adam step, MLP 784-512-10, batch 128",
    1,
    """
    x, y := data(1, 128, 784), tensor.Arange(128).Rem(10)
    l1, l2 := linear(2, 784, 512), linear(3, 512, 10)
    opt := optim.Adam(nn.Params(l1, l2), 1e-5)
    work := func() *tensor.Tensor {
        loss := nn.CrossEntropy(l2.Forward(l1.Forward(x).ReLU()), y)
        opt.Step(loss)
        return loss
    }""",
    """
    x, y = data(1, 128, 784), torch.arange(128) % 10
    model = torch.nn.Sequential(linear(2, 784, 512), torch.nn.ReLU(), linear(3, 512, 10))
    opt = torch.optim.Adam(model.parameters(), 1e-5, fused=False)
    work = lambda: train(opt, F.cross_entropy(model(x), y))""",
)

WORKS = [
    Work(
        "chain sin(x)*exp2(y)+log2(abs(x)+1), 2^22",
        3,
        """
        x, y := data(1, 1<<22), data(2, 1<<22)
        work := func() *tensor.Tensor { return x.Sin().Mul(y.Exp2()).Add(x.Abs().Add(1).Log2()) }""",
        """
        x, y = data(1, 1 << 22), data(2, 1 << 22)
        work = lambda: x.sin() * y.exp2() + (x.abs() + 1).log2()""",
    ),
    Work(
        "matmul 1024³",
        0.8,
        """
        x, y := data(1, 1024, 1024), data(2, 1024, 1024)
        work := func() *tensor.Tensor { return x.MatMul(y) }""",
        """
        x, y = data(1, 1024, 1024), data(2, 1024, 1024)
        work = lambda: x @ y""",
    ),
    MLP_STEP,
    replace(MLP_STEP, name="Adam step, against PyTorch's fused Adam", torch=MLP_STEP.torch.replace("fused=False", "fused=True")),
]
