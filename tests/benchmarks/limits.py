"""The machine's own limits, which limits.c measures."""

import subprocess
from functools import cache, partial

from report import Section, row
from scale import REPEATS, size


def measure(*arguments: int) -> float:
    return float(subprocess.check_output(["kiln-limits", *map(str, arguments)]))


@cache
def flops() -> float:
    return max(measure() for _ in range(REPEATS))


def least_seconds(operations: float, read: int, written: int) -> tuple[float, str]:
    """Returns the time that a work cannot beat, and what sets it. The bandwidth is that of the work's own size."""
    return max((operations / flops(), "FMA"), (measure(read, written) if read else 0, "bandwidth"))


def bandwidth(name: str, read: int, written: int) -> None:
    row(name, f"{(read + written) / min(measure(read, written) for _ in range(REPEATS)) / 1e9:.0f} GB/s")


def section() -> Section:
    rows = {"FMA peak": lambda: row("FMA peak, float32", f"{flops() / 1e9:.0f} GFLOP/s")}
    for megabytes in size(16), size(512):
        for verb, written in ("reading", 0), ("copying", megabytes * 500_000):
            name = f"Bandwidth, {verb} within {megabytes} MB"
            rows[name] = partial(bandwidth, name, megabytes * 1_000_000 - written, written)
    return Section("machine", "The machine", ["Limit", "Measured"], rows)
