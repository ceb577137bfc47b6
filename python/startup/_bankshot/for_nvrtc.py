"""NVRTC, through NVIDIA's own bindings, cuda.core and PyTorch."""

import copy
import ctypes
import os
import warnings
from typing import Any

from . import stand_in
from .source_lines import relocated

_UNNAMED = "default_program"


def adapt_bindings(nvrtc: Any) -> None:
    create, compile_program = nvrtc.nvrtcCreateProgram, nvrtc.nvrtcCompileProgram
    get_ptx, get_ptx_size, get_cubin = nvrtc.nvrtcGetPTX, nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetCUBIN
    sources: dict[int, tuple[str, str]] = {}
    products: dict[int, bytes] = {}

    def create_and_remember(src: Any, name: Any, *args: Any, **kwargs: Any) -> Any:
        error, program = create(src, name, *args, **kwargs)
        if not error:
            sources[int(program)] = os.fsdecode(src), os.fsdecode(name or _UNNAMED)
        return error, program

    def compile_with_lines(prog: Any, numOptions: int, options: Any) -> Any:
        options = [*(options or ())][:numOptions] + [b"-lineinfo"]
        result = compile_program(prog, len(options), options)
        if not result[0] and int(prog) in sources and (size := get_ptx_size(prog)[1]) > 1:
            get_ptx(prog, ptx := bytearray(size))
            products[int(prog)] = relocated(os.fsdecode(bytes(ptx[:-1])), *sources[int(prog)]).encode() + b"\0"
        return result

    def size_of_ptx(prog: Any) -> Any:
        error, size = get_ptx_size(prog)
        return error, len(products[int(prog)]) if int(prog) in products else size

    def copy_ptx(prog: Any, ptx: Any) -> Any:
        if (product := products.get(int(prog))) is None:
            return get_ptx(prog, ptx)
        # NVIDIA's examples have it written into a bytes object.
        ctypes.memmove(
            ctypes.c_char_p(ptx) if isinstance(ptx, bytes) else (ctypes.c_char * len(ptx)).from_buffer(ptx),
            product,
            min(len(ptx), len(product)),
        )
        return (nvrtc.nvrtcResult.NVRTC_SUCCESS,)

    def copy_cubin(prog: Any, cubin: Any) -> Any:
        result = get_cubin(prog, cubin)
        if int(prog) in products:
            stand_in.keep_ptx(bytes(cubin), products[int(prog)].decode())
        return result

    nvrtc.nvrtcCreateProgram, nvrtc.nvrtcCompileProgram = create_and_remember, compile_with_lines
    nvrtc.nvrtcGetPTX, nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetCUBIN = copy_ptx, size_of_ptx, copy_cubin


def adapt_torch(utilities: Any) -> None:
    if not hasattr(utilities, "_get_gpu_rtc_library"):
        return
    load = utilities._get_gpu_rtc_library

    class Library:
        def __init__(self) -> None:
            self._nvrtc = load()

        def __getattr__(self, name: str) -> Any:
            return getattr(self._nvrtc, name)

        def nvrtcCreateProgram(self, program: Any, source: bytes, name: bytes, *headers: Any) -> Any:
            self._source = source.decode(), name.decode()
            return self._nvrtc.nvrtcCreateProgram(program, source, name, *headers)

        def nvrtcCompileProgram(self, program: Any, count: int, options: Any) -> Any:
            with_lines = (ctypes.c_char_p * (count + 1))(*options, b"-lineinfo")
            return self._nvrtc.nvrtcCompileProgram(program, count + 1, with_lines)

        def nvrtcGetCUBIN(self, program: Any, cubin: Any) -> Any:
            result = self._nvrtc.nvrtcGetCUBIN(program, cubin)
            self._nvrtc.nvrtcGetPTXSize(program, ctypes.byref(size := ctypes.c_size_t()))
            self._nvrtc.nvrtcGetPTX(program, ptx := ctypes.create_string_buffer(size.value))
            stand_in.keep_ptx(cubin.raw, relocated(os.fsdecode(ptx.value), *self._source))
            return result

    utilities._get_gpu_rtc_library = Library


def adapt_cuda_core(core: Any) -> None:
    original = core.Program

    class Program(original):  # type: ignore[misc, valid-type]
        __doc__ = original.__doc__

        def __init__(self, code: Any, code_type: str, options: Any = None) -> None:
            options = core.ProgramOptions(**options) if isinstance(options, dict) else copy.copy(options)
            options = options or core.ProgramOptions()
            options.lineinfo = not options.debug
            super().__init__(code, code_type, options)
            self._recipe = code, code_type.lower(), options

        def compile(self, target_type: str, *args: Any, **kwargs: Any) -> Any:
            product = super().compile(target_type, *args, **kwargs)
            code, language, options = self._recipe
            if target_type == "cubin" and language == "ptx":
                stand_in.keep_ptx(bytes(product.code), code)
            elif target_type in ("cubin", "ptx") and language == "c++":
                names = kwargs.get("name_expressions", args[0] if args else ())
                twin = original(code, language, options)
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")  # that the driver is too old for this PTX
                    ptx = product if target_type == "ptx" else twin.compile("ptx", names)
                text = relocated(os.fsdecode(ptx.code), code, os.fsdecode(options.name or _UNNAMED))
                if target_type == "ptx":
                    return core.ObjectCode.from_ptx(text.encode(), name=ptx.name, symbol_mapping=ptx.symbol_mapping)
                stand_in.keep_ptx(bytes(product.code), text)
            return product

    core.Program = Program
