"""Calls into the stand-in, which is preloaded. src/runtime/python_hook.cpp is the other side."""

import atexit
import contextlib
import ctypes
import functools
import itertools
import math
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NoReturn

_library = ctypes.CDLL(None)
_library.bankshot_cache_folder.restype = ctypes.c_char_p
_library.bankshot_wants_arguments.restype = ctypes.c_bool
_library.cudaGetErrorString.restype = ctypes.c_char_p

_Computation = ctypes.CFUNCTYPE(None)
_computations: list[Any] = []  # a graph calls these for as long as it lives
_MOST_PIECES = 4096


class Operand(ctypes.Structure):
    """`count` runs of `bytes` bytes, `step` apart. If they are `used`, each must have been written before."""

    _fields_ = [(name, ctypes.c_uint64) for name in ("address", "bytes", "count", "step", "written", "used")]


def strided_operands(
    address: int, size: int, shape: Sequence[int], strides: Sequence[int], written: bool
) -> list[Operand]:
    """The bytes of an array's elements, without those in between. `size` and the strides are in bytes."""
    if 0 in shape:
        return []
    address += sum(stride * (extent - 1) for stride, extent in zip(strides, shape) if stride < 0)
    axes = sorted((abs(stride), extent) for stride, extent in zip(strides, shape) if stride and extent > 1)
    # Axes that continue the run join it. Past a limit, gaps are taken in as well.
    while axes and (axes[0][0] <= size or math.prod(extent for _, extent in axes[1:]) > _MOST_PIECES):
        step, extent = axes.pop(0)
        size += step * (extent - 1)
    (step, count), *outer = axes or [(0, 1)]
    starts = map(sum, itertools.product(*(range(0, stride * extent, stride) for stride, extent in outer)))
    return [Operand(address + start, size, count, step, written) for start in starts]


def cuda(function: str, *arguments: int) -> int:
    """Calls a function of CUDA's whose parameters are integers and pointers, and returns its error."""
    return int(getattr(_library, function)(*map(ctypes.c_uint64, arguments)))


def _check(error: int) -> None:
    if error:
        raise RuntimeError(f"CUDA error: {_library.cudaGetErrorString(error).decode()}")


def path() -> str:
    return os.path.realpath(Path(__file__).parents[2] / "libbankshot_cudart.so")


def address_of(function: str) -> int | None:
    return ctypes.cast(getattr(_library, function, None) or 0, ctypes.c_void_p).value


def note(text: str) -> None:
    _library.bankshot_note(text.encode())


def refuse(message: str) -> NoReturn:
    """Ends the run with an `unsupported` finding. An exception would not do: the program may catch it."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
    _library.bankshot_refuse(message.encode())
    raise AssertionError(message)


def keep_ptx(cubin: bytes, *units: str) -> None:
    """The stand-in will run these when it is given that cubin."""
    if cubin.startswith(b"\x7fELF") and units:
        _library.bankshot_keep_ptx(cubin, "\n// bankshot: next unit\n".join(u.rstrip("\0") for u in units).encode())


@contextlib.contextmanager
def compiling() -> Iterator[None]:
    """For NVRTC that is linked into a framework's own library. Its probe of the driver then gets an error code."""
    _library.bankshot_count_compilers(1)
    try:
        yield
    finally:
        _library.bankshot_count_compilers(-1)


def scratch_folder() -> str:
    """A new one, which lasts as long as this process."""
    folder, owner = tempfile.mkdtemp(), os.getpid()

    @atexit.register
    def remove() -> None:
        if os.getpid() == owner:
            shutil.rmtree(folder, ignore_errors=True)

    return folder


def wants_arguments() -> bool:
    """Whether `bankshot trace`, `show` or `explain` is asking. They speak of arrays by name and shape."""
    return bool(_library.bankshot_wants_arguments())


def declare_argument(
    kernel: str, name: str, address: int, dtype: object, shape: Sequence[int], strides: Sequence[int]
) -> None:
    """For the kernel's next launch. The strides are in elements. The address may be a position, counted from 1."""
    numbers = (ctypes.c_int64 * (2 * len(shape)))(*shape, *strides)
    _library.bankshot_declare_argument(
        kernel.encode(),
        name.encode(),
        ctypes.c_uint64(address),
        str(dtype).encode(),
        numbers,
        ctypes.c_size_t(len(shape)),
    )


@functools.cache
def cache_folder(name: str) -> str:
    """Keeps what is built for the stand-in, and tuned by its times, apart from what a real GPU's runs use."""
    kept = Path(os.fsdecode(_library.bankshot_cache_folder()), "python")
    with contextlib.suppress(OSError):
        kept.mkdir(0o700, parents=True, exist_ok=True)
        if kept.stat().st_uid == os.getuid():  # code is loaded from there
            (kept / name).mkdir(exist_ok=True)
            return str(kept / name)
    return str(Path(scratch_folder(), name))


@contextlib.contextmanager
def open_memory() -> Iterator[None]:
    """Lets this thread, and those that it puts to work, use device memory."""
    _check(_library.bankshot_open_memory())
    try:
        yield
    finally:
        _library.bankshot_close_memory()


def add_operator(
    stream: int,
    name: str,
    operands: Sequence[Operand],
    flops: float,
    on_tensor_cores: bool,
    compute: Callable[[], object] | None = None,
) -> None:
    """It has been computed already, unless there is `compute`, which is called each time that its turn comes."""
    if compute:
        _computations.append(compute := _Computation(compute))
    array = (Operand * len(operands))(*operands)
    sizes = ctypes.c_size_t(len(array)), ctypes.c_double(flops), ctypes.c_bool(on_tensor_cores)
    _check(_library.bankshot_add_operator(ctypes.c_void_p(stream), name.encode(), array, *sizes, compute))


def memory_in_use() -> tuple[int, int]:
    """The bytes of device memory that are allocated, and the most that have been."""
    _library.bankshot_get_memory_use(ctypes.byref(now := ctypes.c_uint64()), ctypes.byref(peak := ctypes.c_uint64()))
    return now.value, peak.value


def forget_peak_memory() -> None:
    _library.bankshot_forget_peak_memory()


def journal_position() -> int:
    return os.path.getsize(os.environ["BANKSHOT_JOURNAL"])


def write_report(start: int, path: Path) -> None:
    _check(_library.bankshot_write_report(ctypes.c_uint64(start), os.fsencode(path)))
