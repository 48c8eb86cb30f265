"""What runs inside a peer's kernel."""

import ctypes
import gc
import math
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

PERIOD = 1000003
TABLE = (np.arange(PERIOD) ** 2 % PERIOD).astype(np.float32) / np.float32(500001.5) - np.float32(1)


def array(seed: int, *shape: int) -> NDArray[Any]:
    """Gives what Kiln's data does, which repeats itself."""
    return np.resize(np.roll(TABLE, -seed * 7919)[: math.prod(shape)], shape).copy()


def timed(work: Callable[[], object], seconds: float) -> None:
    """Is the timed function of Kiln's side."""
    calls, start = 0, time.perf_counter()
    while calls == 0 or time.perf_counter() - start < seconds:
        batch = calls // 4 + 1
        for _ in range(batch):
            work()
        calls += batch
    print((time.perf_counter() - start) / calls)


def compare(folder: str, results: Sequence[Any], tolerances: Sequence[float]) -> None:
    """Compares every element of the results with those that Kiln saved in folder."""
    for i, (result, tolerance) in enumerate(zip(results, tolerances, strict=True)):
        ours, theirs = np.load(f"{folder}/{i}.npy", mmap_mode="r"), np.asarray(result)
        if (ours.shape, ours.dtype) != (theirs.shape, theirs.dtype):
            raise ValueError(f"result {i} is {ours.dtype}{ours.shape} in Kiln and {theirs.dtype}{theirs.shape} in its peer")
        error = np.abs(ours - theirs).max() / np.abs(theirs).max()
        if not error <= tolerance:
            raise ValueError(f"Kiln's result {i} is {error:.2g} away from its peer's, where {tolerance} is allowed")


def release() -> None:
    """Hands free memory back to the system, so that the resident size is what is in use."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
