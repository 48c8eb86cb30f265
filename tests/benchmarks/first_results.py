"""Times the wait for the first result of something new."""

import tempfile
from functools import partial
from statistics import median

from peers import kiln
from report import Section, duration, row, verdict
from scale import REPEATS
from training_works import TRAINING_WORKS

# The operands come from the host, so that nothing has been compiled before.
OPERANDS = "x, y := tensor.New(make([]float32, 1<<16)).Reshape(256, 256), tensor.New(make([]float32, 1<<16)).Reshape(256, 256)"
EXPRESSIONS = {
    "chain with sin, exp2 and log2": "x.Sin().Mul(y.Exp2()).Add(x.Abs().Add(1).Log2())",
    "softmax": "x.Add(y).Softmax(1)",
    "product with a ReLU": "x.MatMul(y).ReLU()",
}


def first_result(name: str, setup: str, cell: str, most: float) -> None:
    """Runs the cell in a new kernel with an empty disk cache, and then in another with the cache that the first left."""

    def seconds(cache: str) -> float:
        with kiln(cache) as session:
            session.run(setup)
            return session.run(cell).seconds

    pairs = []
    for _ in range(REPEATS):
        with tempfile.TemporaryDirectory() as cache:
            pairs.append((seconds(cache), seconds(cache)))
    cold, warm = (median(times) for times in zip(*pairs))
    row(name, *(cell for time, limit in ((cold, most), (warm, most / 10)) for cell in (duration(time), duration(limit), verdict(time <= limit))))


def section() -> Section:
    cells = {f"First {name}": (OPERANDS, f"_ = {code}.Realize()", 0.1) for name, code in EXPRESSIONS.items()}
    cells |= {f"First step: {work.name}": (work.kiln, "work()", 1) for work in TRAINING_WORKS}
    columns = ["Work", "Empty cache", "Target", "Met", "Warm disk cache", "Target", "Met"]
    return Section("first", "First results", columns, {name: partial(first_result, name, *cell) for name, cell in cells.items()})
