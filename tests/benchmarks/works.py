"""What a piece of work consists of, and the Go and PyTorch code that all of them share. tests/gpu ships this file too."""

from dataclasses import dataclass, field

# Every side makes its data from this formula, so that their results can be compared.
KILN_DATA = """
func data(seed int, shape ...int) *tensor.Tensor {
	n := 1
	for _, length := range shape {
		n *= length
	}
	i := tensor.Arange(n).Add(seed * 7919)
	return i.Mul(i).Rem(1000003).Div(500001.5).Sub(1).Reshape(shape...).Realize()
}
"""

KILN_PRELUDE = KILN_DATA + """
func linear(seed, in, out int) *nn.Linear {
	return &nn.Linear{W: data(seed, in, out).Div(math.Sqrt(float64(in))).RequireGrad(), B: tensor.Zeros(out).RequireGrad()}
}

func samples(t *tensor.Tensor) {
	for _, x := range t.Reshape(-1).Take(0, tensor.Arange(100).Mul(t.Size()-1).Quo(99)).Float64s() {
		fmt.Println(x)
	}
}

func save(folder string, results []*tensor.Tensor) {
	for i, t := range results {
		if err := tensor.Save(fmt.Sprintf("%s/%d.npy", folder, i), t); err != nil {
			panic(err)
		}
	}
}
"""

# Calls come in batches, so that reading the clock adds nothing to a short one.
GO_TIMED = """
func timed(work func(), seconds float64) {
	calls, start := 0, time.Now()
	for calls == 0 || time.Since(start).Seconds() < seconds {
		batch := calls/4 + 1
		for range batch {
			work()
		}
		calls += batch
	}
	fmt.Println(time.Since(start).Seconds() / float64(calls))
}
"""

TORCH_PRELUDE = """
import math, torch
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

def samples(t):
    print(*t.flatten()[torch.arange(100) * (t.numel() - 1) // 99].tolist())
"""


NUMPY, EAGER, COMPILED, JAX, NUMBA = PEERS = "NumPy", "PyTorch", "torch.compile", "JAX", "Numba"


@dataclass(frozen=True)
class Target:
    ratio: float  # how many times as fast Kiln is to be
    peers: tuple[str, ...] = PEERS  # as the best of these


@dataclass(frozen=True)
class Work:
    """Each side's code defines two functions: work, which is timed, and results, which gives the arrays that must agree."""

    name: str
    kiln: str
    peers: dict[str, list[str]] = field(default_factory=dict)  # each peer's ways to do it, of which the fastest counts
    targets: tuple[Target, ...] = ()
    tolerances: tuple[float, ...] = (1e-3,)  # for each result, relative to its largest element
    flops: float = 0  # the least arithmetic, in float32 operations; a float64 one counts twice
    read: int = 0  # the bytes of the operands, if moving them could be the limit
