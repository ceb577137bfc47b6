"""Times Bankshot's Python calls beside PyTorch's, in microseconds per call, the cost of the call included.

usage: python bench/pytorch_calls.py     on a GPU, with PyTorch and Bankshot installed
"""

import statistics
import time
from collections.abc import Callable
from functools import partial

import bankshot
import torch

ROUNDS = 15
CALLS = 100


def microseconds(call: Callable[[], object]) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(CALLS):
        call()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / CALLS * 1e6


def main() -> None:
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, float16")
    print(f"{'call':10}{'n':>6}{'Bankshot':>10}{'PyTorch':>10}")
    for n in (64, 1024, 4096):
        a, b = (torch.randn(n, n, dtype=torch.float16, device="cuda") for _ in range(2))
        pairs: dict[str, tuple[Callable[[], object], Callable[[], object]]] = {
            "matmul": (partial(bankshot.matmul, a, b), partial(torch.matmul, a, b)),
            "add": (partial(bankshot.add, a, b), partial(torch.add, a, b)),
            "transpose": (partial(bankshot.transpose, a), a.T.contiguous),
        }
        for name, calls in pairs.items():
            # The two sides alternate, because the card slows as it warms.
            ours, theirs = zip(*([microseconds(call) for call in calls] for _ in range(ROUNDS)))
            print(f"{name:10}{n:6}{statistics.median(ours):10.1f}{statistics.median(theirs):10.1f}")


if __name__ == "__main__":
    main()
