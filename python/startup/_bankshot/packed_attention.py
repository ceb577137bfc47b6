"""FlashAttention's own operators, which take the sequence first, and may have sequences of many lengths end to end."""

import itertools
from collections.abc import Iterator
from typing import Any

import torch

from . import attention, stand_in

_DENSE = torch.ops.aten._scaled_dot_product_flash_attention.default


def _sequences(operator: Any, given: dict[str, Any]) -> Iterator[tuple[slice, slice]]:
    """The queries and the keys of each."""
    for name in ("seqused_k", "alibi_slopes", "block_table", "grad_logsumexp"):
        if given.get(name) is not None:
            stand_in.refuse(f"`{operator.name()}` is not supported with `{name}`")
    if given["cum_seq_q"] is None:
        yield slice(None), slice(None)
        return
    for queries, keys in zip(*(itertools.pairwise(given[name].tolist()) for name in ("cum_seq_q", "cum_seq_k"))):
        if queries[0] < queries[1] and keys[0] < keys[1]:
            yield slice(*queries), slice(*keys)


def _heads_first(tensor: torch.Tensor, tokens: slice) -> torch.Tensor:
    return (tensor if tensor.dim() == 4 else tensor[None])[:, tokens].transpose(1, 2)


def _arguments(given: dict[str, Any], queries: slice, keys: slice) -> dict[str, Any]:
    query = _heads_first(given["query"], queries)
    key, value = (_heads_first(given[name], keys) for name in ("key", "value"))
    rows, columns = query.shape[2], key.shape[2]
    ahead = torch.arange(columns) - torch.arange(columns - rows, columns)[:, None]
    bias = torch.zeros(rows, columns)
    for distance, limit in ((-ahead, given["window_size_left"]), (ahead, given["window_size_right"])):
        if limit is not None and limit >= 0:
            bias.masked_fill_(distance > limit, -torch.inf)
    shared = {name: given[name] for name in ("dropout_p", "is_causal", "scale")}
    return {"query": query, "key": key, "value": value, "attn_bias": bias, **shared}


def forward(operator: Any, given: dict[str, Any]) -> tuple[torch.Tensor, ...]:
    query, seed = given["query"], int(torch.randint(1 << 31, ()))
    out = query.new_zeros(*query.shape[:-1], given["value"].shape[-1])
    logsumexp = torch.zeros(query.shape[:-1]).mT.contiguous()
    for index, (queries, keys) in enumerate(_sequences(operator, given)):
        values, sums = attention.attend(_DENSE, _arguments(given, queries, keys), seed + index)
        _heads_first(out, queries).copy_(values)
        logsumexp[..., queries] = sums if query.dim() == 4 else sums[0]
    state = torch.tensor([seed, 0]).view(torch.uint64)
    return out, logsumexp, state, torch.zeros((), dtype=torch.uint64), query.new_empty(0)


def backward(operator: Any, given: dict[str, Any]) -> tuple[torch.Tensor, ...]:
    gradients = tuple(torch.zeros_like(given[name]) for name in ("query", "key", "value"))
    for index, (queries, keys) in enumerate(_sequences(operator, given)):
        arguments = {"gradient": _heads_first(given["grad_out"], queries), **_arguments(given, queries, keys)}
        parts = attention.backward(operator, arguments | {"philox_seed": given["rng_state"].view(torch.int64) + index})
        for gradient, tokens, part in zip(gradients, (queries, keys, keys), parts):
            _heads_first(gradient, tokens).copy_(part)
    return gradients
