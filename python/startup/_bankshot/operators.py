"""PyTorch's wheels hold no PTX, so its CPU kernels are registered under the CUDA key, and work on the same memory.

That is below autograd and autocast, which see CUDA tensors as ever.
"""

import contextlib
import functools
import re
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.utils._pytree import tree_map_only

from . import stand_in
from .arguments import check_for, computes_with_every_element, has_shape_from_data
from .cuda_only import compute
from .indexed import rows_of_first
from .roofline import arithmetic_of
from .tensors import device_like, host_view, operands_of, size_of, store, tensors_in

# These have a CUDA kernel that launches nothing. So has every view.
_BOOKKEEPING = {
    *("empty", "empty_strided", "resize_", "set_", "is_set_to", "record_stream", "is_pinned", "_pin_memory"),
    *("_local_scalar_dense", "_efficientzerotensor", "_fused_sdp_choice", "_unsafe_view"),
    *("_use_cudnn_ctc_loss", "_use_miopen_ctc_loss"),
}
# Of sparse tensors, these launch nothing either, or only call the operators of their dense parts.
_SPARSE_BOOKKEEPING = re.compile(
    r"empty.*|.*resize.*|.*copy.*|clone|zero_|_nnz|.*_dim|is_coalesced|_coalesced_|_sparse_.*_tensor_.*|.*pin.*"
)
# These serve every device, but go to CUDA code past the dispatcher.
_COMPOSITES = {"copy_", "convolution", "_convolution", "convolution_backward"}

_libraries: list[object] = []  # a registration lasts as long as its library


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
        self.replaced: list[tuple[torch.Tensor, torch.Tensor]] = []  # sparse tensors, and what they are to become
        self.tensors: dict[int, torch.Tensor] = {}  # by the id of their view
        self.views: dict[int, torch.Tensor] = {}  # by the id of their tensor
        self.rows: list[torch.Tensor] | None = None  # of the first argument, if only those are touched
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
            elements = [self._on_device(element, transfers, reach_host) for element in result]
            return elements if isinstance(result, list) else tuple(elements)
        if not isinstance(result, torch.Tensor) or reach_host:
            return result
        if id(self.tensors.get(id(result))) in self.written:
            return self.tensors[id(result)]
        transfers.append(device_like(result))
        return transfers[-1]

    def _fresh(self, result: Any) -> list[torch.Tensor]:
        return [view for view in tensors_in(result) if id(self.tensors.get(id(view))) not in self.written]

    def _follow_resizing(self) -> None:
        for key, tensor in self.written.items():
            view = self.views[key]
            if view.layout != torch.strided:  # it may have new parts
                store(changed := device_like(view), view)
                self.replaced.append((tensor, changed))
                continue
            if view.shape != tensor.shape:
                tensor.resize_(view.shape)
            if view.data_ptr() != tensor.data_ptr():
                host_view(tensor).copy_(view)

    def _operands_of(self, tensor: torch.Tensor, written: bool) -> list[stand_in.Operand]:
        if self.rows is None or self.views.get(id(tensor)) is not self.args[0]:
            return operands_of(tensor, written)
        return [piece for row in self.rows for piece in operands_of(row, written)]

    def _submit(self, result: Any, made: list[torch.Tensor], computation: Any = None) -> None:
        inputs = [tensor for tensor in self.tensors.values() if id(tensor) not in self.written]
        operands = [piece for tensor in inputs for piece in self._operands_of(tensor, written=False)]
        # Pieces that were too many to list take in their gaps.
        is_exact = sum(piece.bytes * piece.count for piece in operands) <= sum(map(size_of, inputs))
        for piece in operands if is_exact and computes_with_every_element(self.operator) else ():
            piece.used = True
        for tensor in [*self.written.values(), *made]:
            operands += self._operands_of(tensor, written=True)
        stream = torch._C._cuda_getCurrentRawStream(0)
        arithmetic = arithmetic_of(self.operator, self.args, result)
        stand_in.add_operator(stream, self.operator._schema.name, operands, *arithmetic, computation)

    def run(self) -> Any:
        is_random = torch.Tag.nondeterministic_seeded in self.operator.tags
        generator = self.generator or torch.cuda.default_generators[0]
        made: list[torch.Tensor] = []
        with stand_in.open_memory(), _random_numbers_of(generator) if is_random else contextlib.nullcontext():
            result = compute(self.operator, self.args, self.kwargs)
            self.rows = rows_of_first(self.operator, self.args)
            self._follow_resizing()
            answer = self._on_device(result, made, reach_host=self._writes_to_host())
            for tensor, value in zip(made, self._fresh(result)):
                store(tensor, value)
        self._submit(result, made + [changed for _, changed in self.replaced])
        for tensor, changed in self.replaced:
            (tensor if tensor.is_sparse else tensor.resize_as_sparse_(changed)).copy_(changed)
        if torch.Tag.data_dependent_output in self.operator.tags:  # as on a GPU, which then reports an earlier fault
            torch.cuda.current_stream().synchronize()
        return answer

    def _try(self) -> Any:
        """In a capture the operands hold no real values yet, and the CPU's kernel may refuse those that they do."""
        try:
            return compute(self.operator, self.args, self.kwargs)
        except (RuntimeError, IndexError):
            views: dict[int, torch.Tensor] = {}

            def without_values(view: torch.Tensor) -> torch.Tensor:
                views[id(shape := view.to("meta"))] = view
                return shape

            args, kwargs = tree_map_only(torch.Tensor, without_values, (self.args, self.kwargs))
            return tree_map_only(
                torch.Tensor,
                lambda shape: views[id(shape)] if id(shape) in views else torch.empty_like(shape, device="cpu"),
                self.operator(*args, **kwargs),
            )

    def _with_scalars_fixed(self) -> list[Any]:
        """A graph keeps the value that a scalar on the host had when it was captured."""
        if self.operator is torch.ops.aten.copy_.default:
            return list(self.args)
        return [
            x.clone() if isinstance(x, torch.Tensor) and x.dim() == 0 and id(x) not in self.tensors else x
            for x in self.args
        ]

    def capture(self) -> Any:
        """A trial gives the shapes of the results. What it changes is put back, since a capture runs nothing."""
        if has_shape_from_data(self.operator, self.args):
            torch.cuda.current_stream().synchronize()
        made: list[torch.Tensor] = []
        with stand_in.open_memory():
            before = {key: self.views[key].clone() for key in self.written}
            result = self._try()
            if any(tensor.layout != torch.strided for tensor in tensors_in([result, *self.views.values()])):
                stand_in.refuse(f"`{self.operator}` of a sparse tensor is not supported in a CUDA graph")
            self._follow_resizing()
            for key, old in before.items():
                if old.shape == self.views[key].shape:
                    self.views[key].copy_(old)
            answer = self._on_device(result, made, reach_host=self._writes_to_host())

        # The graph's pool keeps the memory, and must be free to use it again: so the replay holds views, no tensors.
        operator, args, kwargs = self.operator, self._with_scalars_fixed(), self.kwargs
        kept = {id(self.views[key]) for key in self.written}
        moves = [(host_view(tensor), self.views[key]) for key, tensor in self.written.items()]
        targets = [host_view(tensor) for tensor in made]

        def replay() -> None:
            try:
                with torch.inference_mode(), torch.autocast("cpu", enabled=False):
                    values = [view for view in tensors_in(compute(operator, args, kwargs)) if id(view) not in kept]
                    for target, value in [*moves, *zip(targets, values)]:
                        target.copy_(value)
            except Exception as error:
                stand_in.refuse(f"`{operator}` failed in a replay of a CUDA graph: {error}")

        self._submit(result, made, replay)
        return answer

    def _writes_to_host(self) -> bool:
        return self.operator is torch.ops.aten.copy_.default and not self.written


def _kernel_for(operator: Any) -> Callable[..., Any]:
    check = functools.cache(lambda: check_for(operator))  # most are never called

    def kernel(*args: Any, **kwargs: Any) -> Any:
        check()(args, kwargs)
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


def _operators_of(key: str) -> Iterator[tuple[str, Any]]:
    """Those that would launch a kernel, with their full names."""
    own = set(torch._C._dispatch_get_registrations_for_dispatch_key(key))
    for full_name in sorted(own | {f"aten::{name}" for name in _COMPOSITES if key == "CUDA"}):
        namespace, _, rest = full_name.partition("::")
        name, _, overload = rest.partition(".")
        if namespace != "aten" or name in _BOOKKEEPING or (key != "CUDA" and _SPARSE_BOOKKEEPING.fullmatch(name)):
            continue
        if not (operator := getattr(getattr(torch.ops.aten, name), overload or "default")).is_view:
            yield full_name, operator


def register() -> None:
    library = torch.library.Library("aten", "IMPL")
    _libraries.append(library)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that kernels are overridden
        for key in ("CUDA", "SparseCUDA", "SparseCsrCUDA"):
            for name, operator in _operators_of(key):
                library.m.impl(name, key, _copy_kernel() if name == "aten::copy_" else _kernel_for(operator), False)
