"""Computes an operator on CPU tensors, also where PyTorch has it only for CUDA, or for those types only there."""

import re
from collections.abc import Callable
from typing import Any

import torch

from . import attention, packed_attention, recurrent, stand_in
from .arithmetic import as_on_cuda

Substitute = Callable[[Any, dict[str, Any]], Any]


def _softmax(operator: Any, given: dict[str, Any]) -> Any:
    return operator(given["self"].float() if given["half_to_float"] else given["self"], given["dim"], False)


def _softmax_backward(operator: Any, given: dict[str, Any]) -> Any:
    widened = {name: _widened(value) for name, value in given.items()}
    return operator(**widened | {"input_dtype": widened["output"].dtype}).to(given["input_dtype"])


def _layer_norm(operator: Any, given: dict[str, Any]) -> Any:
    """CUDA keeps the statistics of 16-bit numbers in float32."""
    result, *statistics = operator(**{name: _widened(value) for name, value in given.items()})
    return result.to(given["input"].dtype), *statistics


def _layer_norm_backward(operator: Any, given: dict[str, Any]) -> Any:
    gradients = operator(**{name: _widened(value) for name, value in given.items()})
    likes = given["input"], given["weight"], given["bias"]
    return tuple(None if gradient is None else gradient.to(like.dtype) for gradient, like in zip(gradients, likes))


def _product_in_another_type(operator: Any, given: dict[str, Any]) -> Any:
    dtype, out = given.pop("out_dtype"), given.pop("out", None)
    product = operator.overloadpacket.default(**{name: _widened(value) for name, value in given.items()}).to(dtype)
    return product if out is None else out.resize_(product.shape).copy_(product)


def _histogram(operator: Any, given: dict[str, Any]) -> Any:
    """CUDA also counts integers."""
    values = given["self"]
    return operator(**given | {"self": values if values.is_floating_point() else values.double()}).to(values.dtype)


_SUBSTITUTES: dict[str, Substitute] = {
    "aten::histc": _histogram,
    "aten::_softmax": _softmax,
    "aten::_log_softmax": _softmax,
    "aten::_softmax_backward_data": _softmax_backward,
    "aten::_log_softmax_backward_data": _softmax_backward,
    "aten::native_layer_norm": _layer_norm,
    "aten::native_layer_norm_backward": _layer_norm_backward,
    "aten::_efficient_attention_forward": attention.efficient_forward,
    "aten::_efficient_attention_backward": attention.efficient_backward,
    "aten::_flash_attention_forward": packed_attention.forward,
    "aten::_flash_attention_backward": packed_attention.backward,
    "aten::_thnn_fused_lstm_cell": recurrent.lstm,
    "aten::_thnn_fused_lstm_cell_backward_impl": recurrent.lstm_backward,
    "aten::_thnn_fused_gru_cell": recurrent.gru,
    "aten::_thnn_fused_gru_cell_backward": recurrent.gru_backward,
}
for _name in ("mm", "bmm", "addmm", "baddbmm"):
    _SUBSTITUTES[f"aten::{_name}.dtype"] = _SUBSTITUTES[f"aten::{_name}.dtype_out"] = _product_in_another_type
for _kind in ("flash", "efficient", "cudnn"):
    _SUBSTITUTES[f"aten::_scaled_dot_product_{_kind}_attention"] = attention.forward
    _SUBSTITUTES[f"aten::_scaled_dot_product_{_kind}_attention_backward"] = attention.backward


# CUDA takes their sums in float32, and the CPU may in 16 bits, where 256 + 1 is 256.
_LONG_SUMS = re.compile(
    r"aten::(_?embedding_\w*(bag|backward)\w*|_embedding_bag\w*|_?convolution(_backward)?|\w+_loss(2d)?(_forward)?"
    r"|_?(adaptive_)?avg_pool\w+|_?upsample_\w+_backward|native_group_norm_backward|(add|badd)?b?mm|(add)?mv|dot)"
)


def _is_narrow(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.is_floating_point() and value.element_size() < 4


def _widened(value: Any) -> Any:
    return value.float() if _is_narrow(value) else value


def _in_float32(operator: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
    narrow = next(filter(_is_narrow, args)).dtype

    def narrowed(x: Any) -> Any:
        return x.to(narrow) if isinstance(x, torch.Tensor) and x.dtype == torch.float32 else x

    result = operator(*map(_widened, args), **kwargs)
    return tuple(map(narrowed, result)) if isinstance(result, tuple) else narrowed(result)


def _by_name(operator: Any, args: list[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
    parameters = operator._schema.arguments
    defaults = {parameter.name: parameter.default_value for parameter in parameters}
    return defaults | dict(zip(defaults, args)) | kwargs


def _with_numbers_as_tensors(operator: Any, args: list[Any]) -> list[Any]:
    """The 5 of `x % 5` is a tensor in C++ and a number here. From Python, only a few operators take it back as one."""
    if torch._C._should_allow_numbers_as_tensors(operator.overloadpacket.__name__):
        return args
    other = next((value for value in args if isinstance(value, torch.Tensor)), 0)
    return [
        torch.scalar_tensor(value, dtype=torch.result_type(other, value), device="cpu")
        if isinstance(value, int | float | complex) and parameter.type == torch.TensorType.get()
        else value
        for parameter, value in zip(operator._schema.arguments, args)
    ]


def compute(operator: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
    args = _with_numbers_as_tensors(operator, args)
    if adjusted := as_on_cuda(operator, args, kwargs):
        return adjusted()
    if substitute := _SUBSTITUTES.get(operator.name()):
        return substitute(operator, _by_name(operator, args, kwargs))
    types = {x.dtype for x in args if isinstance(x, torch.Tensor) and x.is_floating_point()}
    if types in ({torch.float16}, {torch.bfloat16}) and _LONG_SUMS.fullmatch(operator.name()):
        return _in_float32(operator, args, kwargs)
    try:
        return operator(*args, **kwargs)
    except NotImplementedError as error:
        lacks_operator = "from the 'CPU' backend" in str(error)
        if not lacks_operator and (operator._schema.is_mutable or not any(map(_is_narrow, args))):
            raise
    if not lacks_operator:
        return _in_float32(operator, args, kwargs)

    from torch._decomp import decomposition_table

    if operator not in decomposition_table:
        stand_in.refuse(f"PyTorch has `{operator.name()}` only as machine code for a GPU, which Bankshot cannot run")
    return decomposition_table[operator](*args, **kwargs)
