"""Answers each line of JSON on stdin with what PyTorch makes of it. See oracle_test.go for the fields."""

import base64
import functools
import json
import sys
import warnings
from collections.abc import Callable
from typing import Any

import numpy
import torch
from torch import Tensor
from torch.nn import functional

WIDE_UNSIGNED = (torch.uint16, torch.uint32, torch.uint64)
NARROW = (torch.float16, torch.bfloat16)


class Refused(Exception):
    """Kiln is meant to refuse these operands, whatever PyTorch does."""


def name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def decode(array: dict[str, Any]) -> Any:
    if "Number" in array:
        return eval(array["Number"], {"inf": float("inf"), "true": True})
    dtype = getattr(torch, array["DType"])
    words = numpy.frombuffer(base64.b64decode(array["Words"]), "<f8" if dtype.is_floating_point else "<i8")
    return torch.tensor(words).to(dtype).reshape(array["Shape"])


def encode(t: Tensor) -> dict[str, Any]:
    words = t.detach().to(torch.float64 if t.is_floating_point() else torch.int64).numpy().tobytes()
    return {"DType": name(t.dtype), "Shape": list(t.shape), "Words": base64.b64encode(words).decode()}


def promote(a: torch.dtype, b: torch.dtype) -> torch.dtype:
    try:
        return torch.promote_types(a, b)
    except RuntimeError:
        dtype: torch.dtype = getattr(torch, numpy.promote_types(name(a), name(b)).name)
        return dtype


def real(t: Tensor) -> Tensor:
    return t if t.is_floating_point() else t.float()


def finely(f: Callable[[Tensor], Tensor], t: Tensor) -> Tensor:
    """For the functions whose vectorised forms in PyTorch are wrong near zero or at infinity."""
    return f(t.double()).to(real(t).dtype)


def counted(t: Tensor, beside: Any) -> Tensor:
    """Bool as a number, if it is beside an integer."""
    return t.long() if t.dtype == torch.bool and type(beside) is int else t


def whole(t: Any) -> Any:
    if isinstance(t, float) or isinstance(t, Tensor) and t.is_floating_point():
        raise Refused("not integers")
    return t


def beside(t: Tensor, u: Any) -> tuple[Tensor, Tensor]:
    """For the functions that take no Python number."""
    dtype = torch.result_type(t, u)
    if not dtype.is_floating_point and isinstance(u, int) and torch.tensor(u).to(dtype).item() != u:
        raise Refused("out of range")
    return t.to(dtype), u if isinstance(u, Tensor) else torch.tensor(u, dtype=dtype)


def exactly(t: Tensor, u: Any) -> tuple[Tensor, Any]:
    """Kiln compares integers with the number itself, where PyTorch first wraps it."""
    return (t.double(), u) if isinstance(u, int) and not t.is_floating_point() else (t, u)


def cast(t: Tensor, dtype: torch.dtype) -> Tensor:
    """Kiln saturates, where PyTorch leaves the result open."""
    if not t.is_floating_point() or dtype.is_floating_point or dtype == torch.bool:
        return t.to(dtype)
    limits = torch.iinfo(dtype)
    clamped = [int(max(limits.min, min(limits.max, x))) if x == x else 0 for x in t.flatten().tolist()]
    return torch.tensor(clamped, dtype=dtype).reshape(t.shape)


def least_squares(a: Tensor, b: Tensor) -> Tensor:
    return torch.linalg.lstsq(real(a), real(b), driver="gels").solution


def batch_norm(x: Tensor, w: Tensor, b: Tensor, train: bool) -> list[Tensor]:
    mean, var = torch.zeros_like(w), torch.ones_like(w)
    return [functional.batch_norm(x, mean, var, w, b, train), mean, var]


def descend(make: Callable[..., Any], x: Tensor, target: Tensor, clip: float = 0, **options: float) -> Tensor:
    x = x.detach().clone().requires_grad_()
    optimiser = make([x], **options)
    for _ in range(4):
        optimiser.zero_grad()
        (x - target.detach() + 0.3).square().sum().backward()
        if clip:
            torch.nn.utils.clip_grad_norm_([x], clip)
        optimiser.step()
    return x.detach()


def evaluate(expression: str, operands: list[Any], values: list[int], dtype: torch.dtype | None) -> list[Tensor]:
    operands = [x.to(dtype) if i in values else x for i, x in enumerate(operands)]
    out = eval(expression, {**globals(), "F": functional, **dict(zip("abc", operands))})
    return list(out) if isinstance(out, (tuple, list)) else [torch.as_tensor(out)]


def outputs(expression: str, operands: list[Any], values: list[int]) -> list[Tensor]:
    """Promotes first, as Kiln does whatever the rank. A dtype for which PyTorch has no kernel gets a stand-in."""
    dtype = functools.reduce(promote, [operands[i].dtype for i in values]) if values else None
    run = functools.partial(evaluate, expression, operands, values)
    try:
        return run(dtype)
    except RuntimeError:
        if dtype in NARROW:
            return [t.to(dtype) if t.is_floating_point() else t for t in run(torch.float32)]
        if dtype in WIDE_UNSIGNED:
            likes = evaluate(expression, [1 if type(x) is int else x for x in operands], values, torch.uint8)
            return [t.to(dtype) if like.dtype == torch.uint8 else t for t, like in zip(run(torch.int64), likes)]
        raise


def slopes(outs: list[Tensor], leaves: list[Tensor], curved: bool) -> list[Tensor]:
    """The same weighted sum as slopes in torch_test.go."""
    loss = torch.stack([leaf.flatten()[:0].sum().double() for leaf in leaves]).sum()
    for out in filter(torch.is_floating_point, outs):
        weights = ((torch.arange(out.numel()) * 3 % 5 - 1.5) / 2).reshape(out.shape)
        wide = out.double()
        loss = loss + (wide * (wide / 4 + weights if curved else weights)).sum()
    return list(torch.autograd.grad(loss, leaves, create_graph=True))


def answer(request: dict[str, Any]) -> dict[str, Any]:
    operands, values, order = [decode(x) for x in request["Operands"]], request["Values"] or [], request["Order"]
    leaves = [operands[i].requires_grad_() for i in values if operands[i].is_floating_point()]
    try:
        results = [outputs(request["Expression"], operands, values)]
    except Refused as error:
        return {"Error": repr(error), "Binding": True}
    except (RuntimeError, IndexError, ValueError, OverflowError, TypeError) as error:
        # What PyTorch refuses even as Float64 is wrong in shape, and Kiln must refuse it too.
        try:
            evaluate(request["Expression"], operands, values, torch.float64)
        except (RuntimeError, IndexError, ValueError) as again:
            return {"Error": repr(error), "Binding": str(again) == str(error)}
        except (Refused, TypeError):
            pass
        return {"Error": repr(error)}
    for step in range(order if leaves else 0):
        try:
            results.append(slopes(results[-1], leaves, curved=order == 2 and step == 0))
        except RuntimeError as error:
            if "not implemented" not in str(error) and "0 elements" not in str(error):
                raise
            break
    return {"Results": [[encode(t) for t in group] for group in results]}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    for line in sys.stdin:
        print(json.dumps(answer(json.loads(line))), flush=True)
