"""What CUDA's operators refuse and the CPU's would take, so that a script that fails on a GPU fails here too."""

import functools
import re
from collections.abc import Callable
from typing import Any

import torch

from .tensors import tensors_in

_PRODUCTS = re.compile(r"(add|badd)?b?mm|(add)?mv|v?dot")
# Beside the pointwise operators. Those that are left out may take indices, lengths or seeds from the host.
_ON_ONE_DEVICE = re.compile(
    r"_?convolution|cat|index_(select|add|copy|fill|reduce)|gather|scatter.*|masked_.*|take|embedding.*|_embedding_bag.*"
    r"|nll_loss.*|(mse|huber|smooth_l1)_loss|binary_cross_entropy|native_\w+_norm|_fused_rms_norm|_scaled_mm"
    r"|_scaled_dot_product_\w+_attention|searchsorted|bucketize|equal"
)


def check_for(operator: Any) -> Callable[[tuple[Any, ...], dict[str, Any]], None]:
    name = operator.overloadpacket.__name__.rstrip("_")
    is_product = _PRODUCTS.fullmatch(name)
    needs_one_device = is_product or torch.Tag.pointwise in operator.tags or _ON_ONE_DEVICE.fullmatch(name)

    def check(args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        if needs_one_device and any(x.is_cpu and x.dim() > 0 and x.numel() > 0 for x in tensors_in(args)):
            raise RuntimeError(
                "Expected all tensors to be on the same device, but found at least two devices, cuda:0 and cpu!"
            )
        if is_product and not (args[1].is_floating_point() or args[1].is_complex()):
            raise NotImplementedError(f'"{name}_cuda" not implemented for {args[1].dtype}')
        if (generator := kwargs.get("generator")) and generator.device.type != "cuda":
            raise RuntimeError(f"Expected a 'cuda' device type for generator but found '{generator.device.type}'")

    return check


def has_shape_from_data(operator: Any, args: Any) -> bool:
    """The host waits to learn it, which a capture forbids."""
    name = operator.overloadpacket.__name__
    by_mask = name == "index" and any(index.dtype == torch.bool for index in tensors_in(args[1]))
    return by_mask or bool(re.fullmatch(r"nonzero|masked_select|bincount|_?unique.*", name))


@functools.cache
def computes_with_every_element(operator: Any) -> bool:
    """Unlike one that moves or selects elements, among which some may never have been written."""
    name = operator.overloadpacket.__name__
    if re.fullmatch(r"clone|where|masked_fill|nan_to_num|.*copy.*", name):
        return False
    return torch.Tag.pointwise in operator.tags or bool(
        re.fullmatch(r"sum|mean|a?max|a?min|linalg_vector_norm|equal|b?mm|_(log_)?softmax", name)
    )
