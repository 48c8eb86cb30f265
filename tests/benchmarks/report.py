"""Times several sides in turn, and prints the tables."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from statistics import median

from scale import ROUNDS

RACE_SECONDS = 4  # after which a race of long calls makes do with three rounds


@dataclass(frozen=True)
class Section:
    key: str  # chooses it on the command line
    title: str
    columns: list[str]
    rows: Mapping[str, Callable[[], None]]  # each prints a row or a few


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def verdict(met: bool) -> str:
    return "yes" if met else "**no**"


def duration(seconds: float) -> str:
    scale, unit = (1e6, "µs") if seconds < 0.9995e-3 else (1e3, "ms") if seconds < 0.9995 else (1, "s")
    return f"{seconds * scale:.3g} {unit}"


def alternate(sides: Mapping[str, Callable[[], float]]) -> dict[str, list[float]]:
    """Returns each side's seconds in each round. They take turns, so that a busy spell on the machine slows all."""
    times: dict[str, list[float]] = {name: [] for name in sides}
    start = time.monotonic()
    for done in range(ROUNDS):
        if done >= 3 and time.monotonic() - start > RACE_SECONDS:
            break
        for name, side in sides.items():
            times[name].append(side())
    return times


def speedup(ours: list[float], theirs: list[float]) -> float:
    return median(other / own for own, other in zip(ours, theirs, strict=True))


def duel(ours: Callable[[], float], theirs: Callable[[], float]) -> tuple[float, float, float]:
    """Returns each side's seconds, and how many times as fast the first is."""
    own, other = alternate({"ours": ours, "theirs": theirs}).values()
    return median(own), median(other), speedup(own, other)
