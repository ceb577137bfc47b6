"""Device memory is host memory, so a CUDA tensor can be seen as a CPU tensor."""

import itertools
from collections.abc import Iterator
from typing import Any

import torch

from .stand_in import Operand

_CPU = torch.device("cpu")
_MOST_PIECES = 4096


def tensors_in(value: Any) -> Iterator[torch.Tensor]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, list | tuple):
        for element in value:
            yield from tensors_in(element)


def host_view(tensor: torch.Tensor) -> torch.Tensor:
    """It does not keep the memory alive."""
    view = torch.empty(0, dtype=tensor.dtype, device=_CPU)
    if tensor.numel() == 0:  # a result may go there, so it must be able to grow
        return view.resize_(tensor.shape)
    storage = tensor.untyped_storage()
    same_bytes = torch._C._construct_storage_from_data_pointer(storage.data_ptr(), _CPU, storage.nbytes())
    view.set_(same_bytes, tensor.storage_offset(), tensor.shape, tensor.stride())
    torch._C._set_conj(view, tensor.is_conj())
    torch._C._set_neg(view, tensor.is_neg())
    return view


def device_like(tensor: torch.Tensor) -> torch.Tensor:
    strides = torch.empty_like(tensor, device="meta").stride()  # the same order, but with no gaps or overlaps
    return torch.empty_strided(tensor.shape, strides, dtype=tensor.dtype, device="cuda")


def operands_of(tensor: torch.Tensor, written: bool) -> list[Operand]:
    """The bytes of its elements, without those in between."""
    if tensor.numel() == 0:
        return []
    run = tensor.element_size()
    axes = sorted((stride * run, size) for stride, size in zip(tensor.stride(), tensor.shape) if stride and size > 1)
    # Axes that continue the run join it. Past a limit, gaps are taken in as well.
    while axes and (axes[0][0] <= run or torch.Size(size for _, size in axes[1:]).numel() > _MOST_PIECES):
        step, size = axes.pop(0)
        run += step * (size - 1)
    (step, count), *outer = axes or [(0, 1)]
    starts = map(sum, itertools.product(*(range(0, stride * size, stride) for stride, size in outer)))
    return [Operand(tensor.data_ptr() + start, run, count, step, written) for start in starts]
