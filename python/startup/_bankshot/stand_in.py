"""Calls into the stand-in, which is preloaded. src/runtime/python_hook.cpp is the other side."""

import atexit
import contextlib
import ctypes
import functools
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NoReturn

_library = ctypes.CDLL(None)
_library.bankshot_cache_folder.restype = ctypes.c_char_p
_library.bankshot_wants_arguments.restype = ctypes.c_bool
_library.cudaGetErrorString.restype = ctypes.c_char_p

Computation = ctypes.CFUNCTYPE(None)


class Operand(ctypes.Structure):
    """`count` runs of `bytes` bytes, `step` apart."""

    _fields_ = [(name, ctypes.c_uint64) for name in ("address", "bytes", "count", "step", "written")]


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
    """For the kernel's next launch. The strides are in elements."""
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
    stream: int, name: str, operands: Sequence[Operand], flops: float, on_tensor_cores: bool, compute: Any = None
) -> None:
    array = (Operand * len(operands))(*operands)
    sizes = ctypes.c_size_t(len(array)), ctypes.c_double(flops), ctypes.c_bool(on_tensor_cores)
    _check(_library.bankshot_add_operator(ctypes.c_void_p(stream), name.encode(), array, *sizes, compute))


def journal_position() -> int:
    return os.path.getsize(os.environ["BANKSHOT_JOURNAL"])


def write_report(start: int, path: Path) -> None:
    _check(_library.bankshot_write_report(ctypes.c_uint64(start), os.fsencode(path)))
