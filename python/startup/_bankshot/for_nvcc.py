"""Frameworks that run nvcc on a string. It is compiled once more, to PTX."""

import functools
import os
from typing import Any

from . import stand_in
from .source_lines import relocated


def adapt_pycuda(compiler: Any) -> None:
    compile_plain = compiler.compile_plain

    @functools.wraps(compile_plain)
    def compile_with_ptx(source: str, options: Any, keep: bool, nvcc: str, _cache: Any, target: str = "cubin") -> Any:
        ptx = os.fsdecode(compile_plain(source, list(options), False, nvcc, None, "ptx"))
        ptx = relocated(ptx, source, "kernel.cu")
        if target == "ptx":
            return ptx.encode()
        product = compile_plain(source, list(options), keep, nvcc, None, target)
        stand_in.keep_ptx(product, ptx)
        return product

    compiler.compile_plain = compile_with_ptx


def adapt_cupy(compiler: Any) -> None:
    compile_source = compiler.compile_using_nvcc

    @functools.wraps(compile_source)
    def compile_with_ptx(
        source: str, options: Any = (), arch: Any = None, filename: str = "kern.cu", **how: Any
    ) -> Any:
        product = compile_source(source, options, arch, filename, **how)
        if how.get("code_type") != "ptx":
            ptx = os.fsdecode(compile_source(source, options, arch, filename, code_type="ptx"))
            stand_in.keep_ptx(product, relocated(ptx, source, filename.partition(".")[0] + ".cu"))
        return product

    compiler.compile_using_nvcc = compile_with_ptx
