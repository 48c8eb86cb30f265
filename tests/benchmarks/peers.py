"""Starts the kernels of Kiln's peers, and gives work to them and to Kiln."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scale import ROUND_SECONDS
from session import Session
from works import COMPILED, EAGER, GO_TIMED, JAX, KILN_PRELUDE, NUMBA, NUMPY, TORCH_PRELUDE, Work

PYTHON_PRELUDE = """
import gc, math
from functools import partial
import numpy as np
from in_peer import array, compare, release, timed
data, bound, double = array, partial, lambda x: x.astype(float)
"""

NUMPY_PRELUDE = """
def softmax(x):
    out = x - x.max(1, keepdims=True)
    np.exp(out, out=out)
    out /= out.sum(1, keepdims=True)
    return out

def layer_norm(x, w, b):
    out = x - x.mean(1, keepdims=True)
    out *= (np.vecdot(out, out)[:, None] / len(w) + 1e-5) ** -0.5
    out *= w
    out += b
    return out
"""

EAGER_PRELUDE = TORCH_PRELUDE + "\ndouble = torch.Tensor.double\n"

COMPILED_PRELUDE = EAGER_PRELUDE + """
compiled = partial(torch.compile, fullgraph=True, dynamic=False)
bound = lambda f, *operands: partial(compiled(f), *operands)
bound(lambda x: x + 1, data(1, 99))()
"""

# Operands are arguments, so that XLA cannot work anything out while it compiles.
JAX_PRELUDE = """
import jax, jax.numpy as jnp
jax.config.update("jax_enable_x64", True)
jax.config.update("jax_cpu_enable_async_dispatch", False)
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
put = lambda x: jax.device_put(np.array(x, order="C"), may_alias=False)
data = lambda seed, *shape: put(array(seed, *shape))

def bound(f, *operands):
    f = jax.jit(f)
    return lambda: jax.block_until_ready(f(*operands))

linear = lambda seed, inputs, outputs: (put(array(seed, inputs, outputs) / math.sqrt(inputs)), put(np.zeros(outputs, "f")))
dense = lambda layer, x: x @ layer[0] + layer[1]
layer_norm = lambda x, w, b: (x - x.mean(-1, keepdims=True)) * jax.lax.rsqrt(x.var(-1, keepdims=True) + 1e-5) * w + b
cross_entropy = lambda logits, y: -jnp.take_along_axis(jax.nn.log_softmax(logits), y[:, None], 1).mean()

def convolve(x, w, stride, pad):
    return jax.lax.conv_general_dilated(x, w, [stride] * 2, [(pad, pad)] * 2, dimension_numbers=("NHWC", "HWIO", "NHWC"))

def attention(q, k, v, causal):
    scores = q @ k.mT / math.sqrt(q.shape[-1])
    return jax.nn.softmax(jnp.where(jnp.tri(q.shape[-2], dtype=bool), scores, -math.inf) if causal else scores) @ v

bound(lambda x: x + 1, data(1, 99))()
"""

# The kernel "openblas" has NumPy with OpenBLAS, where "python3" has MKL, so that both libraries are tried.
KERNELS = {
    NUMPY: ("openblas", NUMPY_PRELUDE),
    EAGER: ("python3", EAGER_PRELUDE),
    COMPILED: ("python3", COMPILED_PRELUDE),
    JAX: ("openblas", JAX_PRELUDE),
    NUMBA: ("python3", "import numba_loops as loops\nloops.sum1(data(1, 9, 9))"),
}

ENVIRONMENT = {
    "PYTHONPATH": str(Path(__file__).parent),
    "NUMBA_THREADING_LAYER_PRIORITY": "omp tbb workqueue",  # OpenMP starts a parallel loop sooner than TBB
    "TORCHINDUCTOR_COMPILE_THREADS": "1",  # a pool of compilers would start up while others are timed
    # malloc keeps freed memory, as Kiln's pool does. Otherwise each large result would wait for fresh pages.
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(1 << 40),
    "MALLOC_ARENA_MAX": "1",
}


def python(kernel: str = "python3") -> Session:
    session = Session(kernel, **ENVIRONMENT)
    session.run(PYTHON_PRELUDE)
    return session


@contextmanager
def kiln(cache: str = "", **env: str) -> Iterator[Session]:
    with Session("kiln", KILN_CACHE=cache or os.environ["KILN_CACHE"], **env) as session:
        session.run(KILN_PRELUDE + GO_TIMED)
        yield session


@contextmanager
def cold_kiln(**env: str) -> Iterator[Session]:
    with tempfile.TemporaryDirectory() as empty, kiln(empty, **env) as session:
        yield session


class Side:
    """A kernel that is given a work. It is frozen between its turns, as its idle threads would spin on the others' cores."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.floor = session.memory("VmRSS")
        self.call_seconds = 0.0

    def run(self, code: str) -> str:
        with self.session.thawed():
            return self.session.run(code).text

    def seconds(self, function: str = "work") -> float:
        """Times a round. A short call is first made once more, to wake the threads and fill the caches."""
        waking = f"{function}(); " if self.call_seconds < ROUND_SECONDS / 2 else ""
        self.call_seconds = float(self.run(f"{waking}timed({function}, {ROUND_SECONDS})"))
        return self.call_seconds

    def megabytes(self) -> float:
        """Returns the most that the work has added to the process since its first result, with its operands."""
        return max(0, self.session.memory("VmHWM") - self.floor)


def enter_kiln(session: Session, work: Work, folder: str) -> Side:
    """Saves the results in folder, for the peers to compare."""
    side = Side(session)
    side.run(work.kiln)
    side.run(f'import "runtime/debug"\nsave(`{folder}`, results())\ndebug.FreeOSMemory()')
    session.forget_peak()
    return side


class Peers:
    """Keeps a kernel for each peer from row to row, as loading one takes seconds."""

    def __init__(self) -> None:
        self.sessions: dict[str, Session] = {}

    def close(self) -> None:
        while self.sessions:
            self.sessions.popitem()[1].close()

    def enter(self, peer: str, code: str, work: Work, folder: str) -> Side:
        """Gives the peer one form of the work in place of its last, and compares its results with Kiln's."""
        if peer not in self.sessions:
            kernel, prelude = KERNELS[peer]
            self.sessions[peer] = python(kernel)
            self.sessions[peer].run(prelude + "\ngc.freeze()\nkept = {*globals(), 'kept'}")
        session = self.sessions[peer]
        with session.thawed():
            session.run("for name in set(globals()) - kept: globals().pop(name)\nrelease()")
        side = Side(session)
        side.run(f"results = lambda: [work()]\n{code}\ncompare({folder!r}, results(), {work.tolerances})\nrelease()")
        session.forget_peak()
        return side
