"""The kernel library on PyTorch, CuPy and JAX arrays. Nothing is copied: the kernels see the arrays through DLPack."""

import functools
import sys
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

Array = TypeVar("Array")
Shape = tuple[int, ...]

LEGACY_STREAM = 1  # its number in DLPack, and its handle in CUDA


class Framework(NamedTuple):
    export: Callable[[Any], object]
    empty: Callable[[Any, Shape], Any]  # with the dtype and on the device of an array
    stream: Callable[[Any], int] | None  # None if it has no current stream: the call then waits for its result


def _torch() -> Framework:
    torch = sys.modules["torch"]
    to_dlpack, tracks_gradients = torch.utils.dlpack.to_dlpack, torch.is_grad_enabled
    # torch.cuda.current_stream() takes longer than a small kernel does. A build without CUDA has neither.
    raw_stream = getattr(torch._C, "_cuda_getCurrentRawStream", None)

    def export(tensor: Any) -> object:
        if tensor.requires_grad and tracks_gradients():
            raise ValueError("Bankshot computes no gradients: detach() the tensor, or call it under torch.no_grad()")
        return to_dlpack(tensor)

    return Framework(
        export,
        lambda like, shape: like.new_empty(shape),
        lambda tensor: raw_stream(tensor.get_device()) if raw_stream and tensor.is_cuda else 0,
    )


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


@functools.cache
def _framework_of(kind: type) -> Framework:
    packages = {base.__module__.partition(".")[0] for base in kind.__mro__}
    if "torch" in packages:
        return _shared(_torch)
    if "cupy" in packages:
        return _shared(_cupy)
    if not hasattr(kind, "__dlpack__"):
        raise TypeError(f"expected a PyTorch, CuPy or JAX array, not {kind.__name__}")
    return Framework(_export_to_legacy_stream, _empty_by_array_api, None)


@functools.cache
def _shared(make: Callable[[], Framework]) -> Framework:
    return make()


@functools.cache
def _library() -> Any:
    from . import _native  # which loads the CUDA runtime: the analyser has no use for it

    return _native


def _framework(first: object, second: object, out: object) -> Framework:
    kind: Any = type(first)
    framework = _framework_of(kind)
    for other in (second, out):
        if other is not None and type(other) is not kind and _framework_of(cast(Any, type(other))) != framework:
            raise TypeError(
                f"cannot mix {kind.__module__}.{kind.__name__} with {type(other).__module__}.{type(other).__name__}"
            )
    if out is not None and kind.__module__.startswith("jax"):
        raise TypeError("a JAX array is immutable, so it cannot be `out`")
    return framework


def _call(function: Callable[..., None], framework: Framework, *arrays: Any) -> None:
    export, _, stream = framework
    function(*map(export, arrays), stream(arrays[0]) if stream else LEGACY_STREAM)
    if not stream:
        _library().synchronize(arrays[0].__dlpack_device__()[1], LEGACY_STREAM)


def _call_into_new(function: Callable[..., None], framework: Framework, shape: Shape, *inputs: Any) -> Any:
    out = framework.empty(inputs[0], shape)
    try:
        _call(function, framework, *inputs, out)
    except _library().LayoutError:  # the inputs are column-major, so the result must be too
        out = framework.empty(inputs[0], _transposed(shape)).swapaxes(-1, -2)
        _call(function, framework, *inputs, out)
    return out


def _shape(array: Any) -> Shape:
    return tuple(array.shape)


def _transposed(shape: Shape) -> Shape:
    return shape[:-2] + shape[-2:][::-1]


def matmul(a: Array, b: Array, *, out: Array | None = None) -> Array:
    """a @ b for matrices or batches of them, in float16, bfloat16 or float32, accumulated in float32."""
    framework = _framework(a, b, out)
    if out is None:
        left, right = _shape(a), _shape(b)
        batch = left[:-2] if left[:-2] not in ((), (1,)) else right[:-2] or left[:-2]
        return cast(Array, _call_into_new(_library().matmul, framework, batch + left[-2:-1] + right[-1:], a, b))
    _call(_library().matmul, framework, a, b, out)
    return out


def add(a: Array, b: Array, *, out: Array | None = None) -> Array:
    """a + b for arrays of one shape and layout. `out` may be a or b."""
    framework = _framework(a, b, out)
    if out is None:
        return cast(Array, _call_into_new(_library().add, framework, _shape(a), a, b))
    _call(_library().add, framework, a, b, out)
    return out


def transpose(x: Array, *, out: Array | None = None) -> Array:
    """A matrix, or each in a batch, with rows and columns exchanged in memory: row-major if x is."""
    framework = _framework(x, None, out)
    if out is None:
        return cast(Array, _call_into_new(_library().transpose, framework, _transposed(_shape(x)), x))
    _call(_library().transpose, framework, x, out)
    return out
