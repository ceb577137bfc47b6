"""NVIDIA Warp. Its library has the CUDA runtime linked in and is stripped, so each function of it that would use that
runtime is replaced: by a call of the stand-in's, or by Warp's own function for the CPU. The rest use the driver."""

import ctypes
import functools
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import stand_in
from .source_lines import as_generated
from .warp_arrays import host_operators
from .warp_runtime import Runtime

_NEEDS_RUNTIME = re.compile(r"wp_\w+_device$|wp_memcpy_(?!h2h)|wp_cuda_(graph|ipc|timing)|wp_cuda_\w+(mempool|peer)")


def _plain(argument: Any) -> Any:
    """A number, also for a pointer, but text stays text."""
    if isinstance(argument, int | float | bytes):
        return argument
    if isinstance(argument, ctypes._SimpleCData):
        return argument.value or 0
    return ctypes.cast(argument, ctypes.c_void_p).value or 0


def _with_plain_arguments(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments: function(*map(_plain, arguments))


def _refusal(name: str) -> Callable[..., Any]:
    return lambda *_: stand_in.refuse(f"Warp has `{name}` only as machine code for a GPU, which Bankshot cannot run")


class _Library:
    def __init__(self, library: Any) -> None:
        self._library = library
        runtime = Runtime(library)
        replacements = {name: getattr(runtime, name) for name in dir(runtime) if name.startswith("wp_")}
        for name, function in (replacements | host_operators(library, runtime.current_stream)).items():
            setattr(self, name, _with_plain_arguments(function))

    def __getattr__(self, name: str) -> Any:
        function = getattr(self._library, name)
        is_refused = _NEEDS_RUNTIME.match(name) and name != "wp_cuda_device_is_mempool_supported"
        setattr(self, name, _refusal(name) if is_refused else function)
        return getattr(self, name)


def adapt_settings(config: Any) -> None:
    config.kernel_cache_dir = stand_in.scratch_folder()  # its cache would keep the lines that a kernel once had
    config.lineinfo, config.cuda_output = True, "ptx"
    # Those come as NVVM's code, from which Warp makes only a cubin. Without them it has kernels of its own.
    config.enable_mathdx_gemm = config.enable_mathdx_solver = config.enable_mathdx_fft = False


def adapt_library(context: Any) -> None:
    load = context.Runtime.load_dll

    @functools.wraps(load)
    def load_with_replacements(runtime: Any, path: str) -> Any:
        library = load(runtime, path)
        return _Library(library) if Path(path).name == "warp.so" else library

    context.Runtime.load_dll = load_with_replacements


def adapt_compiler(build: Any) -> None:
    build_cuda = build.build_cuda

    @functools.wraps(build_cuda)
    def build_with_lines(cu_path: str, arch: Any, output_path: str, *args: Any, **kwargs: Any) -> None:
        with stand_in.compiling():
            build_cuda(cu_path, arch, output_path, *args, **kwargs)
        if (product := Path(output_path)).suffix == ".ptx":
            product.write_bytes(os.fsencode(as_generated(os.fsdecode(product.read_bytes()), cu_path)))

    build.build_cuda = build_with_lines
