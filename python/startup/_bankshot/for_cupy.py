"""CuPy compiles all its kernels with NVRTC, its own among them."""

import contextlib
import ctypes
import functools
import math
import os
from typing import Any

from . import stand_in
from .source_lines import relocated


def adapt_settings(_: Any) -> None:
    os.environ["CUPY_CACHE_DIR"] = stand_in.scratch_folder()  # a cubin from an earlier run would come without its PTX
    os.environ["CUPY_CACHE_IN_MEMORY"] = "1"


def _sort_on_host(cupy: Any) -> None:
    """CuPy sorts with Thrust's kernels, which were compiled ahead."""
    import numpy as np

    def array_at(address: int, dtype: Any, shape: Any) -> Any:
        memory = ctypes.c_char * (math.prod(shape) * np.dtype(dtype).itemsize)
        return np.frombuffer(memory.from_address(address), dtype).reshape(shape)

    def compute(name: str, source: Any, target: Any, function: Any) -> None:
        with stand_in.open_memory():
            target[...] = function(source, kind="stable")
        operands = [stand_in.Operand(x.ctypes.data, x.nbytes, 1, 0, x is target) for x in (source, target)]
        stand_in.add_operator(cupy.cuda.get_current_stream().ptr, name, operands, 0, False)

    def sort(dtype: Any, data: int, _keys: int, shape: Any) -> None:
        compute("cupy.sort", array_at(data, dtype, shape), array_at(data, dtype, shape), np.sort)

    def argsort(dtype: Any, indices: int, data: int, _keys: int, shape: Any) -> None:
        compute("cupy.argsort", array_at(data, dtype, shape), array_at(indices, np.intp, shape), np.argsort)

    cupy.cuda.thrust.sort, cupy.cuda.thrust.argsort = sort, argsort


def _pool_only_while_capturing(cupy: Any) -> None:
    """The pool hides overruns, but a graph needs it to keep the temporaries that it was captured with."""
    pool = cupy.get_default_memory_pool()

    def allocate(size: int) -> Any:
        stream = cupy.cuda.get_current_stream()
        if stream.ptr and stream.is_capturing():
            return pool.malloc(size)
        try:
            return cupy.cuda.MemoryPointer(cupy.cuda.Memory(size), 0)
        except cupy.cuda.runtime.CUDARuntimeError:
            return pool.malloc(size)  # which fails as scripts expect it to

    cupy.cuda.set_allocator(allocate)


def _with_names(kernel_class: Any, cupy: Any) -> Any:
    """CuPy allocates outputs and merges axes within the call, so the arguments are declared by their positions."""

    def call(kernel: Any, *args: Any, **options: Any) -> Any:
        shapes = [
            value.shape
            for parameter, value in zip(kernel.in_params, args, strict=False)
            if isinstance(value, cupy.ndarray) and not parameter.raw
        ]
        is_elementwise = kernel_class.__name__ == "ElementwiseKernel"
        for index, parameter in enumerate((*kernel.in_params, *kernel.out_params)):
            value = args[index] if index < len(args) else None
            dtype, shape, strides = parameter.dtype and cupy.dtype(parameter.dtype), (), []
            if isinstance(value, cupy.ndarray):
                dtype, shape, strides = value.dtype, value.shape, [step // value.itemsize for step in value.strides]
            elif value is None and is_elementwise:
                with contextlib.suppress(ValueError):  # CuPy will say so itself
                    shape = cupy.broadcast_shapes(*shapes)
                strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
            stand_in.declare_argument(kernel.name, parameter.name, index + 1, dtype, shape, strides)
        return kernel_class.__call__(kernel, *args, **options)

    return type(kernel_class.__name__, (kernel_class,), {"__call__": call})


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
    _pool_only_while_capturing(cupy)
    # The reductions of CUB were compiled ahead, to no PTX that an H100 would run.
    cupy._core.set_routine_accelerators([])
    cupy._core.set_reduction_accelerators([])
    _sort_on_host(cupy)
    if stand_in.wants_arguments():
        cupy.ElementwiseKernel = _with_names(cupy.ElementwiseKernel, cupy)
        cupy.ReductionKernel = _with_names(cupy.ReductionKernel, cupy)
