"""Numba's side of tensor_works."""

import numba
import numpy as np
from numba_works import Array, f32, parallel, prange

TILE = 32


@parallel
def transcendental(x: Array, y: Array) -> Array:
    out = np.empty_like(x)
    for i in prange(len(x)):
        out[i] = np.sin(x[i]) * np.exp2(y[i]) + np.log2(abs(x[i]) + f32(1))
    return out


@parallel
def arithmetic(x: Array, y: Array) -> Array:
    out = np.empty_like(x)
    for i in prange(len(x)):
        for j in range(x.shape[1]):
            out[i, j] = (x[i, j] * y[i, j] + f32(2)) * (x[i, j] - y[i, j]) + abs(x[i, j]) * f32(0.5)
    return out


@parallel
def arithmetic_transposed(x: Array, y: Array) -> Array:
    rows, columns = x.shape
    out = np.empty_like(x)
    for band in prange((rows + TILE - 1) // TILE):
        for left in range(0, columns, TILE):
            for i in range(band * TILE, min(band * TILE + TILE, rows)):
                for j in range(left, min(left + TILE, columns)):
                    out[i, j] = (x[i, j] * y[j, i] + f32(2)) * (x[i, j] - y[j, i]) + abs(x[i, j]) * f32(0.5)
    return out


@parallel
def transpose(x: Array) -> Array:
    columns, rows = x.shape
    out = np.empty((rows, columns), x.dtype)
    for band in prange((rows + TILE - 1) // TILE):
        for left in range(0, columns, TILE):
            for i in range(band * TILE, min(band * TILE + TILE, rows)):
                for j in range(left, min(left + TILE, columns)):
                    out[i, j] = x[j, i]
    return out


@parallel
def sum0(x: Array) -> Array:
    rows, columns = x.shape
    threads = numba.get_num_threads()
    parts = np.empty((threads, columns), x.dtype)
    for thread in prange(threads):
        part = np.zeros(columns, x.dtype)
        for i in range(rows * thread // threads, rows * (thread + 1) // threads):
            row = x[i]
            for j in range(columns):
                part[j] += row[j]
        parts[thread] = part
    return parts.sum(0)


@parallel
def sum1(x: Array) -> Array:
    out = np.empty(len(x), x.dtype)
    for i in prange(len(x)):
        running = f32(0)
        for j in range(x.shape[1]):
            running += x[i, j]
        out[i] = running
    return out


def total(x: Array) -> Array:
    return sum1(x).sum()


@parallel
def cumsum0(x: Array) -> Array:
    rows, columns = x.shape
    threads = numba.get_num_threads()
    out = np.empty_like(x)
    for thread in prange(threads):
        left, right = columns * thread // threads, columns * (thread + 1) // threads
        sums = np.zeros(right - left, x.dtype)
        for i in range(rows):
            row, to = x[i, left:right], out[i, left:right]
            for j in range(len(sums)):
                sums[j] += row[j]
                to[j] = sums[j]
    return out


@parallel
def cumsum1(x: Array) -> Array:
    out = np.empty_like(x)
    for i in prange(len(x)):
        running = f32(0)
        for j in range(x.shape[1]):
            running += x[i, j]
            out[i, j] = running
    return out


@parallel
def softmax(x: Array) -> Array:
    out = np.empty_like(x)
    for i in prange(len(x)):
        most, running = x[i, 0], f32(0)
        for j in range(x.shape[1]):
            most = max(most, x[i, j])
        for j in range(x.shape[1]):
            out[i, j] = np.exp(x[i, j] - most)
            running += out[i, j]
        for j in range(x.shape[1]):
            out[i, j] /= running
    return out


@parallel
def layer_norm(x: Array, w: Array, b: Array) -> Array:
    n = x.shape[1]
    out = np.empty_like(x)
    for i in prange(len(x)):
        running, squares = f32(0), f32(0)
        for j in range(n):
            running += x[i, j]
        mean = running / f32(n)
        for j in range(n):
            squares += (x[i, j] - mean) * (x[i, j] - mean)
        scale = f32(1) / np.sqrt(squares / f32(n) + f32(1e-5))
        for j in range(n):
            out[i, j] = (x[i, j] - mean) * scale * w[j] + b[j]
    return out
