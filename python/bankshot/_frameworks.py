"""What the kernel library needs from PyTorch, CuPy and JAX: their arrays' memory, allocators and streams."""

import functools
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

Shape = tuple[int, ...]

LEGACY_STREAM = 1  # its number in DLPack, and its handle in CUDA


class Framework(NamedTuple):
    export: Callable[[Any], object]
    empty: Callable[[Any, Shape], Any]  # with the dtype and on the device of an array
    stream: Callable[[Any], int] | None  # None if it has no current stream: the call then waits for its result
    overwrite: Callable[[Any], None] = lambda out: None  # called before a call writes the user's array


@functools.cache
def native() -> Any:
    from . import _native  # which loads the CUDA runtime: the analyser has no use for it

    return _native


@functools.cache
def torch_calls() -> Any:
    """Whole calls in C++, or None with a PyTorch older than 2.10, which has no C interface to its tensors."""
    try:
        return native().TorchCalls(sys.modules["torch"])
    except AttributeError:
        return None


@functools.cache
def _torch() -> Framework:
    torch = sys.modules["torch"]
    # torch.cuda.current_stream() takes longer than a small kernel does. A build without CUDA has neither.
    raw_stream = getattr(torch._C, "_cuda_getCurrentRawStream", None)

    def export(tensor: Any) -> object:
        if tensor.requires_grad and torch.is_grad_enabled():
            raise ValueError("Bankshot computes no gradients: detach() the tensor, or call it under torch.no_grad()")
        if torch.autograd.forward_ad.unpack_dual(tensor).tangent is not None:
            raise ValueError("Bankshot computes no gradients, and would drop this tensor's tangent")
        if torch.jit.is_tracing() or torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.PROXY):
            raise RuntimeError("a trace cannot record this call; bankshot.torch.linear can be traced")
        return torch.utils.dlpack.to_dlpack(tensor.resolve_neg())

    def overwrite(out: Any) -> None:
        if out.is_neg():
            raise ValueError("out is a lazily negated view")
        torch.autograd.graph.increment_version(out)  # so that a backward pass that saved it raises

    return Framework(
        export,
        lambda like, shape: like.new_empty(shape),
        lambda tensor: raw_stream(tensor.get_device()) if raw_stream and tensor.is_cuda else 0,
        overwrite,
    )


@functools.cache
def _cupy() -> Framework:
    cupy = sys.modules["cupy"]

    def empty(like: Any, shape: Shape) -> Any:
        with like.device:
            return cupy.empty(shape, like.dtype)

    return Framework(
        lambda array: array.__dlpack__(stream=-1),
        empty,
        lambda array: cupy.cuda.get_current_stream(array.device.id).ptr,
    )


def _export_to_legacy_stream(array: Any) -> object:
    on_gpu = array.__dlpack_device__()[0] in (2, 13)  # kDLCUDA, kDLCUDAManaged
    return array.__dlpack__(stream=LEGACY_STREAM) if on_gpu else array.__dlpack__()


def _empty_by_array_api(like: Any, shape: Shape) -> Any:
    return like.__array_namespace__().empty(shape, dtype=like.dtype, device=like.device)


_ARRAY_API = Framework(_export_to_legacy_stream, _empty_by_array_api, None)

# For each type of array met so far that has them. A call that they leave alone gives None.
shortcuts: dict[type, Any] = {}


@functools.cache
def framework_of(kind: type) -> Framework:
    packages = {base.__module__.partition(".")[0] for base in kind.__mro__}
    if "torch" in packages:
        shortcuts[kind] = torch_calls()
        return _torch()
    if "cupy" in packages:
        return _cupy()
    if not hasattr(kind, "__dlpack__"):
        raise TypeError(f"expected a PyTorch, CuPy or JAX array, not {kind.__name__}")
    return _ARRAY_API
