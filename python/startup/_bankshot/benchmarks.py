"""Timing loops of the frameworks. A predicted time does not vary, so one call tells as much as their thousands."""

import functools
import inspect
from collections.abc import Callable
from typing import Any


def _milliseconds(function: Callable[[], object], forget_gradients_of: Any = None) -> float:
    import torch

    function()  # which may compile and autotune
    for tensor in forget_gradients_of or ():
        tensor.grad = None
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    torch.cuda.synchronize()
    start.record()
    function()
    end.record()
    torch.cuda.synchronize()
    return float(start.elapsed_time(end))


def adapt_triton(testing: Any) -> None:
    summarise = testing._summarize_statistics

    def shorten(bench: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(bench)
        def bench_once(*args: Any, **kwargs: Any) -> Any:
            call = inspect.signature(bench).bind(*args, **kwargs)
            call.apply_defaults()
            time = _milliseconds(call.arguments["fn"], call.arguments["grad_to_none"])
            return summarise([time], call.arguments["quantiles"], call.arguments["return_mode"])

        return bench_once

    for name in dir(testing):
        if name.startswith("do_bench"):
            setattr(testing, name, shorten(getattr(testing, name)))


def adapt_inductor(benchmarking: Any) -> None:
    benchmarking.benchmarker.benchmark_gpu = lambda function, *_, **__: _milliseconds(function)


def adapt_tilelang(bench: Any) -> None:
    def bench_once(function: Callable[[], object], *, quantiles: list[float] | None, **_: Any) -> Any:
        time = _milliseconds(function)
        return [time] * len(quantiles) if quantiles and len(quantiles) > 1 else time

    bench._do_bench_impl = functools.wraps(bench._do_bench_impl)(bench_once)
