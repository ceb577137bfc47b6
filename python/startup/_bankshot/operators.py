"""PyTorch's wheels hold no PTX, so its CPU kernels are registered under the CUDA key, and work on the same memory.

That is below autograd and autocast, which see CUDA tensors as ever.
"""

import contextlib
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import torch

from . import stand_in
from .cuda_only import compute
from .roofline import arithmetic_of
from .tensors import device_like, host_view, operands_of, tensors_in

# These have a CUDA kernel that launches nothing. So has every view.
_BOOKKEEPING = {
    *("empty", "empty_strided", "resize_", "set_", "is_set_to", "record_stream", "is_pinned", "_pin_memory"),
    *("_local_scalar_dense", "_efficientzerotensor", "_fused_sdp_choice", "_use_cudnn_ctc_loss", "_unsafe_view"),
}
# These serve every device, but go to CUDA code past the dispatcher.
_COMPOSITES = {"copy_", "convolution", "_convolution", "convolution_backward"}
_PRODUCTS = {"mm", "bmm", "addmm", "baddbmm", "convolution"}

_libraries: list[object] = []  # a registration lasts as long as its library
_captured: list[Any] = []  # and a graph calls these for as long as it lives


@contextlib.contextmanager
def _random_numbers_of(generator: torch.Generator) -> Iterator[None]:
    """The CPU's generator stands in for a CUDA one, which moves on, so that seeding and restoring that one work."""
    saved, offset = torch.get_rng_state(), generator.get_offset()
    torch.default_generator.manual_seed(hash((generator.initial_seed(), offset)))
    generator.set_offset(offset + 4)
    try:
        yield
    finally:
        torch.set_rng_state(saved)


class _Call:
    """One call of an operator, with CPU views in place of its CUDA tensors."""

    def __init__(self, operator: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.operator = operator
        self.generator = None
        self.tensors: dict[int, torch.Tensor] = {}  # by the id of their view
        self.views: dict[int, torch.Tensor] = {}  # by the id of their tensor
        self.args = self._on_host(args)
        self.kwargs = {name: self._on_host(value) for name, value in kwargs.items()}

        parameters = operator._schema.arguments
        given = dict(zip((parameter.name for parameter in parameters), args)) | kwargs
        changed = [given.get(parameter.name) for parameter in parameters if parameter.is_write]
        self.written = {id(tensor): tensor for tensor in tensors_in(changed) if tensor.is_cuda}

    def _on_host(self, value: Any) -> Any:
        if isinstance(value, torch.Tensor) and value.is_cuda:
            if id(value) not in self.views:
                self.views[id(value)] = host_view(value)
                self.tensors[id(self.views[id(value)])] = value
            return self.views[id(value)]
        if isinstance(value, list | tuple):
            return [self._on_host(element) for element in value]
        if isinstance(value, torch.Generator) and value.device.type == "cuda":
            self.generator = value
            return None
        return torch.device("cpu") if isinstance(value, torch.device) and value.type == "cuda" else value

    def _on_device(self, result: Any, transfers: list[torch.Tensor], reach_host: bool) -> Any:
        if isinstance(result, list | tuple):
            return type(result)(self._on_device(element, transfers, reach_host) for element in result)
        if not isinstance(result, torch.Tensor) or reach_host:
            return result
        if result.layout != torch.strided:
            stand_in.refuse(f"`{self.operator}` makes a sparse tensor, which Bankshot does not support")
        if id(self.tensors.get(id(result))) in self.written:
            return self.tensors[id(result)]
        transfers.append(device_like(result))
        return transfers[-1]

    def _fresh(self, result: Any) -> list[torch.Tensor]:
        return [view for view in tensors_in(result) if id(self.tensors.get(id(view))) not in self.written]

    def _follow_resizing(self) -> None:
        for key, tensor in self.written.items():
            view = self.views[key]
            if view.shape != tensor.shape:
                tensor.resize_(view.shape)
            if view.data_ptr() != tensor.data_ptr():
                host_view(tensor).copy_(view)

    def _submit(self, result: Any, made: list[torch.Tensor], computation: Any = None) -> None:
        inputs = [tensor for tensor in self.tensors.values() if id(tensor) not in self.written]
        operands = [piece for tensor in inputs for piece in operands_of(tensor, written=False)]
        operands += [piece for tensor in [*self.written.values(), *made] for piece in operands_of(tensor, written=True)]
        stream = torch._C._cuda_getCurrentRawStream(0)
        arithmetic = arithmetic_of(self.operator, self.args, result)
        stand_in.add_operator(stream, self.operator._schema.name, operands, *arithmetic, computation)

    def run(self) -> Any:
        is_random = torch.Tag.nondeterministic_seeded in self.operator.tags
        generator = self.generator or torch.cuda.default_generators[0]
        made: list[torch.Tensor] = []
        with stand_in.open_memory(), _random_numbers_of(generator) if is_random else contextlib.nullcontext():
            result = compute(self.operator, self.args, self.kwargs)
            self._follow_resizing()
            answer = self._on_device(result, made, reach_host=self._writes_to_host())
            for tensor, value in zip(made, self._fresh(result)):
                host_view(tensor).copy_(value)
        self._submit(result, made)
        if torch.Tag.data_dependent_output in self.operator.tags:  # as on a GPU, which then reports an earlier fault
            torch.cuda.current_stream().synchronize()
        return answer

    def capture(self) -> Any:
        """A trial gives the shapes of the results. What it changes is put back, since a capture runs nothing."""
        made: list[torch.Tensor] = []
        with stand_in.open_memory():
            before = {key: self.views[key].clone() for key in self.written}
            result = compute(self.operator, self.args, self.kwargs)
            self._follow_resizing()
            for key, old in before.items():
                if old.shape == self.views[key].shape:
                    self.views[key].copy_(old)
            answer = self._on_device(result, made, reach_host=self._writes_to_host())

        # The graph's pool keeps the memory, and must be free to use it again: so the replay holds views, no tensors.
        operator, args, kwargs = self.operator, self.args, self.kwargs
        kept = {id(self.views[key]) for key in self.written}
        moves = [(host_view(tensor), self.views[key]) for key, tensor in self.written.items()]
        targets = [host_view(tensor) for tensor in made]

        def replay() -> None:
            try:
                with torch.no_grad(), torch.autocast("cpu", enabled=False):
                    values = [view for view in tensors_in(compute(operator, args, kwargs)) if id(view) not in kept]
                    for target, value in [*moves, *zip(targets, values)]:
                        target.copy_(value)
            except Exception as error:
                stand_in.refuse(f"`{operator}` failed in a replay of a CUDA graph: {error}")

        _captured.append(stand_in.Computation(replay))
        self._submit(result, made, _captured[-1])
        return answer

    def _writes_to_host(self) -> bool:
        return self.operator is torch.ops.aten.copy_.default and not self.written


def _check_devices(args: tuple[Any, ...]) -> None:
    if any(tensor.is_cpu and tensor.dim() > 0 for tensor in tensors_in(args)):
        raise RuntimeError(
            "Expected all tensors to be on the same device, but found at least two devices, cuda:0 and cpu!"
        )


def _kernel_for(operator: Any) -> Callable[..., Any]:
    name = operator.overloadpacket.__name__
    needs_one_device = torch.Tag.pointwise in operator.tags or name in _PRODUCTS

    def kernel(*args: Any, **kwargs: Any) -> Any:
        if needs_one_device:
            _check_devices(args)
        # Modes and compilers have seen the operator already, and must not see how it is done.
        with torch._C.DisableTorchFunction(), torch._C._AutoDispatchBelowADInplaceOrView(), torch._C._DisableAutocast():
            call = _Call(operator, args, kwargs)
            return call.capture() if torch._C._cuda_isCurrentStreamCapturing() else call.run()

    return kernel


def _copy_kernel() -> Callable[..., Any]:
    operator = torch.ops.aten.copy_.default
    on_host = _kernel_for(operator)

    def copy(target: torch.Tensor, source: torch.Tensor, non_blocking: bool = False) -> Any:
        traits = [(t.dtype, t.shape, t.is_contiguous(), t.is_conj(), t.is_neg(), t.layout) for t in (target, source)]
        if traits[0] == traits[1] and target.is_contiguous():  # PyTorch then calls cudaMemcpyAsync
            return operator._op_dk(torch._C.DispatchKey.CompositeExplicitAutograd, target, source, non_blocking)
        on_host(target, source)
        if target.is_cuda != source.is_cuda and not non_blocking:
            torch.cuda.current_stream().synchronize()
        return target

    return copy


def register() -> None:
    library = torch.library.Library("aten", "IMPL")
    _libraries.append(library)
    own = set(torch._C._dispatch_get_registrations_for_dispatch_key("CUDA"))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that kernels are overridden
        for full_name in sorted(own | {f"aten::{name}" for name in _COMPOSITES}):
            namespace, _, rest = full_name.partition("::")
            name, _, overload = rest.partition(".")
            if namespace != "aten" or name in _BOOKKEEPING:
                continue
            operator = getattr(getattr(torch.ops.aten, name), overload or "default")
            if not operator.is_view:
                library.m.impl(full_name, "CUDA", _copy_kernel() if name == "copy_" else _kernel_for(operator), False)
