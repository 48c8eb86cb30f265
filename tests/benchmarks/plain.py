"""Times plain Go in cells against go build of the same text, and what stays interpreted against CPython."""

import math
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from peers import Side, kiln, python
from plain_works import CELL_LOOPS, COMPILED_WORKS, INTERPRETED_WORKS, PlainWork
from report import Section, duel, duration, row, verdict
from scale import QUICK, ROUND_SECONDS
from works import GO_TIMED

TARGET = 0.5
WARM_UP_SECONDS = 0.01 if QUICK else 0.5  # hot code is compiled in the background
LONG_SECONDS = 0.4  # a call that takes this long is not tried at a greater size

# Each prints seconds, and then an answer.
CALL = "answer := run(n)\ntimed(func() {{ answer = run(n) }}, {})\nfmt.Println(answer)"
LOOP = "start := time.Now(){}\nfmt.Println(time.Since(start).Seconds())\nfmt.Println(answer)"

PROGRAM = """package main

import ("fmt"; "math"; "os"; "strconv"; "time")

var _ = math.Sqrt
{declarations}

func main() {{
n, _ := strconv.Atoi(os.Args[1])
{statements}
}}
"""


@contextmanager
def built(declarations: str, statements: str) -> Iterator[Callable[[int], str]]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "main.go").write_text(PROGRAM.format(declarations=GO_TIMED + declarations, statements=statements))
        subprocess.run(["go", "build", "-o", f"{folder}/program", f"{folder}/main.go"], check=True)
        yield lambda n: subprocess.check_output([f"{folder}/program", str(n)], text=True)


@contextmanager
def cpython(code: str) -> Iterator[Callable[[int], str]]:
    with python() as session:
        session.run(code)
        yield lambda n: session.run(f"answer = run({n})\ntimed(lambda: run({n}), {ROUND_SECONDS})\nprint(answer)").text


def race(work: PlainWork) -> None:
    declarations, statements = ("", LOOP.format(work.go)) if work in CELL_LOOPS else (work.go, CALL.format(ROUND_SECONDS))
    answers = []

    def seconds(output: str) -> float:
        time, answer = map(float, output.split())
        answers.append(answer)
        return time

    with kiln() as session, cpython(work.python) if work.python else built(declarations, statements) as peer:
        ours = Side(session)
        ours.run(declarations)
        for n in work.sizes[: 1 if QUICK else None]:
            ours.run(f"n := {n}")
            start = time.monotonic()
            ours.run(statements)  # the first run waits for the compiler, and says nothing of the size
            while (taken := seconds(ours.run(statements))) < LONG_SECONDS and time.monotonic() - start < WARM_UP_SECONDS:
                pass
            if taken >= LONG_SECONDS:
                break
        answers.clear()
        own, other, ratio = duel(lambda: seconds(ours.run(statements)), lambda: seconds(peer(n)))
    if not math.isclose(min(answers), max(answers), rel_tol=1e-9) or any(map(math.isnan, answers)):
        raise RuntimeError(f"the answers differ: {answers}")
    target = () if work.python else (f"{TARGET}×", verdict(ratio >= TARGET))
    row(work.name.format(n), duration(own), duration(other), f"{ratio:.3g}×", *target)


def sections() -> list[Section]:
    def rows(works: list[PlainWork]) -> dict[str, Callable[[], None]]:
        return {work.name.format(work.sizes[-1]): partial(race, work) for work in works}

    return [
        Section("plain", "Plain Go", ["Work", "Kiln", "go build", "Ratio", "Target", "Met"], rows(COMPILED_WORKS + CELL_LOOPS)),
        Section("interpreted", "Plain Go that stays interpreted", ["Work", "Kiln", "CPython", "Ratio"], rows(INTERPRETED_WORKS)),
    ]
