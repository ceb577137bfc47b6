"""The rows that an indexing operator touches, so that the others are neither written nor raced for."""

from typing import Any

import torch

_BY_LIST = {"index", "index_put_", "_index_put_impl_"}
_BY_DIMENSION = {"index_select", "index_copy_", "index_add_", "index_fill_"}
_MOST_ROWS = 256


def rows_of_first(operator: Any, args: list[Any]) -> list[torch.Tensor] | None:
    """Views of its first argument. None if it is no such operator, or has several indices or many rows."""
    name = operator.overloadpacket.__name__
    if name in _BY_DIMENSION:
        dimension, index = args[1:3]
    elif name in _BY_LIST and len(given := [(at, x) for at, x in enumerate(args[1]) if x is not None]) == 1:
        ((dimension, index),) = given
    else:
        return None
    if args[0].layout != torch.strided or args[0].dim() == 0 or index.dtype not in (torch.int32, torch.int64):
        return None
    rows = index.unique().tolist()
    return [args[0].select(dimension, row) for row in rows] if len(rows) <= _MOST_ROWS else None
