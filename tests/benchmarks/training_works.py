"""Training steps: a forward pass, a backward pass and an update."""

from works import COMPILED, EAGER, JAX, Target, Work

# The loss's fall over two updates is compared too, as the loss itself would hide a wrong update.
KILN_STEP = """
work := func() { step().Realize() }
results := func() []*tensor.Tensor {
    first := step().Realize()
    work()
    return []*tensor.Tensor{first, first.Sub(step())}
}"""

PYTHON_RESULTS = """
def results():
    first, _, third = work(), work(), work()
    return [first, first - third]"""

TORCH_STEP = """
def work():
    value = loss()
    opt.zero_grad()
    value.backward()
    if clip:
        torch.nn.utils.clip_grad_norm_(opt.param_groups[0]["params"], clip, foreach=True)
    opt.step()
    return value.detach()"""

# The whole step is one compiled function, which updates its state in place.
JAX_STEP = """
@partial(jax.jit, donate_argnums=0)
def step(state, batch):
    params, mean, square, t = state
    value, grads = jax.value_and_grad(loss)(params, *batch)
    if clip:
        norm = jnp.sqrt(sum((g * g).sum() for g in jax.tree.leaves(grads)))
        grads = jax.tree.map(lambda g: g * jnp.minimum(1, clip / (norm + 1e-6)), grads)
    mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, grads)
    square = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, square, grads)
    update = lambda p, m, v: p * (1 - rate * decay) - rate / (1 - 0.9**t) * m / (jnp.sqrt(v / (1 - 0.999**t)) + 1e-8)
    return (jax.tree.map(update, params, mean, square), mean, square, t + 1), value

state = params, *(jax.tree.map(lambda p: put(np.zeros(p.shape, p.dtype)), params) for _ in range(2)), put(np.float32(1))

def work():
    global state
    state, value = step(state, batch)
    return value.block_until_ready()"""


def training(name: str, target: float, flops: float, kiln: str, torch: str, jax: str) -> Work:
    peers = {
        EAGER: [torch + TORCH_STEP + PYTHON_RESULTS],
        COMPILED: [torch + "\nloss = compiled(loss)" + TORCH_STEP + PYTHON_RESULTS],
        JAX: [jax + JAX_STEP + PYTHON_RESULTS],
    }
    return Work(name, kiln + KILN_STEP, peers, (Target(target, (EAGER,)),), (1e-3, 2e-2), flops)


def mlp(name: str, target: float, batch: int, inputs: int, hidden: int) -> Work:
    return training(
        f"{name} {inputs}-{hidden}-10, batch {batch}",
        target,
        batch * hidden * (4 * inputs + 6 * 10),
        f"""
x, y := data(1, {batch}, {inputs}), tensor.Arange({batch}).Rem(10).Realize()
l1, l2 := linear(2, {inputs}, {hidden}), linear(3, {hidden}, 10)
opt := optim.Adam(nn.Params(l1, l2), 1e-5)
step := func() *tensor.Tensor {{
    loss := nn.CrossEntropy(l2.Forward(l1.Forward(x).ReLU()), y)
    opt.Step(loss)
    return loss
}}""",
        f"""
x, y = data(1, {batch}, {inputs}), torch.arange({batch}) % 10
model = torch.nn.Sequential(linear(2, {inputs}, {hidden}), torch.nn.ReLU(inplace=True), linear(3, {hidden}, 10))
opt, clip = torch.optim.Adam(model.parameters(), 1e-5, fused=True), 0
loss = lambda: F.cross_entropy(model(x), y)""",
        f"""
batch = data(1, {batch}, {inputs}), put(np.arange({batch}) % 10)
params = linear(2, {inputs}, {hidden}), linear(3, {hidden}, 10)
rate, decay, clip = 1e-5, 0, 0
loss = lambda p, x, y: cross_entropy(dense(p[1], jax.nn.relu(dense(p[0], x))), y)""",
    )


MLP = mlp("MLP", 1.3, 128, 784, 512)
TINY_MLP = mlp("Tiny MLP", 5, 32, 16, 32)

# The model of notebooks/convnet.ipynb. The peers have channels last, which is their faster layout.
CONVNET = training(
    "Convolutional net, 2 layers, 64×28×28",
    0.9,
    64 * (4 * 28 * 28 * 9 * 32 + 6 * (14 * 14 * 9 * 32 * 64 + 3136 * 128 + 128 * 10)),
    """
conv := func(seed, in, out int) *nn.Conv2D {
    w := data(seed, out, in, 3, 3).Div(math.Sqrt(float64(9 * in)))
    return &nn.Conv2D{W: w.RequireGrad(), B: tensor.Zeros(out).RequireGrad(), Stride: 1, Pad: 1}
}
x, y := data(1, 64, 1, 28, 28), tensor.Arange(64).Rem(10)
c1, c2, l1, l2 := conv(2, 1, 32), conv(3, 32, 64), linear(4, 3136, 128), linear(5, 128, 10)
opt := optim.Adam(nn.Params(c1, c2, l1, l2), 1e-5)
step := func() *tensor.Tensor {
    h := c2.Forward(c1.Forward(x).ReLU().MaxPool2D(2, 2)).ReLU().MaxPool2D(2, 2)
    loss := nn.CrossEntropy(l2.Forward(l1.Forward(h.Reshape(64, -1)).ReLU()), y)
    opt.Step(loss)
    return loss
}""",
    """
def conv(seed, inputs, outputs):
    layer = torch.nn.Conv2d(inputs, outputs, 3, padding=1)
    layer.weight.data = data(seed, outputs, inputs, 3, 3) / math.sqrt(9 * inputs)
    layer.bias.data.zero_()
    return [layer, torch.nn.ReLU(inplace=True), torch.nn.MaxPool2d(2)]
x, y = data(1, 64, 1, 28, 28).to(memory_format=torch.channels_last), torch.arange(64) % 10
dense = [torch.nn.Flatten(), linear(4, 3136, 128), torch.nn.ReLU(), linear(5, 128, 10)]
model = torch.nn.Sequential(*conv(2, 1, 32), *conv(3, 32, 64), *dense).to(memory_format=torch.channels_last)
opt, clip = torch.optim.Adam(model.parameters(), 1e-5, fused=True), 0
loss = lambda: F.cross_entropy(model(x), y)""",
    """
def conv(seed, inputs, outputs):
    return put(array(seed, outputs, inputs, 3, 3).transpose(2, 3, 1, 0) / math.sqrt(9 * inputs)), put(np.zeros(outputs, "f"))
batch = data(1, 64, 28, 28, 1), put(np.arange(64) % 10)
params = conv(2, 1, 32), conv(3, 32, 64), linear(4, 3136, 128), linear(5, 128, 10)
rate, decay, clip = 1e-5, 0, 0
def loss(p, x, y):
    for w, b in p[:2]:
        x = jax.nn.relu(convolve(x, w, 1, 1) + b)
        x = x.reshape(64, x.shape[1] // 2, 2, x.shape[2] // 2, 2, -1).max((2, 4))
    return cross_entropy(dense(p[3], jax.nn.relu(dense(p[2], x.transpose(0, 3, 1, 2).reshape(64, -1)))), y)""",
)

# The model and optimiser of notebooks/transformer.ipynb.
TRANSFORMER = training(
    "Transformer, 3 blocks, 32×64×128",
    1.1,
    6 * 32 * 64 * 128 * (3 * (12 * 128 + 64) + 128),
    """
type Block struct {
    Norm1, Norm2 *nn.LayerNorm
    Query, Key, Value, Mix, Up, Down *nn.Linear
}
func (b Block) Forward(x *tensor.Tensor) *tensor.Tensor {
    normed := b.Norm1.Forward(x)
    byHead := func(l *nn.Linear) *tensor.Tensor { return l.Forward(normed).Reshape(32, 64, 4, 32).Transpose(1, 2) }
    seen := nn.Attention(byHead(b.Query), byHead(b.Key), byHead(b.Value), true)
    x = x.Add(b.Mix.Forward(seen.Transpose(1, 2).Reshape(32, 64, 128)))
    return x.Add(b.Down.Forward(b.Up.Forward(b.Norm2.Forward(x)).GELU()))
}
var blocks []Block
for seed := 10; seed <= 30; seed += 10 {
    square := func(i int) *nn.Linear { return linear(seed+i, 128, 128) }
    blocks = append(blocks, Block{nn.NewLayerNorm(128), nn.NewLayerNorm(128),
        square(0), square(1), square(2), square(3), linear(seed+4, 128, 512), linear(seed+5, 512, 128)})
}
symbols, places := &nn.Embedding{W: data(1, 128, 128).RequireGrad()}, data(2, 64, 128).RequireGrad()
norm, out := nn.NewLayerNorm(128), linear(3, 128, 128)
text := tensor.Arange(32 * 65).Pow(2).Rem(127).Reshape(32, 65).Realize()
opt := optim.AdamW(nn.Params(symbols, places, blocks, norm, out), 1e-3)
opt.Clip = 1
step := func() *tensor.Tensor {
    x := symbols.Forward(text.Slice(1, 0, 64)).Add(places)
    for _, block := range blocks {
        x = block.Forward(x)
    }
    loss := nn.CrossEntropy(out.Forward(norm.Forward(x)), text.Slice(1, 1, 65))
    opt.Step(loss)
    return loss
}""",
    """
class Block(torch.nn.Module):
    def __init__(self, seed):
        super().__init__()
        self.norm1, self.norm2 = torch.nn.LayerNorm(128), torch.nn.LayerNorm(128)
        self.query, self.key, self.value, self.mix = (linear(seed + i, 128, 128) for i in range(4))
        self.up, self.down = linear(seed + 4, 128, 512), linear(seed + 5, 512, 128)

    def forward(self, x):
        normed = self.norm1(x)
        q, k, v = (l(normed).view(32, 64, 4, 32).transpose(1, 2) for l in (self.query, self.key, self.value))
        seen = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.mix(seen.transpose(1, 2).reshape(32, 64, 128))
        return x + self.down(F.gelu(self.up(self.norm2(x))))

symbols, places = data(1, 128, 128).requires_grad_(), data(2, 64, 128).requires_grad_()
model = torch.nn.Sequential(Block(10), Block(20), Block(30), torch.nn.LayerNorm(128), linear(3, 128, 128))
text = (torch.arange(32 * 65) ** 2 % 127).reshape(32, 65)
opt, clip = torch.optim.AdamW([symbols, places, *model.parameters()], 1e-3, fused=True), 1
loss = lambda: F.cross_entropy(model(F.embedding(text[:, :64], symbols) + places).flatten(0, 1), text[:, 1:].flatten())""",
    """
norm = lambda: (put(np.ones(128, "f")), put(np.zeros(128, "f")))
block = lambda s: (norm(), norm(), [linear(s + i, 128, 128) for i in range(4)], linear(s + 4, 128, 512), linear(s + 5, 512, 128))
params = data(1, 128, 128), data(2, 64, 128), [block(10), block(20), block(30)], norm(), linear(3, 128, 128)
batch = (put((np.arange(32 * 65) ** 2 % 127).reshape(32, 65)),)
rate, decay, clip = 1e-3, 0.01, 1
def loss(p, text):
    symbols, places, blocks, last, out = p
    x = (symbols[text[:, :64]] + places).reshape(-1, 128)
    for norm1, norm2, squares, up, down in blocks:
        normed = layer_norm(x, *norm1)
        q, k, v = (dense(l, normed).reshape(32, 64, 4, 32).swapaxes(1, 2) for l in squares[:3])
        x = x + dense(squares[3], attention(q, k, v, True).swapaxes(1, 2).reshape(-1, 128))
        x = x + dense(down, jax.nn.gelu(dense(up, layer_norm(x, *norm2)), approximate=False))
    return cross_entropy(dense(out, layer_norm(x, *last)), text[:, 1:].reshape(-1))""",
)

TRAINING_WORKS = [MLP, TINY_MLP, CONVNET, TRANSFORMER]
