"""The kernel library on PyTorch, CuPy and JAX arrays. Nothing is copied: the kernels see the arrays through DLPack."""

from typing import Any, TypeVar, cast

from ._frameworks import LEGACY_STREAM, Framework, Shape, framework_of, native, shortcuts

Array = TypeVar("Array")


def _framework(first: object, second: object, out: object) -> Framework:
    kind: Any = type(first)
    framework = framework_of(kind)
    for other in (second, out):
        if other is not None and type(other) is not kind and framework_of(cast(Any, type(other))) != framework:
            raise TypeError(
                f"cannot mix {kind.__module__}.{kind.__name__} with {type(other).__module__}.{type(other).__name__}"
            )
    if out is not None and kind.__module__.startswith("jax"):
        raise TypeError("a JAX array is immutable, so it cannot be `out`")
    return framework


def _call(operation: str, framework: Framework, *arrays: Any) -> None:
    first = arrays[0]

    def scratch(size: int) -> object:
        return framework.export(framework.empty(first, (size // first.itemsize + 1,)))

    arguments = [*map(framework.export, arrays), framework.stream(first) if framework.stream else LEGACY_STREAM]
    if operation == "matmul":
        arguments.append(scratch)
    workspace = getattr(native(), operation)(*arguments)
    if not framework.stream:
        native().synchronize(first.__dlpack_device__()[1], LEGACY_STREAM)
    del workspace  # the others reuse memory in stream order


def _call_into(out: Array, operation: str, framework: Framework, *inputs: Any) -> Array:
    framework.overwrite(out)
    _call(operation, framework, *inputs, out)
    return out


def _call_into_new(operation: str, framework: Framework, shape: Shape, *inputs: Any) -> Any:
    out = framework.empty(inputs[0], shape)
    try:
        _call(operation, framework, *inputs, out)
    except native().LayoutError:  # the inputs are column-major, so the result must be too
        out = framework.empty(inputs[0], _transposed(shape)).swapaxes(-1, -2)
        _call(operation, framework, *inputs, out)
    return out


def _shape(array: Any) -> Shape:
    return tuple(array.shape)


def _transposed(shape: Shape) -> Shape:
    return shape[:-2] + shape[-2:][::-1]


def matmul(a: Array, b: Array, *, out: Array | None = None) -> Array:
    """a @ b for matrices or batches of them, in float16, bfloat16 or float32, accumulated in float32."""
    if out is not None:
        return _call_into(out, "matmul", _framework(a, b, out), a, b)
    result: Array | None = (calls := shortcuts.get(type(a))) and calls.matmul(a, b)
    if result is not None:
        return result
    framework = _framework(a, b, None)
    left, right = _shape(a), _shape(b)
    batch = left[:-2] if left[:-2] not in ((), (1,)) else right[:-2] or left[:-2]
    return cast(Array, _call_into_new("matmul", framework, batch + left[-2:-1] + right[-1:], a, b))


def add(a: Array, b: Array, *, out: Array | None = None) -> Array:
    """a + b for arrays of one shape and layout. `out` may be a or b."""
    if out is not None:
        return _call_into(out, "add", _framework(a, b, out), a, b)
    result: Array | None = (calls := shortcuts.get(type(a))) and calls.add(a, b)
    return cast(Array, _call_into_new("add", _framework(a, b, None), _shape(a), a, b)) if result is None else result


def transpose(x: Array, *, out: Array | None = None) -> Array:
    """A matrix, or each in a batch, with rows and columns exchanged in memory: row-major if x is."""
    if out is not None:
        return _call_into(out, "transpose", _framework(x, None, out), x)
    result: Array | None = (calls := shortcuts.get(type(x))) and calls.transpose(x)
    if result is not None:
        return result
    return cast(Array, _call_into_new("transpose", _framework(x, None, None), _transposed(_shape(x)), x))
