"""Times the GO and LLVM devices against the CPU device."""

import tempfile
from functools import partial
from statistics import geometric_mean, median

import numpy as np
from kernel_works import KERNEL_WORKS
from peers import Side, cold_kiln
from report import Section, duel, duration, row, verdict
from scale import REPEATS
from tensor_works import ARITHMETIC, CHAIN, LAYER_NORM, SOFTMAX, SQUARE, SUM0, SUM1, TOTAL
from training_works import CONVNET, MLP, TRANSFORMER

GO_TARGET, LLVM_TARGET = 0.2, 0.9

# A work's cells: one makes its data, one compiles and leaves work defined, and an expression gives a result.
Cells = tuple[str, str, str]


def race(device: str, cells: Cells) -> tuple[tuple[float, float, float], list[float]]:
    """Returns the outcome of a duel with CPU, and the seconds that each took to its first result."""
    setup, first, result = cells
    firsts, results = [], []
    with cold_kiln(KILN_DEVICE=device) as other, cold_kiln(KILN_DEVICE="CPU") as cpu, tempfile.TemporaryDirectory() as folder:
        sides = Side(other), Side(cpu)
        for session in other, cpu:
            with session.thawed():
                session.run(setup)
                firsts.append(session.run(first).seconds)
                session.run(f"save(`{folder}`, []*tensor.Tensor{{{result}}})")
            results.append(np.load(f"{folder}/0.npy").astype(float))
        if not np.abs(results[0] - results[1]).mean() <= 1e-4 * np.abs(results[1]).mean():
            raise RuntimeError(f"{device} and CPU disagree")
        return duel(sides[0].seconds, sides[1].seconds), firsts


def go_row(name: str, cells: Cells) -> None:
    (ours, theirs, ratio), _ = race("GO", cells)
    row(name, duration(ours), duration(theirs), f"{ratio:.2f}×", f"{GO_TARGET}×", verdict(ratio >= GO_TARGET))


def sooner(ours: float, theirs: float) -> tuple[str, str]:
    return f"{duration(ours)} / {duration(theirs)}", verdict(ours < theirs)


def llvm_row(ratios: list[float], name: str, cells: Cells) -> None:
    (ours, theirs, ratio), firsts = race("LLVM", cells)
    row(name, duration(ours), duration(theirs), f"{ratio:.2f}×", f"{LLVM_TARGET}×", verdict(ratio >= LLVM_TARGET), *sooner(*firsts))
    ratios.append(ratio)
    if len(ratios) == len(LLVM_WORKS):
        mean = geometric_mean(ratios)
        row("Geometric mean", "", "", f"{mean:.2f}×", f"{LLVM_TARGET}×", verdict(mean >= LLVM_TARGET), "", "")


def opening(name: str) -> None:
    def seconds(device: str) -> float:
        with cold_kiln(KILN_DEVICE=device) as session:
            return session.run("_ = tensor.Arange(1000).Add(1).Sin().Float32s()").seconds

    pairs = [(seconds("LLVM"), seconds("CPU")) for _ in range(REPEATS)]
    row(name, *[""] * 5, *sooner(*(median(side) for side in zip(*pairs))))


GO_WORKS = {work.name: (work.kiln, "work()", "results()[0]") for work in (CHAIN, ARITHMETIC, TOTAL, SUM0, SUM1, SOFTMAX, LAYER_NORM)}
LLVM_WORKS = {work.name: (work.kiln, "work()", "results()[0]") for work in (CHAIN, SQUARE, TOTAL, SOFTMAX, LAYER_NORM, MLP, CONVNET, TRANSFORMER)}
LLVM_WORKS |= {work.name: (work.data, work.kernel + "\nwork()", "result()") for work in KERNEL_WORKS}


def sections() -> list[Section]:
    ratios: list[float] = []
    go = {name: partial(go_row, name, cells) for name, cells in GO_WORKS.items()}
    llvm = {name: partial(llvm_row, ratios, name, cells) for name, cells in LLVM_WORKS.items()}
    name = "A session's first kernel, with opening the device"
    columns = ["CPU", "Ratio", "Target", "Met"]
    return [
        Section("godevice", "The GO device", ["Work", "GO", *columns], go),
        Section("llvm", "The LLVM device", ["Work", "LLVM", *columns, "First result, LLVM / CPU", "Sooner"], llvm | {name: partial(opening, name)}),
    ]
