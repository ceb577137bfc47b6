"""Triton hands the driver a cubin, and has the PTX beside it."""

import contextlib
import functools
import os
import zlib
from typing import Any

from . import stand_in
from .source_lines import with_originals, with_origins


def adapt_settings(knobs: Any) -> None:
    os.environ["TRITON_CACHE_DIR"] = stand_in.cache_folder("triton")
    # Triton links its launcher to the driver, and builds it again whenever the driver's folder has another name.
    driver = stand_in.path()
    folder = stand_in.cache_folder(f"driver-{zlib.crc32(os.fsencode(driver)):08x}")
    os.makedirs(folder, exist_ok=True)
    with contextlib.suppress(FileExistsError):
        os.symlink(driver, os.path.join(folder, "libcuda.so.1"))
    os.environ["TRITON_LIBCUDA_PATH"] = folder
    os.environ.pop("TRITON_DISABLE_LINE_INFO", None)


def adapt_compiler(compiler: Any) -> None:
    load = compiler.CompiledKernel._init_handles

    @functools.wraps(load)
    def load_with_ptx(kernel: Any) -> None:
        if kernel.module is None:
            stand_in.keep_ptx(kernel.asm["cubin"], with_originals(with_origins(kernel.asm["ptx"])))
        load(kernel)

    compiler.CompiledKernel._init_handles = load_with_ptx


def adapt_launches(jit: Any) -> None:
    # Triton's cache takes a copy of a kernel for the original, whose file its line information would name.
    key = jit.JITFunction.cache_key.fget
    jit.JITFunction.cache_key = property(
        lambda function: f"{key(function)}{zlib.crc32(os.fsencode(function.fn.__code__.co_filename)):08x}"
    )
    if not stand_in.wants_arguments():
        return
    run = jit.JITFunction.run

    @functools.wraps(run)
    def run_with_names(function: Any, *args: Any, **kwargs: Any) -> Any:
        for name, value in (dict(zip(function.arg_names, args, strict=False)) | kwargs).items():
            tensor: Any = getattr(value, "base", value)  # of a descriptor
            if hasattr(tensor, "data_ptr") and hasattr(tensor, "stride"):
                stand_in.declare_argument(
                    function.__name__, name, tensor.data_ptr(), tensor.dtype, tensor.shape, tensor.stride()
                )
        return run(function, *args, **kwargs)

    jit.JITFunction.run = run_with_names


def adapt_helion(_: Any) -> None:
    os.environ.setdefault("HELION_AUTOTUNE_EFFORT", "none")  # or it compiles and times hundreds of configurations
    os.environ["HELION_OUTPUT_ORIGIN_LINES"] = "1"


def adapt_profiler(_: Any) -> None:
    os.environ["TRITON_PROTON_DISABLE"] = "1"  # it needs CUPTI
