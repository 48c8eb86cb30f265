"""Times the LLVM device against the CPU device."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from statistics import geometric_mean, median

import fields
import numpy as np
import works
from kernel_works import KERNEL_WORKS
from report import ms, row
from session import Session

ROUNDS = 9
ROUND_SECONDS = 0.1
TARGET = 0.9


@dataclass(frozen=True)
class Trial:
    name: str
    setup: str
    first: str  # the cell that compiles; after it, work is defined
    result: str  # a tensor


def trials() -> list[Trial]:
    tensors = {work.kiln: work.name for work in reversed(works.WORKS)}  # some differ only in their peer
    return [
        *(Trial(name, works.KILN_PRELUDE + code, "_ = work().Realize()", "work()") for code, name in reversed(tensors.items())),
        *(Trial(work.name, fields.KILN_PRELUDE + work.data, work.kernel + "\nwork()", "result()") for work in KERNEL_WORKS),
    ]


@contextmanager
def cold(device: str) -> Iterator[Session]:
    with tempfile.TemporaryDirectory() as empty, Session("kiln", KILN_DEVICE=device, KILN_CACHE=empty) as session:
        yield session


def result(session: Session, trial: Trial) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        session.run(f"if err := tensor.Save(`{folder}/result.npy`, {trial.result}); err != nil {{ panic(err) }}")
        return np.array(np.load(f"{folder}/result.npy"), float)


def race(trial: Trial) -> float:
    with cold("LLVM") as llvm, cold("CPU") as cpu:
        sides = llvm, cpu
        for side in sides:
            side.run(trial.setup)
        own_first, peer_first = (side.run(trial.first).seconds for side in sides)
        own, peer = (result(side, trial) for side in sides)
        if not np.abs(own - peer).mean() <= 1e-4 * np.abs(peer).mean():
            raise RuntimeError(f"{trial.name}: LLVM and CPU disagree")
        rounds = [[float(side.run(f"timed(work, {ROUND_SECONDS})").text) for side in sides] for _ in range(ROUNDS)]
    ours, theirs = (median(side) for side in zip(*rounds))
    ratio = median(other / own for own, other in rounds)
    row(f"LLVM against CPU: {trial.name}", ms(ours), ms(theirs), f"{ratio:.2f}×", f"{TARGET}×", ratio >= TARGET)
    sooner("… its first result, empty cache", own_first, peer_first)
    return ratio


def sooner(name: str, ours: float, theirs: float) -> None:
    row(name, ms(ours), ms(theirs), f"{theirs / ours:.2f}×", "1×", ours < theirs)


def opening(device: str) -> float:
    with cold(device) as session:
        session.run("x := 1")
        return session.run("_ = tensor.Arange(1000).Add(x).Sin().Float32s()").seconds


def against_cpu() -> None:
    mean = geometric_mean([race(trial) for trial in trials()])
    row("Geometric mean of LLVM against CPU", "", "", f"{mean:.2f}×", f"{TARGET}×", mean >= TARGET)
    ours, theirs = (median(side) for side in zip(*((opening("LLVM"), opening("CPU")) for _ in range(3))))
    sooner("LLVM against CPU: a session's first kernel, with opening the device", ours, theirs)
