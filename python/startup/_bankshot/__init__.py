"""Adapts each GPU framework to the stand-in, at the moment that the program imports it. It imports none itself."""

import importlib
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# A framework's module, and the function of this package that is given it once it has run.
ADAPTERS = {
    "torch": "for_torch.adapt",
    "torch.utils.cpp_extension": "for_torch.adapt_extensions",
    "torch.cuda.graphs": "for_torch.adapt_graphs",
    "torch.nn.attention.varlen": "for_torch.adapt_packed_attention",
    "torch.cuda._utils": "for_nvrtc.adapt_torch",
    "torch._inductor.runtime.benchmarking": "benchmarks.adapt_inductor",
    "triton.knobs": "for_triton.adapt_settings",
    "triton.compiler.compiler": "for_triton.adapt_compiler",
    "triton.runtime.jit": "for_triton.adapt_launches",
    "triton.profiler": "for_triton.adapt_profiler",
    "triton.testing": "benchmarks.adapt_triton",
    "helion.runtime.settings": "for_triton.adapt_helion",
    "numba.cuda.dispatcher": "for_numba.adapt_kernels",
    "numba.cuda.cudadrv.driver": "for_numba.adapt_linker",
    "numba.cuda.cudadrv.nvvm": "for_numba.adapt_nvvm",
    "numba.cuda.cudaimpl": "for_numba.adapt_shared_arrays",
    "numba.cuda.vectorizers": "for_numba.adapt_ufuncs",
    "cuda.bindings.nvrtc": "for_nvrtc.adapt_bindings",
    "cuda.bindings.cyruntime": "for_bindings.adapt_runtime",
    "cuda.core": "for_nvrtc.adapt_cuda_core",
    "cupy._environment": "for_cupy.adapt_settings",
    "cupy": "for_cupy.adapt",
    "pycuda.compiler": "for_nvcc.adapt_pycuda",
    "cupy.cuda.compiler": "for_nvcc.adapt_cupy",
    "cutlass.base_dsl.dsl": "for_cute.adapt_names",
    "cutlass.base_dsl.jit_executor": "for_cute.adapt_artifacts",
    "cutlass.cutlass_dsl.cutlass_env_manager": "for_cute.adapt_settings",
    "tilelang.env": "for_tilelang.adapt_settings",
    "tilelang.contrib.nvcc": "for_tilelang.adapt_nvcc",
    "tilelang.profiler.bench": "benchmarks.adapt_tilelang",
    "warp.config": "for_warp.adapt_settings",
    "warp._src.build": "for_warp.adapt_compiler",
    "warp._src.context": "for_warp.adapt_library",
    "_pytest.config": "for_pytest.adapt",
}


def _adapt(module: ModuleType, name: str) -> None:
    own_module, function = ADAPTERS[name].split(".")
    try:
        getattr(importlib.import_module(f"{__name__}.{own_module}"), function)(module)
    except (AttributeError, ImportError, KeyError) as error:
        from . import stand_in

        stand_in.note(f"This version of `{name}` is not one that Bankshot knows, so less may be checked: {error}")


class _Loader:
    def __init__(self, loader: Any, name: str) -> None:
        self._loader, self._name = loader, name

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__spec__.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        _adapt(module, self._name)


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in ADAPTERS:
            return None
        specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, specs), None)
        if spec and spec.loader and not isinstance(spec.loader, _Loader):  # another finder may ask us in turn
            spec.loader = _Loader(spec.loader, name)  # type: ignore[assignment]
        return spec


def install() -> None:
    sys.meta_path.insert(0, _Finder())
    # For compilers that have no adapter: a cubin with line information holds its PTX.
    if "-lineinfo" not in (flags := os.environ.get("NVCC_APPEND_FLAGS", "")):
        os.environ["NVCC_APPEND_FLAGS"] = f"{flags} -lineinfo".lstrip()
