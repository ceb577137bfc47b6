"""Device memory is host memory, so a CUDA tensor can be seen as a CPU tensor."""

from collections.abc import Callable, Iterator
from typing import Any

import torch

from .stand_in import Operand, strided_operands

_CPU = torch.device("cpu")


def tensors_in(value: Any) -> Iterator[torch.Tensor]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, list | tuple):
        for element in value:
            yield from tensors_in(element)


def _parts(tensor: torch.Tensor) -> list[torch.Tensor]:
    """The dense tensors that hold it."""
    if tensor.layout == torch.strided:
        return [tensor]
    if tensor.layout == torch.sparse_coo:
        return [tensor._indices(), tensor._values()]
    if tensor.layout in (torch.sparse_csr, torch.sparse_bsr):
        return [tensor.crow_indices(), tensor.col_indices(), tensor.values()]
    return [tensor.ccol_indices(), tensor.row_indices(), tensor.values()]


def _with_parts(sparse: torch.Tensor, change: Callable[[torch.Tensor], torch.Tensor]) -> torch.Tensor:
    parts = [change(part) for part in _parts(sparse)]
    how = {"size": sparse.shape, "device": parts[0].device, "check_invariants": False}
    if sparse.layout == torch.sparse_coo:
        return torch.sparse_coo_tensor(*parts, is_coalesced=sparse.is_coalesced(), **how)
    return torch.sparse_compressed_tensor(*parts, layout=sparse.layout, **how)


def host_view(tensor: torch.Tensor) -> torch.Tensor:
    """It does not keep the memory alive."""
    if tensor.layout != torch.strided:
        return _with_parts(tensor, host_view)
    view = torch.empty(0, dtype=tensor.dtype, device=_CPU)
    if tensor.numel() == 0:  # a result may go there, so it must be able to grow
        return view.resize_(tensor.shape)
    storage = tensor.untyped_storage()
    same_bytes = torch._C._construct_storage_from_data_pointer(storage.data_ptr(), _CPU, storage.nbytes())
    view.set_(same_bytes, tensor.storage_offset(), tensor.shape, tensor.stride())
    torch._C._set_conj(view, tensor.is_conj())
    torch._C._set_neg(view, tensor.is_neg())
    return view


def store(tensor: torch.Tensor, value: torch.Tensor) -> None:
    """Into a CUDA tensor that is like `value`, while memory is open."""
    for target, source in zip(_parts(tensor), _parts(value)):
        host_view(target).copy_(source)


def device_like(tensor: torch.Tensor) -> torch.Tensor:
    if tensor.layout != torch.strided:
        return _with_parts(tensor, device_like)
    strides = torch.empty_like(tensor, device="meta").stride()  # the same order, but with no gaps or overlaps
    return torch.empty_strided(tensor.shape, strides, dtype=tensor.dtype, device="cuda")


def size_of(tensor: torch.Tensor) -> int:
    return sum(int(part.nbytes) for part in _parts(tensor))


def operands_of(tensor: torch.Tensor, written: bool) -> list[Operand]:
    if tensor.layout != torch.strided:
        return [piece for part in _parts(tensor) for piece in operands_of(part, written)]
    size = tensor.element_size()
    return strided_operands(tensor.data_ptr(), size, tensor.shape, [size * step for step in tensor.stride()], written)
