"""CuPy compiles all its kernels with NVRTC, its own among them."""

import functools
import os
from typing import Any

from . import stand_in
from .source_lines import relocated


def adapt(cupy: Any) -> None:
    compiler = cupy.cuda.compiler
    compile_program = compiler._NVRTCProgram.compile

    @functools.wraps(compile_program)
    def compile_with_ptx(program: Any, options: Any = (), *args: Any, **kwargs: Any) -> Any:
        product, names = compile_program(program, (*options, "-lineinfo"), *args, **kwargs)
        if program.method == "lto":
            return product, names
        # Elementwise and reduction kernels come from CuPy's templates, so they need not be searched for.
        generated = "CUPY_FOR(" in program.src or "_type_reduce" in program.src
        ptx = os.fsdecode(compiler.nvrtc.getPTX(program.ptr))
        ptx = relocated(ptx, program.src, program.name or "default_program", is_users=not generated)
        if program.method == "ptx":
            return ptx.encode(), names
        stand_in.keep_ptx(product, ptx)
        return product, names

    compiler._NVRTCProgram.compile = compile_with_ptx
    os.environ["CUPY_CACHE_IN_MEMORY"] = "1"  # a cubin from an earlier run would come without its PTX
    # The pools hide overruns. The reductions of CUB were compiled ahead, to no PTX that an H100 would run.
    cupy.cuda.set_allocator(None)
    cupy._core.set_routine_accelerators([])
    cupy._core.set_reduction_accelerators([])
