"""Bankshot's GEMM as PyTorch's linear layer, with autograd, autocast, torch.compile and CUDA graphs.

It runs float16 and bfloat16 on Hopper GPUs. Everything else goes to PyTorch, and gives PyTorch's results and errors.
"""

# mypy: allow-subclassing-any
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor
from torch.nn import functional

from ._frameworks import torch_calls

__all__ = ["Linear", "linear", "replace_linears"]

Model = TypeVar("Model", bound=torch.nn.Module)


class _Activation(NamedTuple):
    number: int  # a bankshot_activation
    function: Callable[[Tensor], Tensor]
    gated: bool = False

    def apply(self, product: Tensor) -> Tensor:
        if not self.gated:
            return self.function(product)
        gates, values = product.unflatten(-1, (2, -1)).unbind(-2)
        return self.function(gates) * values


_gelu_tanh = partial(functional.gelu, approximate="tanh")
_ACTIVATIONS = {
    None: _Activation(0, lambda product: product),
    "relu": _Activation(1, functional.relu),
    "gelu": _Activation(2, functional.gelu),
    "silu": _Activation(3, functional.silu),
    "gelu_tanh": _Activation(4, _gelu_tanh),
    "geglu": _Activation(2, functional.gelu, gated=True),
    "swiglu": _Activation(3, functional.silu, gated=True),
    "geglu_tanh": _Activation(4, _gelu_tanh, gated=True),
}
_calls = torch_calls()


def _activation(name: str | None) -> _Activation:
    if name not in _ACTIVATIONS:
        raise ValueError(f"activation is {name!r}; it must be one of {', '.join(map(repr, _ACTIVATIONS))}")
    return _ACTIVATIONS[name]


def _by_pytorch(x: Tensor, weight: Tensor, bias: Tensor | None, activation: str | None) -> Tensor:
    return _activation(activation).apply(functional.linear(x, weight, bias))


# The operator, torch.ops.bankshot.linear, breaks down into one that has no derivative. That one is all that compiled
# code calls, which spares it a pass through Python for autograd.

_library = torch.library.Library("bankshot", "DEF")
_SCHEMA = "(Tensor x, Tensor weight, Tensor? bias=None, str? activation=None, bool constant_weight=False) -> Tensor"
_library.define("linear" + _SCHEMA, tags=(torch.Tag.pt2_compliant_tag,))
_library.define("_linear_kernel" + _SCHEMA, tags=(torch.Tag.pt2_compliant_tag,))
_operator, _kernel = torch.ops.bankshot.linear.default, torch.ops.bankshot._linear_kernel.default


def _run(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, activation: str | None = None, constant_weight: bool = False
) -> Tensor:
    number, _, gated = _activation(activation)
    result = _calls and _calls.linear(x, weight, bias, number, gated, constant_weight, True)
    # PyTorch may return a view, which autograd would not let anyone change in place.
    return _by_pytorch(x, weight, bias, activation).contiguous().detach() if result is None else result


def _describe(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, activation: str | None = None, constant_weight: bool = False
) -> Tensor:
    return x.new_empty(_by_pytorch(x, weight, bias, activation).shape)


def _needs_gradient(x: Tensor, weight: Tensor, bias: Tensor | None) -> bool:
    return torch.is_grad_enabled() and (
        x.requires_grad or weight.requires_grad or (bias is not None and bias.requires_grad)
    )


def _multiply(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """With derivatives, and past the dispatcher if nothing is watching it."""
    if _needs_gradient(x, weight, bias):
        return _Product.apply(x, weight, bias)
    result = _calls and _calls.linear(x, weight, bias, 0, False, False, False)
    return _kernel(x, weight, bias) if result is None else result


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        needs_x, needs_weight, _ = ctx.needs_input_grad
        ctx.save_for_backward(x if needs_weight else None, weight if needs_x else None)
        return _multiply(x, weight, bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = ctx.saved_tensors
        needs_x, needs_weight, needs_bias = ctx.needs_input_grad
        rows = gradient.reshape(-1, gradient.shape[-1])
        return (
            _multiply(rows, weight.t()).view(*gradient.shape[:-1], weight.shape[1]) if needs_x else None,
            _multiply(rows.t(), x.reshape(-1, x.shape[-1]).t()) if needs_weight else None,
            rows.sum(0) if needs_bias else None,
        )


def _decompose(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, activation: str | None = None, constant_weight: bool = False
) -> Tensor:
    if _needs_gradient(x, weight, bias):
        # The backward pass needs the product itself, which is cheaper kept than computed again.
        return _activation(activation).apply(_Product.apply(x, weight, bias))
    return _kernel(x, weight, bias, activation, constant_weight)


def _cast_for_autocast(*tensors: Any) -> list[Any]:
    dtype = torch.get_autocast_dtype("cuda")
    return [t.to(dtype) if t is not None and t.is_floating_point() and t.dtype != torch.float64 else t for t in tensors]


def _autocast(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, activation: str | None = None, constant_weight: bool = False
) -> Tensor:
    x, cast_weight, bias = _cast_for_autocast(x, weight, bias)
    with torch.autocast("cuda", enabled=False):
        return _operator(x, cast_weight, bias, activation, constant_weight and cast_weight is weight)


_library.impl("linear", _decompose, "CompositeImplicitAutograd")
_library.impl("linear", _autocast, "AutocastCUDA")
_library.impl("_linear_kernel", _run, "CompositeExplicitAutograd")
_library.impl("_linear_kernel", torch.library.fallthrough_kernel, "Autograd")
torch.library.register_fake(_kernel, _describe, lib=_library)


# What users call.


def _suits_the_operator(x: Tensor, weight: Tensor, bias: Tensor | None) -> bool:
    if not (x.is_cuda and x.dtype in (torch.float16, torch.bfloat16) and weight.dim() == 2):
        return False
    tensors = (x, weight) if bias is None else (x, weight, bias)
    # A subclass, such as a quantised or a sharded weight, knows PyTorch's operators only.
    plain = all(
        type(t) in (Tensor, torch.nn.Parameter) and t.layout == torch.strided and not t.is_nested for t in tensors
    )
    # The operator has no rules for tangents or for torch.func's transforms.
    transformed = torch.autograd.forward_ad._current_level >= 0 or torch._C._are_functorch_transforms_active()
    return (
        plain
        and not transformed
        and (bias is None or bias.shape == weight.shape[:1])
        and min(x.numel(), weight.numel()) > 0
    )


def linear(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    activation: str | None = None,
    constant_weight: bool = False,
) -> Tensor:
    """activation(x @ weight.T + bias), like torch.nn.functional.linear.

    `activation` is "relu", "gelu", "gelu_tanh" or "silu"; or "swiglu", "geglu" or "geglu_tanh", for which the weight's
    first half gives the gates and its second the values. `constant_weight` promises that no work still in the stream
    writes the weight, so that it may be read while the kernel before is running.
    """
    if torch.is_autocast_enabled("cuda") and x.is_cuda:
        constant_weight = constant_weight and weight.dtype == torch.get_autocast_dtype("cuda")  # or it is a fresh cast
        x, weight, bias = _cast_for_autocast(x, weight, bias)
    number, _, gated = _activation(activation)
    compiling = torch.compiler.is_compiling()
    if compiling:
        constant_weight = False  # the compiler may hand the operator a fresh copy
    elif _calls and (result := _calls.linear(x, weight, bias, number, gated, constant_weight, False)) is not None:
        return result
    if not _suits_the_operator(x, weight, bias):
        return _by_pytorch(x, weight, bias, activation)
    call = _operator if compiling or torch._C._is_tracing() else _decompose
    return call(x, weight, bias, activation, constant_weight)


class Linear(torch.nn.Linear):
    """torch.nn.Linear by Bankshot. Set `activation` or `constant_weight` on an instance to pass them to linear()."""

    activation: str | None = None
    constant_weight = False

    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias, activation=self.activation, constant_weight=self.constant_weight)


def replace_linears(model: Model, *, constant_weights: bool = False) -> Model:
    """Makes each torch.nn.Linear of `model` a Linear, in place. Parameters, hooks and the state dict stay."""
    for module in model.modules():
        if type(module) in (torch.nn.Linear, Linear):
            module.__class__ = Linear
            module.constant_weight = constant_weights
    return model
