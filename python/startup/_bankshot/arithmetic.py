"""Where CUDA's elementwise operators give other numbers than the CPU's."""

from collections.abc import Callable
from typing import Any

import torch

_WITH_SCALARS = {"add", "sub", "rsub", "mul", "div"}
_INTEGER_DIVISIONS = {"floor_divide", "remainder", "fmod", "div"}


def _saturated(source: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    limits, numbers = torch.iinfo(dtype), source.double()
    integers = numbers.clamp(limits.min, limits.max).to(dtype).masked_fill_(numbers >= limits.max, limits.max)
    return integers.masked_fill_(numbers.isnan(), 0 if dtype == torch.int32 else limits.min)


def _has_scalar(args: list[Any], kwargs: dict[str, Any]) -> bool:
    return kwargs.get("alpha", 1) != 1 or any(not isinstance(x, torch.Tensor) or x.dim() == 0 for x in args)


def as_on_cuda(operator: Any, args: list[Any], kwargs: dict[str, Any]) -> Callable[[], Any] | None:
    """None if the operator itself will do."""
    full_name = operator.overloadpacket.__name__
    name = full_name.rstrip("_")
    if name == "copy" and args[0].dtype in (torch.int32, torch.int64) and args[1].is_floating_point():
        return lambda: operator(args[0], _saturated(args[1], args[0].dtype), *args[2:], **kwargs)
    if name not in _WITH_SCALARS | _INTEGER_DIVISIONS or len(args) != 2 or "out" in kwargs:
        return None

    dtype = torch.result_type(*args)
    # A GPU gives some number for an integer that is divided by zero, and programs select it out.
    if name in _INTEGER_DIVISIONS and not dtype.is_floating_point and not dtype.is_complex:
        is_whole = name != "div" or kwargs.get("rounding_mode")
        if is_whole and isinstance(args[1], torch.Tensor):
            return lambda: operator(args[0], args[1].masked_fill(args[1] == 0, 1), **kwargs)
    # It keeps a scalar in float32, where the CPU first rounds it to 16 bits.
    if name in _WITH_SCALARS and dtype in (torch.float16, torch.bfloat16) and _has_scalar(args, kwargs):
        wide = [x.to(torch.float32, copy=True) if isinstance(x, torch.Tensor) else x for x in args]
        if name == full_name:
            return lambda: operator(*wide, **kwargs).to(dtype)
        return lambda: args[0].copy_(operator(*wide, **kwargs))
    return None
