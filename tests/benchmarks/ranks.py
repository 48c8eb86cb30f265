"""Times the same work for each rank on one rank and on two, with one thread each."""

import json
import os
import re
import subprocess
import tempfile
from functools import partial
from statistics import median

from report import Section, duration, row
from scale import QUICK, REPEATS, size

TIMER = """
lap := func(calls int) float64 {
    dist.Barrier()
    start := time.Now()
    for range calls { work() }
    return dist.Broadcast(tensor.New(time.Since(start).Seconds()), 0).Item() / float64(calls)
}
lap(3)
calls := 1 + int(seconds / lap(10))
laps := []float64{lap(calls), lap(calls), lap(calls), lap(calls), lap(calls)}
slices.Sort(laps)
fmt.Println("each:", laps[2])"""


def training(batch: int) -> str:
    return f"""
x, y := tensor.Randn({batch}, 784).Realize(), tensor.RandInt(10, {batch}).Realize()
l1, l2 := nn.NewLinear(784, 512), nn.NewLinear(512, 10)
opt := dist.Parallel(optim.Adam(nn.Params(l1, l2), 1e-5))
work := func() {{ opt.Step(nn.CrossEntropy(l2.Forward(l1.Forward(x).ReLU()), y)) }}"""


def stencil(side: int) -> str:
    return f"""
now, next := field.New[float32]({side} + 2, {side}), field.New[float32]({side} + 2, {side})
//kiln:kernel
func spread(from, to *field.Field[float32]) {{
    for a, b := range field.Grid({side}, {side} - 2) {{
        i, j := a+1, b+1
        to.Set((from.At(i-1, j)+from.At(i+1, j)+from.At(i, j-1)+from.At(i, j+1))/4, i, j)
    }}
}}
work := func() {{ dist.ExchangeHalo(now, 1); spread(now, next); now, next = next, now }}"""


def seconds(ranks: int, code: str) -> float:
    cells = ["%profile off", f"seconds := {0.002 if QUICK else 0.2}" + code, TIMER]
    with tempfile.NamedTemporaryFile("w", suffix=".ipynb") as notebook:
        json.dump({"nbformat": 4, "cells": [{"cell_type": "code", "source": cell} for cell in cells]}, notebook)
        notebook.flush()
        command = [os.environ["KILN_TEST_MPIRUN"], "-n", str(ranks), os.environ.get("KILN_BENCH_PROGRAM") or "kiln", "run", notebook.name]
        output = subprocess.check_output(command, env=os.environ | {"KILN_THREADS": "1"}, stdin=subprocess.DEVNULL, text=True)
    return float(re.findall(r"each: (\S+)", output)[0])


def efficiency(name: str, code: str) -> None:
    pairs = [(seconds(1, code), seconds(2, code)) for _ in range(REPEATS)]
    one, two = (median(times) for times in zip(*pairs))
    row(name, duration(one), duration(two), f"{one / two:.0%}")


def all_reduce(name: str, count: int) -> None:
    code = f"\nx := tensor.Ones({count}).Realize()\nwork := func() {{ dist.AllReduce(x) }}"
    row(name, "", duration(median(seconds(2, code) for _ in range(REPEATS))), "")


def section() -> Section:
    works = {f"Adam step, 784-512-10, batch {batch} a rank": training(batch) for batch in (size(256), size(2048))}
    works[f"Five-point stencil, {size(2048)}×{size(2048)} a rank"] = stencil(size(2048))
    rows = {name: partial(efficiency, name, code) for name, code in works.items()}
    for count in 1, size(1_000_000):
        name = f"AllReduce of {count:,} float32"
        rows[name] = partial(all_reduce, name, count)
    return Section("ranks", "Two ranks", ["Work", "One rank", "Two ranks", "Efficiency"], rows)
