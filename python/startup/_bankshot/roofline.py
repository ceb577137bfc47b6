"""The arithmetic of PyTorch's operators. For all but these few, memory traffic takes longer."""

from typing import Any

import torch

from .tensors import tensors_in

_FIRST_FACTOR = {"mm": 0, "bmm": 0, "_int_mm": 0, "_scaled_mm": 0, "addmm": 1, "baddbmm": 1, "_addmm_activation": 1}


def arithmetic_of(operator: Any, args: list[Any], result: Any) -> tuple[float, bool]:
    """Its FLOPs, and whether tensor cores would do them at their rate for 16-bit numbers."""
    name = operator.overloadpacket.__name__.rstrip("_")
    if name in _FIRST_FACTOR:
        factor = args[_FIRST_FACTOR[name]]
        flops = 2.0 * result.numel() * factor.shape[-1]
    elif name in ("convolution", "_convolution"):
        factor = args[1]
        flops = 2.0 * result.numel() * factor.shape[1:].numel()
    elif name == "convolution_backward":
        factor = args[2]
        flops = 2.0 * args[0].numel() * factor.shape[1:].numel() * sum(args[-1][:2])
    elif name.startswith("_scaled_dot_product"):
        is_backward = name.endswith("backward")
        factor, key, *_ = tensors_in(args[is_backward:])
        is_causal = dict(zip((parameter.name for parameter in operator._schema.arguments), args)).get("is_causal")
        flops = (10.0 if is_backward else 4.0) * factor.numel() * key.shape[-2] / (2 if is_causal else 1)
    else:
        return 0.0, False
    if factor.dtype == torch.float32 and torch.backends.cuda.matmul.fp32_precision == "tf32":
        return 2 * flops, True
    return (flops * factor.element_size() / 2, True) if factor.element_size() <= 2 else (flops, False)
