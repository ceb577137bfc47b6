"""The fused cells of LSTM and GRU. Each keeps its gates in a workspace for its backward pass."""

from typing import Any

import torch


def _gates(given: dict[str, Any], side: str) -> torch.Tensor:
    gates, bias = given[f"{side}_gates"], given[f"{side}_bias"]
    return gates if bias is None else gates + bias


def lstm(_: Any, given: dict[str, Any]) -> tuple[Any, ...]:
    admit, forget, new, show = (_gates(given, "input") + _gates(given, "hidden")).chunk(4, 1)
    admit, forget, new, show = admit.sigmoid(), forget.sigmoid(), new.tanh(), show.sigmoid()
    cell = forget * given["cx"] + admit * new
    return show * cell.tanh(), cell, torch.cat([admit, forget, new, show], 1)


def lstm_backward(_: Any, given: dict[str, Any]) -> tuple[Any, ...]:
    admit, forget, new, show = given["workspace"].chunk(4, 1)
    of_hidden, of_cell = (0 if given[name] is None else given[name] for name in ("grad_hy", "grad_cy"))
    shown = given["cy"].tanh()
    of_cell = of_cell + of_hidden * show * (1 - shown**2)
    of_admit, of_forget = of_cell * new * admit * (1 - admit), of_cell * given["cx"] * forget * (1 - forget)
    of_new, of_show = of_cell * admit * (1 - new**2), of_hidden * shown * show * (1 - show)
    of_gates = torch.cat([of_admit, of_forget, of_new, of_show], 1)
    return of_gates, of_cell * forget, of_gates.sum(0) if given["has_bias"] else None


def gru(_: Any, given: dict[str, Any]) -> tuple[Any, ...]:
    inputs, hiddens = _gates(given, "input").chunk(3, 1), _gates(given, "hidden").chunk(3, 1)
    reset, keep = (inputs[0] + hiddens[0]).sigmoid(), (inputs[1] + hiddens[1]).sigmoid()
    new = (inputs[2] + reset * hiddens[2]).tanh()
    return new + keep * (given["hx"] - new), torch.cat([reset, keep, new, given["hx"], hiddens[2]], 1)


def gru_backward(_: Any, given: dict[str, Any]) -> tuple[Any, ...]:
    reset, keep, new, old, recalled = given["workspace"].chunk(5, 1)
    of_new = given["grad_hy"] * (1 - keep) * (1 - new**2)
    of_reset, of_keep = of_new * recalled * reset * (1 - reset), given["grad_hy"] * (old - new) * keep * (1 - keep)
    of_gates = [torch.cat([of_reset, of_keep, last], 1) for last in (of_new, of_new * reset)]
    return *of_gates, given["grad_hy"] * keep, *(gates.sum(0) if given["has_bias"] else None for gates in of_gates)
