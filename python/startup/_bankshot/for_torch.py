"""PyTorch: its allocator, its own operators, and the compilers that it drives."""

import functools
import os
from pathlib import Path
from typing import Any

from . import stand_in
from .source_lines import with_line_directives


def _cache_only_while_capturing(torch: Any) -> None:
    """The caching allocator hides overruns, but a graph needs its pool to keep the memory that it was captured with."""
    graph, enable = torch.cuda.CUDAGraph, torch._C._cuda_cudaCachingAllocator_enable
    begin, end = graph.capture_begin, graph.capture_end

    @functools.wraps(begin)
    def capture_begin(*args: Any, **kwargs: Any) -> None:
        enable(True)
        begin(*args, **kwargs)

    @functools.wraps(end)
    def capture_end(*args: Any, **kwargs: Any) -> None:
        try:
            end(*args, **kwargs)
        finally:
            enable(False)

    graph.capture_begin, graph.capture_end = capture_begin, capture_end
    enable(False)


def _keep_cudnn_off(torch: Any) -> None:
    """Many scripts turn it on."""
    torch.backends.cudnn.enabled = False
    torch._C._set_cudnn_enabled = vars(type(torch.backends.cudnn))["enabled"].setter = lambda _: None


def _count_memory(torch: Any) -> None:
    """Without its cache, the allocator counts nothing."""
    get_statistics = torch._C._cuda_memoryStats

    def statistics(device: int) -> Any:
        result = get_statistics(device)
        for name in ("allocated_bytes", "active_bytes", "requested_bytes", "reserved_bytes"):
            result[name]["all"]["current"], result[name]["all"]["peak"] = stand_in.memory_in_use()
        return result

    torch._C._cuda_memoryStats = statistics
    torch._C._cuda_resetPeakMemoryStats = lambda device: stand_in.forget_peak_memory()


def adapt(torch: Any) -> None:
    if not torch.version.cuda:
        return
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = stand_in.cache_folder("torchinductor")
    os.environ["TORCHINDUCTOR_USE_STATIC_CUDA_LAUNCHER"] = "0"  # it loads a cubin past Triton, so without the PTX
    os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")  # each worker would import PyTorch
    os.environ["TORCH_EXTENSIONS_DIR"] = stand_in.cache_folder("torch_extensions")
    _keep_cudnn_off(torch)
    torch.autograd.set_multithreading_enabled(False)  # a thread of autograd's own would have no line of the user's
    torch.backends.mha.set_fastpath_enabled(False)  # it turns padded batches into nested tensors
    _count_memory(torch)
    torch._C._cuda_jiterator_compile_and_launch_kernel = lambda *_: stand_in.refuse(
        "PyTorch's jiterator makes only machine code, which Bankshot cannot run; `torch.cuda._compile_kernel` works"
    )
    torch.UntypedStorage._share_cuda_ = lambda *_: stand_in.refuse(
        "a CUDA tensor cannot be sent to another process; send it from the CPU"
    )
    torch.cuda._sleep = lambda cycles: None

    def on_first_use() -> None:
        from . import operators

        _cache_only_while_capturing(torch)
        operators.register()

    torch.cuda._lazy_call(on_first_use)


def adapt_graphs(graphs: Any) -> None:
    """`make_graphed_callables` warms up on gradients that it never fills, which is no mistake of the user's."""
    torch = graphs.torch

    class WithZeros:
        def __getattr__(self, name: str) -> Any:
            return getattr(torch, "zeros_like" if name == "empty_like" else name)

    graphs.torch = WithZeros()


def adapt_packed_attention(varlen: Any) -> None:
    varlen._should_use_cudnn = lambda _: False


def adapt_extensions(extension: Any) -> None:
    architecture_flags, write = extension._get_cuda_arch_flags, extension._maybe_write

    @functools.wraps(architecture_flags)
    def flags_with_ptx(cflags: list[str] | None = None) -> list[str]:
        flags = architecture_flags(cflags)
        cubins = [flag for flag in [*flags, *(cflags or ())] if "arch=compute_" in flag and "code=sm_" in flag]
        ptx = [flag[flag.index("arch=") :].replace("code=sm_", "code=compute_") for flag in cubins]
        return [*flags, *(f"-gencode={code}" for code in ptx), "-lineinfo"]

    @functools.wraps(write)
    def write_with_lines(filename: str, source: str) -> None:
        write(filename, with_line_directives(source) if Path(filename).name == "cuda.cu" else source)

    extension._get_cuda_arch_flags, extension._maybe_write = flags_with_ptx, write_with_lines
