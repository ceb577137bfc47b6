"""Numba links its kernels to a cubin, by default from NVVM's own code and with no PTX on the way."""

import functools
import inspect
import os
import re
import sys
from pathlib import Path
from typing import Any

from . import stand_in
from .source_lines import GENERATED


def adapt_kernels(dispatcher: Any) -> None:
    compile_kernel = dispatcher._Kernel.__init__

    @functools.wraps(compile_kernel)
    def compile_with_lines(kernel: Any, *args: Any, **options: Any) -> None:
        compile_kernel(kernel, *args, **options | {"lineinfo": not options.get("debug")})

    dispatcher._Kernel.__init__ = compile_with_lines
    # A cubin from an earlier run would come without its PTX.
    dispatcher.CUDADispatcher.enable_caching = lambda _: None
    if stand_in.wants_arguments():
        _name_arguments(dispatcher._Kernel)


def _name_arguments(kernel_class: Any) -> None:
    launch, prepare = kernel_class.launch, kernel_class._prepare_args
    names: dict[int, list[str]] = {}

    @functools.wraps(launch)
    def launch_with_names(kernel: Any, args: Any, *rest: Any, **options: Any) -> Any:
        names.clear()
        for name, value in zip(inspect.signature(kernel.py_func).parameters, args, strict=False):
            names.setdefault(id(value), []).append(name)
        return launch(kernel, args, *rest, **options)

    # An array on the host gets its address only here. The last words for one are that, its extents and its strides.
    @functools.wraps(prepare)
    def prepare_and_declare(kernel: Any, ty: Any, value: Any, stream: Any, results: Any, words: list[Any]) -> None:
        prepare(kernel, ty, value, stream, results, words)
        if hasattr(ty, "ndim") and names.get(id(value)):
            size, address, *shape = (int(getattr(word, "value", word)) for word in words[-2 * ty.ndim - 2 :])
            strides = [stride // size for stride in shape[ty.ndim :]]
            name = names[id(value)].pop(0)
            stand_in.declare_argument(kernel.py_func.__name__, name, address, ty.dtype, shape[: ty.ndim], strides)

    kernel_class.launch, kernel_class._prepare_args = launch_with_names, prepare_and_declare


def adapt_ufuncs(vectorizers: Any) -> None:
    """Numba writes the kernel around the user's function as a string, and would inline that function into it."""

    def as_generated(compile_kernel: Any) -> Any:
        def compile_with_name(builder: Any, kernel: Any, signature: Any) -> Any:
            kernel.__code__ = kernel.__code__.replace(co_filename=GENERATED)
            kernel.__name__ = kernel.__qualname__ = builder.pyfunc.__name__
            return compile_kernel(builder, kernel, signature)

        return compile_with_name

    def compile_core(builder: Any, signature: Any) -> Any:
        core = vectorizers.cuda.jit(signature, device=True, lineinfo=True)(builder.pyfunc)
        return core, core.overloads[signature.args].signature.return_type

    vectorizers.CUDAVectorize._compile_core = compile_core
    for kind in (vectorizers.CUDAVectorize, vectorizers.CUDAGUFuncVectorize):
        kind._compile_kernel = as_generated(kind._compile_kernel)


def adapt_shared_arrays(lowering: Any) -> None:
    made_up_name = lowering._get_unique_smem_id

    def name_as_assigned(prefix: str) -> str:
        """Mangled as C++ does a function's variable, which keeps it unique."""
        unique, frame = str(made_up_name(prefix)), sys._getframe()
        while frame.f_back and frame.f_code.co_name != "lower_assign":
            frame = frame.f_back
        assignment = frame.f_locals.get("inst")
        variable = re.match(r"[A-Za-z_]\w*", assignment.target.name, re.ASCII) if assignment else None
        return f"_ZZ{len(unique)}{unique}E{len(variable[0])}{variable[0]}" if variable else unique

    lowering._get_unique_smem_id = name_as_assigned
    if not stand_in.wants_arguments():
        return
    make_array = lowering._generic_array

    def make_and_declare(*args: Any, **options: Any) -> Any:
        if shape := options.get("shape"):
            stand_in.declare_argument(options["symbol_name"], "", 0, options["dtype"], shape, [0] * len(shape))
        return make_array(*args, **options)

    lowering._generic_array = make_and_declare


def adapt_nvvm(nvvm: Any) -> None:
    """Numba's line information cannot be linked with NVRTC's code, as for float16, unless they set this flag alike."""
    add_module = nvvm.CompilationUnit.add_module
    flag = b', !"Debug Info Version"'
    nvvm.CompilationUnit.add_module = lambda unit, code: add_module(
        unit, code.replace(b"i32 2" + flag, b"i32 1" + flag)
    )


def adapt_linker(driver: Any) -> None:
    if not hasattr(driver, "_Linker"):  # the target that is built into Numba hands PTX to the driver's linker
        return
    complete = driver._Linker.complete

    @functools.wraps(complete)
    def complete_with_ptx(linker: Any) -> Any:
        linker.lineinfo = True
        units = [code.code for code in linker._object_codes if code.code_type == "ptx"]
        if linker._has_ltoir:
            whole, linker._object_codes = (
                linker._object_codes,
                [code for code in linker._object_codes if code.code_type == "ltoir"],
            )
            units.insert(0, linker.get_linked_ptx())
            linker._object_codes = whole
        if any("cudaCGSynchronize" in os.fsdecode(unit) for unit in units):
            units.append(Path(__file__).with_name("grid_sync.ptx").read_bytes())
        cubin = complete(linker)
        stand_in.keep_ptx(bytes(cubin.code), *map(os.fsdecode, units))
        return cubin

    driver._Linker.complete = complete_with_ptx
