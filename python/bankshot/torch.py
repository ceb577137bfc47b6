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


# The operator, torch.ops.bankshot.linear.

_library = torch.library.Library("bankshot", "DEF")
_library.define(
    "linear(Tensor x, Tensor weight, Tensor? bias=None, str? activation=None, bool constant_weight=False) -> Tensor",
    tags=(torch.Tag.pt2_compliant_tag,),
)
_operator = torch.ops.bankshot.linear.default


def _run(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, activation: str | None = None, constant_weight: bool = False
) -> Tensor:
    number, _, gated = _activation(activation)
    result = _calls and _calls.linear(x, weight, bias, number, gated, constant_weight, True)
    return _by_pytorch(x, weight, bias, activation).contiguous() if result is None else result


def _describe(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, activation: str | None = None, constant_weight: bool = False
) -> Tensor:
    return x.new_empty(_by_pytorch(x, weight, bias, activation).shape)


def _save(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    x, weight, bias, ctx.activation, _ = inputs
    needs_x, needs_weight = ctx.needs_input_grad[:2]
    recomputes = ctx.activation is not None
    ctx.save_for_backward(
        x if needs_weight or recomputes else None,
        weight if needs_x or recomputes else None,
        bias if recomputes else None,
    )


def _backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
    x, weight, bias = ctx.saved_tensors
    needs_x, needs_weight, needs_bias = (*ctx.needs_input_grad, False)[:3]
    if ctx.activation is not None:
        (gradient,) = torch.func.vjp(_activation(ctx.activation).apply, _operator(x, weight, bias))[1](gradient)
    rows = gradient.reshape(-1, gradient.shape[-1])
    return (
        _operator(rows, weight.t()).view(*gradient.shape[:-1], weight.shape[1]) if needs_x else None,
        _operator(rows.t(), x.reshape(-1, x.shape[-1]).t()) if needs_weight else None,
        rows.sum(0) if needs_bias else None,
        None,
        None,
    )


def _autocast(
    call: Callable[..., Tensor],
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    activation: str | None = None,
    constant_weight: bool = False,
) -> Tensor:
    dtype = torch.get_autocast_dtype("cuda")

    def cast(tensor: Any) -> Any:
        eligible = tensor is not None and tensor.is_floating_point() and tensor.dtype != torch.float64
        return tensor.to(dtype) if eligible else tensor

    # A weight that has just been cast is not constant.
    constant_weight = constant_weight and weight.dtype == dtype
    with torch.autocast("cuda", enabled=False):
        return call(cast(x), cast(weight), cast(bias), activation=activation, constant_weight=constant_weight)


_library.impl("linear", _run, "CompositeExplicitAutograd")
_library.impl("linear", partial(_autocast, _operator), "AutocastCUDA")
torch.library.register_fake(_operator, _describe, lib=_library)
torch.library.register_autograd(_operator, _backward, setup_context=_save, lib=_library)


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
        return _autocast(linear, x, weight, bias, activation, constant_weight)
    number, _, gated = _activation(activation)
    if torch.compiler.is_compiling():
        constant_weight = False  # the compiler may hand the operator a fresh copy
    elif _calls and (result := _calls.linear(x, weight, bias, number, gated, constant_weight, False)) is not None:
        return result
    if not _suits_the_operator(x, weight, bias):
        return _by_pytorch(x, weight, bias, activation)
    if torch.is_grad_enabled() and any(t is not None and t.requires_grad for t in (x, weight, bias)):
        # The backward pass needs the product itself, which is cheaper kept than computed again.
        return _activation(activation).apply(_operator(x, weight, bias))
    return _operator(x, weight, bias, activation, constant_weight)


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
