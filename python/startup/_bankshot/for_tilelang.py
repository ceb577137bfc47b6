"""TileLang writes CUDA C++ and has nvcc make a cubin of it."""

import functools
import os
import tempfile
from pathlib import Path
from typing import Any

from . import stand_in
from .source_lines import as_generated


def adapt_settings(_: Any) -> None:
    os.environ["TILELANG_DISABLE_CACHE"] = "1"  # a cubin from an earlier run would come without its PTX
    os.environ["TILELANG_CACHE_DIR"] = stand_in.scratch_folder()
    os.environ["TILELANG_EMIT_LINE_DIRECTIVES"] = "2"


def adapt_nvcc(nvcc: Any) -> None:
    compile_cuda = nvcc.compile_cuda

    @functools.wraps(compile_cuda)
    def compile_with_ptx(
        code: str, target_format: str = "ptx", arch: Any = None, options: Any = None, *args: Any, **kwargs: Any
    ) -> Any:
        given = [options] if isinstance(options, str) else options or []
        with tempfile.TemporaryDirectory() as folder:
            product = compile_cuda(code, target_format, arch, [*given, "--keep", "--keep-dir", folder], *args, **kwargs)
            for ptx in Path(folder).glob("*.ptx"):
                stand_in.keep_ptx(bytes(product), as_generated(os.fsdecode(ptx.read_bytes()), "tvm_kernels.cu"))
        return product

    nvcc.compile_cuda = compile_with_ptx
