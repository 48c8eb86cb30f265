"""The size of a run. tests/bench --quick makes it tiny, to try the rows themselves; its figures mean nothing."""

import os

QUICK = bool(os.environ.get("KILN_BENCH_QUICK"))

ROUNDS = 1 if QUICK else 7
ROUND_SECONDS = 0.002 if QUICK else 0.07
REPEATS = 1 if QUICK else 3  # of what can be measured only once in a process


def size(full: int) -> int:
    return max(min(full, 8), full // 32) if QUICK else full
