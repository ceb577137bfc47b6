"""The fused attention operators of CUDA, from their definition and in float32."""

from typing import Any

import torch

from . import stand_in

# Where each of them returns the state of its generator, and its backward pass takes it.
_SEED_NAMES = ("philox_seed", "rng_state")
_CAUSAL, _CAUSAL_FROM_LOWER_RIGHT = 1, 2


def _for_each_query_head(tensor: torch.Tensor, query: torch.Tensor) -> torch.Tensor:
    return tensor.float().repeat_interleave(query.shape[1] // tensor.shape[1], dim=1)


def _scale(given: dict[str, Any]) -> float:
    return float(given["query"].shape[-1] ** -0.5 if given["scale"] is None else given["scale"])


def _scores(operator: Any, given: dict[str, Any]) -> torch.Tensor:
    query = given["query"]
    scores = query.float() @ _for_each_query_head(given["key"], query).mT * _scale(given)
    if given.get("attn_bias") is not None:
        scores += given["attn_bias"]
    if given["is_causal"]:
        rows, columns = scores.shape[-2:]
        diagonal = columns - rows if "flash" in operator.name() else 0  # which ends in the lower right corner
        scores.masked_fill_(torch.ones(rows, columns, dtype=torch.bool).triu(diagonal + 1), -torch.inf)
    return scores


def _weights(scores: torch.Tensor) -> torch.Tensor:
    return scores.softmax(-1).masked_fill_(scores.isneginf().all(-1, keepdim=True), 0)


def _dropout_factors(shape: torch.Size, probability: float, seed: int) -> torch.Tensor | float:
    if probability == 0:
        return 1.0
    return (torch.rand(shape, generator=torch.Generator().manual_seed(seed)) >= probability) / (1 - probability)


def attend(operator: Any, given: dict[str, Any], seed: int) -> tuple[torch.Tensor, torch.Tensor]:
    """The result, and the logarithm of each row's sum."""
    scores = _scores(operator, given)
    weights = _weights(scores) * _dropout_factors(scores.shape, given["dropout_p"], seed)
    return weights @ _for_each_query_head(given["value"], given["query"]), scores.logsumexp(-1)


def forward(operator: Any, given: dict[str, Any]) -> tuple[Any, ...]:
    # The operator's meta kernel knows the shapes and strides of its many results.
    shapes = operator(**{name: x.to("meta") if isinstance(x, torch.Tensor) else x for name, x in given.items()})
    results = [torch.zeros_like(x, device="cpu") if isinstance(x, torch.Tensor) else x for x in shapes]
    seed = int(torch.randint(1 << 31, ()))
    for description, result in zip(operator._schema.returns, results):
        if description.name in _SEED_NAMES:
            result.view(torch.int64).fill_(seed)

    values, logsumexp = attend(operator, given, seed)
    results[0].copy_(values)
    if results[1].numel():
        results[1].flatten(2)[..., : logsumexp.shape[-1]] = logsumexp
    return tuple(results)


def backward(operator: Any, given: dict[str, Any]) -> tuple[Any, ...]:
    query, key, value = given["query"], given["key"], given["value"]
    out_gradient = next(iter(given.values())).float()
    seed = int(given["philox_seed"].view(torch.int64).flatten()[0]) if given["dropout_p"] else 0
    weights = _weights(_scores(operator, given))
    factors = _dropout_factors(weights.shape, given["dropout_p"], seed)
    weight_gradient = out_gradient @ _for_each_query_head(value, query).mT * factors
    score_gradient = weights * (weight_gradient - (weights * weight_gradient).sum(-1, keepdim=True))

    def gradient_of(tensor: torch.Tensor, by_query_head: torch.Tensor) -> torch.Tensor:
        return torch.empty_like(tensor).copy_(by_query_head.unflatten(1, (tensor.shape[1], -1)).sum(2))

    gradients = (
        gradient_of(query, score_gradient @ _for_each_query_head(key, query) * _scale(given)),
        gradient_of(key, score_gradient.mT @ query.float() * _scale(given)),
        gradient_of(value, (weights * factors).mT @ out_gradient),
    )
    if len(operator._schema.returns) == len(gradients):
        return gradients
    return *gradients, score_gradient.to(query.dtype) if given["grad_input_mask"][3] else None


def _with_heads_first(operator: Any, given: dict[str, Any]) -> dict[str, Any]:
    """The operators below `_scaled_dot_product_efficient_attention` take the sequence first, and more kinds of mask."""
    if any(given.get(name) is not None for name in ("cu_seqlens_q", "seqlen_k", "window_size")):
        stand_in.refuse(f"`{operator.name()}` is supported only for sequences of one length, with no window")
    query, key, value = (given[name].transpose(1, 2) for name in ("query", "key", "value"))
    bias, rows, columns = given["bias"], query.shape[2], key.shape[2]
    if given["custom_mask_type"] == _CAUSAL_FROM_LOWER_RIGHT:
        mask = torch.full((rows, columns), -torch.inf).triu(columns - rows + 1).expand(*query.shape[:3], columns)
        bias = mask if bias is None else bias + mask
    shared = {name: given[name] for name in ("dropout_p", "scale")}
    is_causal = given["custom_mask_type"] == _CAUSAL
    return {"query": query, "key": key, "value": value, "attn_bias": bias, "is_causal": is_causal, **shared}


def efficient_forward(operator: Any, given: dict[str, Any]) -> tuple[Any, ...]:
    arguments = _with_heads_first(operator, given) | {"compute_log_sumexp": given["compute_log_sumexp"]}
    out, *rest = forward(torch.ops.aten._scaled_dot_product_efficient_attention.default, arguments)
    return out.transpose(1, 2), *rest, given["query"].shape[1], given["key"].shape[1]


def efficient_backward(operator: Any, given: dict[str, Any]) -> tuple[Any, ...]:
    arguments = {"gradient": given["grad_out_"].transpose(1, 2), **_with_heads_first(operator, given)}
    arguments |= {"philox_seed": given["philox_seed"], "grad_input_mask": [given["bias_requires_grad"]] * 4}
    *gradients, of_bias = backward(operator, arguments)
    return *(gradient.transpose(1, 2) for gradient in gradients), of_bias
