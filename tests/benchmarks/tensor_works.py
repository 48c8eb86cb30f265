"""Tensor expressions, as each library's users would write them."""

import math
from dataclasses import replace

from scale import size
from works import COMPILED, EAGER, JAX, NUMBA, NUMPY, Target, Work

Shape = tuple[int, ...]

BEST = (Target(1),)
FUSED = Target(3, (EAGER,)), Target(1, (COMPILED, JAX, NUMBA))
BLAS = (Target(0.95, (NUMPY, EAGER)),)

KILN_EXPRESSION = """
if len(tensor.Schedule({0})) == 0 {{
    panic("the expression computes nothing")
}}
work := func() {{ {0}.Realize() }}
results := func() []*tensor.Tensor {{ return []*tensor.Tensor{{{0}.Realize()}} }}"""

KILN_GRADIENTS = """
results := func() []*tensor.Tensor {{
    grads := tensor.Grad({0}.Mul(dy).Sum(), {1})
    for _, g := range grads {{
        g.Realize()
    }}
    return grads
}}
work := func() {{ results() }}"""


def listed(shape: Shape) -> str:
    return ", ".join(map(str, shape))


def shown(shape: Shape) -> str:
    return "×".join(map(str, shape)) if len(shape) > 1 else f"{shape[0]:,}"


def go_operands(shapes: dict[str, Shape], then: str = "") -> str:
    return "".join(f"{name} := data({seed}, {listed(shape)}){then}\n" for seed, (name, shape) in enumerate(shapes.items(), 1))


def python_operands(shapes: dict[str, Shape], make: str = "data({})") -> str:
    return "".join(f"{name} = {make.format(listed((seed, *shape)))}\n" for seed, (name, shape) in enumerate(shapes.items(), 1))


def expression(name: str, shapes: dict[str, Shape], kiln: str, peers: dict[str, str], targets: tuple[Target, ...], double: bool = False) -> Work:
    """Makes a work of one expression for each side, over operands with the given names and shapes."""
    names = ", ".join(shapes)
    operands = python_operands(shapes, "double(data({}))" if double else "data({})")
    forms = {peer: [f"{operands}work = bound(lambda {names}: {code}, {names})"] for peer, code in peers.items()}
    go = go_operands(shapes, ".Cast(tensor.Float64).Realize()" if double else "") + KILN_EXPRESSION.format(kiln)
    return Work(name, go, forms, targets, read=sum(map(math.prod, shapes.values())) * (8 if double else 4))


def everywhere(numpy: str, torch: str, numba: str, jax: str = "") -> dict[str, str]:
    return {NUMPY: numpy, EAGER: torch, COMPILED: torch, JAX: jax or numpy.replace("np.", "jnp."), NUMBA: "loops." + numba}


def transcendental(length: int) -> Work:
    shape = (size(length),)
    peers = everywhere("np.sin(x) * np.exp2(y) + np.log2(abs(x) + 1)", "x.sin() * y.exp2() + (x.abs() + 1).log2()", "transcendental(x, y)")
    kiln = "x.Sin().Mul(y.Exp2()).Add(x.Abs().Add(1).Log2())"
    return expression(f"Chain with sin, exp2 and log2, {shown(shape)}", {"x": shape, "y": shape}, kiln, peers, FUSED)


def arithmetic(rows: int, columns: int, transposed: bool = False) -> Work:
    shape = size(rows), size(columns)
    y, go_y = ("y.T", "y.T()") if transposed else ("y", "y")
    python = f"(x * {y} + 2) * (x - {y}) + abs(x) * 0.5"
    return expression(
        f"Chain of arithmetic, {shown(shape)}" + ", one operand transposed" * transposed,
        {"x": shape, "y": shape[::-1] if transposed else shape},
        f"x.Mul({go_y}).Add(2).Mul(x.Sub({go_y})).Add(x.Abs().Mul(0.5))",
        everywhere(python, python, "arithmetic_transposed(x, y)" if transposed else "arithmetic(x, y)"),
        FUSED,
    )


def on_matrix(name: str, rows: int, columns: int, kiln: str, peers: dict[str, str]) -> Work:
    shape = size(rows), size(columns)
    return expression(f"{name}, {shown(shape)}", {"x": shape}, kiln, peers, BEST)


def total(rows: int, columns: int) -> Work:
    return on_matrix("Sum of all", rows, columns, "x.Sum()", everywhere("x.sum()", "x.sum()", "total(x)"))


def sum_along(axis: int, rows: int, columns: int) -> Work:
    peers = everywhere(f"x.sum({axis})", f"x.sum({axis})", f"sum{axis}(x)")
    return on_matrix(f"Sum along axis {axis}", rows, columns, f"x.Sum({axis})", peers)


def cumulative(axis: int, rows: int, columns: int) -> Work:
    peers = everywhere(f"x.cumsum({axis})", f"x.cumsum({axis})", f"cumsum{axis}(x)")
    return on_matrix(f"Cumulative sum along axis {axis}", rows, columns, f"x.CumSum({axis})", peers)


def softmax(rows: int, columns: int) -> Work:
    return on_matrix("Softmax", rows, columns, "x.Softmax(1)", everywhere("softmax(x)", "x.softmax(1)", "softmax(x)", "jax.nn.softmax(x)"))


def transpose(rows: int, columns: int) -> Work:
    return on_matrix("Transpose", rows, columns, "x.T()", everywhere("x.T.copy()", "x.T.contiguous()", "transpose(x)", "x.T"))


def layer_norm(rows: int, columns: int) -> Work:
    shape = size(rows), size(columns)
    return expression(
        f"Layer norm, {shown(shape)}",
        {"x": shape, "w": shape[1:], "b": shape[1:]},
        "(&nn.LayerNorm{W: w, B: b, Eps: 1e-5}).Forward(x)",
        everywhere("layer_norm(x, w, b)", "F.layer_norm(x, w.shape, w, b)", "layer_norm(x, w, b)"),
        BEST,
    )


def matmul(kind: str, m: int, k: int, n: int, batch: int = 0, transposed: str = "", double: bool = False) -> Work:
    """torch.compile and Numba have no form of their own, as they call the same BLAS. With n of 1, y is a vector."""
    m, k, n, lead = size(m), size(k), size(n), (size(batch),) if batch else ()
    shapes: dict[str, Shape] = {"x": (*lead, m, k), "y": (*lead, k, n) if n > 1 else (k,)}
    python, go = "x @ y", "x.MatMul(y)"
    if transposed:
        shapes[transposed] = shapes[transposed][::-1]
        python, go = python.replace(transposed, transposed + ".T"), go.replace(transposed, transposed + ".T()")
    name = f"Matmul, {kind}, {shown((*lead, m, k, n))}" + ", float64" * double
    work = expression(name, shapes, go, dict.fromkeys((NUMPY, EAGER, JAX), python), BLAS, double)
    return replace(work, flops=2 * math.prod((*lead, m, k, n)) * (2 if double else 1))


def convolution(batch: int, inputs: int, outputs: int, side: int, window: int, stride: int, backward: bool = False) -> Work:
    """The backward pass gives the gradients of both the images and the weights. torch.compile would call the same oneDNN."""
    batch, inputs, outputs, pad = size(batch), size(inputs), size(outputs), window // 2
    out = (side + 2 * pad - window) // stride + 1
    shapes: dict[str, Shape] = {"x": (batch, inputs, side, side), "w": (outputs, inputs, window, window)}
    go, torch, jax = f"x.Conv2D(w, {stride}, {pad})", f"F.conv2d(x, w, None, {stride}, {pad})", f"convolve(x, w, {stride}, {pad})"
    if backward:
        shapes["dy"] = batch, outputs, out, out
        go = go_operands(shapes, ".RequireGrad()").removesuffix(".RequireGrad()\n") + KILN_GRADIENTS.format(go, "x, w")
        torch = f"x.requires_grad_(), w.requires_grad_()\ny = {torch}\nresults = work = lambda: torch.autograd.grad(y, (x, w), dy, retain_graph=True)"
        jax = f"""work = bound(lambda x, w, dy: jax.vjp(lambda x, w: {jax}, x, w)[1](dy), x, w, dy)
results = lambda: [g.transpose(order) for g, order in zip(work(), [(0, 3, 1, 2), (3, 2, 0, 1)])]"""
    else:
        go, torch = go_operands(shapes) + KILN_EXPRESSION.format(go), f"work = lambda: {torch}"
        jax = f"work = bound(lambda x, w: {jax}, x, w)\nresults = lambda: [work().transpose(0, 3, 1, 2)]"
    peers = {
        EAGER: [python_operands(shapes, make) + torch for make in ("data({})", "data({}).to(memory_format=torch.channels_last)")],
        JAX: [python_operands(shapes, "put(array({}).transpose(0, 2, 3, 1))") + "w = w.transpose(1, 2, 3, 0)\n" + jax],
    }
    name = f"Convolution {'backward' if backward else 'forward'}, {shown(shapes['x'])}, {outputs} of {window}×{window}"
    flops = 2 * batch * out * out * math.prod(shapes["w"]) * (1 + backward)
    return Work(name + f", stride {stride}" * (stride > 1), go, peers, (Target(0.8, (EAGER,)),), (1e-3,) * (1 + backward), flops)


def attention(batch: int, heads: int, length: int, width: int, causal: bool, backward: bool = False) -> Work:
    shape = size(batch), size(heads), size(length), width
    shapes: dict[str, Shape] = dict.fromkeys("qkv", shape)
    name = f"Attention, {shown(shape)}" + ", causal" * causal
    go = f"nn.Attention(q, k, v, {str(causal).lower()})"
    torch, jax = f"F.scaled_dot_product_attention(q, k, v, is_causal={causal})", f"attention(q, k, v, {causal})"
    flops, targets = math.prod(shape) * shape[2] * (2 if causal else 4), (Target(1, (EAGER,)),)
    if not backward:
        return replace(expression(name, shapes, go, {EAGER: torch, JAX: jax}, targets), flops=flops, read=0)
    shapes["dy"] = shape
    go = go_operands(shapes) + "q, k, v = q.RequireGrad(), k.RequireGrad(), v.RequireGrad()" + KILN_GRADIENTS.format(go, "q, k, v")
    torch = f"q.requires_grad_(), k.requires_grad_(), v.requires_grad_()\nresults = work = lambda: torch.autograd.grad({torch}, (q, k, v), dy)"
    jax = f"results = work = bound(lambda q, k, v, dy: jax.vjp(lambda q, k, v: {jax}, q, k, v)[1](dy), q, k, v, dy)"
    peers = {EAGER: [python_operands(shapes) + torch], JAX: [python_operands(shapes) + jax]}
    return Work(name + ", with gradients", go, peers, targets, (1e-3,) * 3, 3 * flops)


CHAIN, ARITHMETIC = transcendental(1 << 22), arithmetic(2048, 2048)
TOTAL, SUM0, SUM1 = total(4096, 4096), sum_along(0, 4096, 1024), sum_along(1, 4096, 1024)
SOFTMAX, LAYER_NORM, SQUARE = softmax(4096, 1024), layer_norm(4096, 1024), matmul("square", 1024, 1024, 1024)
TINY = expression("One addition of 16 numbers", {"x": (16,), "y": (16,)}, "x.Add(y)", dict.fromkeys((NUMPY, EAGER, JAX), "x + y"), (Target(1, (EAGER,)),))

ELEMENTWISE_WORKS = [
    *(CHAIN, transcendental(1_000_003), transcendental(10 << 22)),
    *(ARITHMETIC, arithmetic(2047, 2053, transposed=True), arithmetic(20480, 2048)),
    replace(TINY, read=0),
]

REDUCTION_WORKS = [
    TOTAL,
    *(SUM0, sum_along(0, 3001, 1237), sum_along(0, 40960, 1024)),
    *(SUM1, sum_along(1, 100_003, 37), sum_along(1, 40960, 1024)),
    *(SOFTMAX, softmax(3001, 1237), softmax(40960, 1024)),
    *(LAYER_NORM, layer_norm(3001, 1237)),
    *(transpose(2048, 2048), transpose(3001, 1237), transpose(10240, 4096)),
    *(cumulative(1, 4096, 1024), cumulative(0, 3001, 1237)),
]

MATMUL_WORKS = [
    SQUARE,
    matmul("odd", 1001, 997, 1013),
    matmul("ten times the work", 2208, 2208, 2208),
    matmul("left transposed", 1024, 1024, 1024, transposed="x"),
    matmul("right transposed", 1024, 1024, 1024, transposed="y"),
    matmul("skinny", 16384, 512, 32),
    matmul("skinny", 16, 2048, 2048),
    matmul("batched", 128, 64, 128, batch=96),
    matmul("matrix-vector", 4096, 4096, 1),
    matmul("matrix-vector, transposed", 4001, 4099, 1, transposed="x"),
    matmul("square", 1024, 1024, 1024, double=True),
    matmul("odd, right transposed", 1001, 997, 1013, transposed="y", double=True),
    matmul("skinny", 16384, 512, 32, double=True),
    matmul("batched", 128, 64, 128, batch=96, double=True),
    matmul("matrix-vector", 4096, 4096, 1, double=True),
]

LAYER_WORKS = [
    *(convolution(32, 64, 64, 28, 3, 1, backward) for backward in (False, True)),
    *(convolution(17, 19, 45, 53, 5, 2, backward) for backward in (False, True)),
    attention(4, 8, 512, 64, causal=False),
    attention(3, 5, 1001, 48, causal=True),
    attention(4, 8, 512, 64, causal=True, backward=True),
]
