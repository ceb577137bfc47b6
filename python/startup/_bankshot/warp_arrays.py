"""Warp's own kernels for arrays hold no PTX that can be reached. Its functions for the CPU work on the same memory."""

import ctypes
import functools
from collections.abc import Callable
from typing import Any

from . import stand_in
from .stand_in import Operand, strided_operands

_SIZES = {"int": 4, "uint": 4, "float": 4, "int64": 8, "uint64": 8, "double": 8}


def _copy_of_array(address: int, kind: int) -> Any:
    """The work may be done later, when the caller's description is gone."""
    from warp._src import types  # type: ignore[import-not-found]

    if kind != types.ARRAY_TYPE_REGULAR:
        stand_in.refuse("Warp copies and fills indexed arrays with machine code for a GPU, which Bankshot cannot run")
    return types.array_t.from_buffer_copy(ctypes.string_at(address, ctypes.sizeof(types.array_t)))


def _elements(array: Any, size: int, written: bool) -> list[Operand]:
    return strided_operands(array.data, size, array.shape[: array.ndim], array.strides[: array.ndim], written)


def host_operators(library: Any, current_stream: Callable[[], int]) -> dict[str, Callable[..., Any]]:
    """By the name of the function that each replaces."""

    def submit(name: str, operands: list[Operand], *arguments: Any) -> bool:
        compute = functools.partial(getattr(library, f"wp_{name}_host"), *arguments)
        stand_in.add_operator(current_stream(), f"warp.{name}", operands, 0, False, compute)
        return True

    def tile(context: int, target: int, pattern: int, size: int, count: int) -> bool:
        operands = [Operand(target, size * count, 1, 0, True)]
        return submit("memtile", operands, target, ctypes.string_at(pattern, size), size, count)

    def fill(context: int, description: int, kind: int, value: int, size: int) -> bool:
        array, pattern = _copy_of_array(description, kind), ctypes.string_at(value, size)
        return submit("array_fill", _elements(array, size, True), ctypes.pointer(array), kind, pattern, size)

    def copy(context: int, to: int, start: int, to_kind: int, kind: int, size: int) -> bool:
        target, source = _copy_of_array(to, to_kind), _copy_of_array(start, kind)
        operands = _elements(source, size, False) + _elements(target, size, True)
        return submit("array_copy", operands, ctypes.pointer(target), ctypes.pointer(source), to_kind, kind, size)

    def add_up(scalar: str, a: int, out: int, count: int, step: int, length: int) -> bool:
        size = _SIZES[scalar] * length
        operands = [Operand(a, size, count, step, False), Operand(out, size, 1, 0, True)]
        return submit(f"array_sum_{scalar}", operands, a, out, count, step, length)

    def inner(scalar: str, a: int, b: int, out: int, count: int, a_step: int, b_step: int, length: int) -> bool:
        size = _SIZES[scalar]
        operands = [Operand(x, size * length, count, step, False) for x, step in ((a, a_step), (b, b_step))]
        operands.append(Operand(out, size, 1, 0, True))
        return submit(f"array_inner_{scalar}", operands, a, b, out, count, a_step, b_step, length)

    def scan(scalar: str, a: int, out: int, count: int, step: int, out_step: int, length: int, *rest: int) -> bool:
        size, is_inclusive = _SIZES[scalar] * length, rest[0]
        operands = [Operand(a, size, count, step, False), Operand(out, size, count, out_step, True)]
        return submit(f"array_scan_{scalar}", operands, a, out, count, step, out_step, length, is_inclusive)

    def sort(scalar: str, keys: int, values: int, count: int, first_bit: int, end_bit: int, size: int) -> bool:
        # Each array has as much room again, which the sort uses.
        operands = [Operand(x, 2 * count * width, 1, 0, True) for x, width in ((keys, _SIZES[scalar]), (values, size))]
        return submit(f"radix_sort_pairs_{scalar}", operands, keys, values, count, first_bit, end_bit, size)

    typed: dict[str, Callable[..., bool]]
    typed = {"array_sum": add_up, "array_inner": inner, "array_scan": scan, "radix_sort_pairs": sort}
    return {
        "wp_memtile_device": tile,
        "wp_array_fill_device": fill,
        "wp_array_copy_device": copy,
        **{f"wp_{name}_{scalar}_device": functools.partial(typed[name], scalar) for name in typed for scalar in _SIZES},
    }
