"""Times whole models with Bankshot's linear layers beside stock PyTorch: eager, in a CUDA graph, and compiled.

usage: python bench/pytorch_models.py [gpt2|llama|chain] [eager|graph|compiled ...]     on a Hopper GPU
"""

# mypy: allow-subclassing-any, allow-untyped-decorators
import copy
import statistics
import sys
from collections.abc import Callable, Sequence
from functools import partial

import torch
from bankshot.torch import Linear, replace_linears
from torch import Tensor, nn
from torch.nn import functional

ROUNDS = 11
Step = Callable[[], Tensor]


def attend(qkv: Tensor, heads: int, kv_heads: int) -> Tensor:
    split = qkv.unflatten(-1, (heads + 2 * kv_heads, -1)).transpose(1, 2).split([heads, kv_heads, kv_heads], 1)
    mixed = functional.scaled_dot_product_attention(*split, is_causal=True, enable_gqa=heads != kv_heads)
    return mixed.transpose(1, 2).flatten(2)


class Gpt2Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm, self.qkv, self.out = nn.LayerNorm(768), nn.Linear(768, 2304), nn.Linear(768, 768)
        self.mlp = nn.Sequential(nn.LayerNorm(768), nn.Linear(768, 3072), nn.GELU("tanh"), nn.Linear(3072, 768))

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.out(attend(self.qkv(self.norm(x)), 12, 12))
        return x + self.mlp(x)


class LlamaBlock(nn.Module):
    """Of Llama 3 8B, without the rotary embedding."""

    def __init__(self) -> None:
        super().__init__()
        plain = partial(nn.Linear, bias=False)
        self.attention_norm, self.qkv, self.out = nn.RMSNorm(4096), plain(4096, 6144), plain(4096, 4096)
        self.mlp_norm, self.gate_up, self.down = nn.RMSNorm(4096), plain(4096, 28672), plain(14336, 4096)
        self.fused = False

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.out(attend(self.qkv(self.attention_norm(x)), 32, 8))
        hidden = self.gate_up(self.mlp_norm(x))
        if not self.fused:
            gates, values = hidden.chunk(2, -1)
            hidden = functional.silu(gates) * values
        return x + self.down(hidden)


def compile_parts(model: nn.Sequential) -> nn.Sequential:
    """Block by block, so that equal blocks compile once."""
    return nn.Sequential(*(torch.compile(part, dynamic=False) for part in model))


def in_a_graph(step: Step) -> Step:
    with torch.cuda.stream(torch.cuda.Stream()):
        step(), step()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = step()

    def replay() -> Tensor:
        graph.replay()
        return result

    return replay


def race(name: str, mode: str, steps: dict[str, Step]) -> None:
    """The first step is PyTorch's. The sides alternate, because the card slows as it warms."""
    if mode == "graph":
        steps = {side: in_a_graph(step) for side, step in steps.items()}
    results = {side: step().detach().float().clone() for side, step in steps.items()}
    times: dict[str, list[float]] = {side: [] for side in steps}
    for turn in range(ROUNDS + 2):
        for side in sorted(steps, reverse=turn % 2 == 1):
            start, stop = torch.cuda.Event(True), torch.cuda.Event(True)
            start.record(), steps[side](), stop.record(), stop.synchronize()
            times[side].append(start.elapsed_time(stop) * 1e3)
    stock, *others = steps
    medians = {side: statistics.median(samples[2:]) for side, samples in times.items()}
    cells = [
        f"{side} {medians[stock] / medians[side]:.3f}x"
        f" (differs by {(results[side] - results[stock]).norm() / results[stock].norm():.1e})"
        for side in others
    ]
    print(f"{name:20} {mode:9} PyTorch {medians[stock]:9.1f} us  " + "  ".join(cells), flush=True)


def gpt2(modes: Sequence[str]) -> None:
    """A training step of GPT-2 small on 8 x 1,024 tokens: float32 weights, bfloat16 autocast and AdamW."""
    with torch.device("cuda"):
        head = nn.Sequential(nn.LayerNorm(768), nn.Linear(768, 50257, bias=False))
        stock = nn.Sequential(nn.Embedding(50257, 768), *(Gpt2Block() for _ in range(12)), head)
        tokens = torch.randint(50257, (8, 1025))

    def training_step(model: nn.Sequential, mode: str) -> Step:
        optimiser = torch.optim.AdamW(model.parameters(), 1e-4, fused=True, capturable=True)
        run = compile_parts(model) if mode == "compiled" else model

        def step() -> Tensor:
            optimiser.zero_grad()
            with torch.autocast("cuda", torch.bfloat16, cache_enabled=False):
                loss = functional.cross_entropy(run(tokens[:, :-1]).flatten(0, 1), tokens[:, 1:].flatten())
            loss.backward()
            optimiser.step()
            return model[1].qkv.weight.grad

        return step

    for mode in modes:
        models = {"stock": copy.deepcopy(stock), "swapped": replace_linears(copy.deepcopy(stock))}
        race("GPT-2 training", mode, {side: training_step(model, mode) for side, model in models.items()})


@torch.no_grad()
def llama(modes: Sequence[str]) -> None:
    """Four blocks in bfloat16. "fused" also folds SwiGLU into its product, and calls the weights constant."""
    with torch.device("cuda"):
        stock = nn.Sequential(*(LlamaBlock() for _ in range(4))).bfloat16()
    fused = replace_linears(copy.deepcopy(stock), constant_weights=True)
    for block in fused:
        assert isinstance(block.gate_up, Linear)
        block.fused, block.gate_up.activation = True, "swiglu"
    models = {"stock": stock, "swapped": replace_linears(copy.deepcopy(stock)), "fused": fused}
    for tokens in (16, 256, 4096):
        x = torch.randn(1, tokens, 4096, dtype=torch.bfloat16, device="cuda")
        for mode in modes:
            runs = {side: compile_parts(model) if mode == "compiled" else model for side, model in models.items()}
            race(f"Llama, {tokens} tokens", mode, {side: partial(run, x) for side, run in runs.items()})


@torch.no_grad()
def chain(modes: Sequence[str]) -> None:
    """Sixteen products of 4,096 x 4,096 weights, each of which reads the output of the one before."""
    with torch.device("cuda"):
        stock = nn.Sequential(*(nn.Linear(4096, 4096, bias=False) for _ in range(16))).bfloat16()
    constant = replace_linears(copy.deepcopy(stock), constant_weights=True)
    models = {"stock": stock, "swapped": replace_linears(copy.deepcopy(stock)), "constant": constant}
    for tokens in (16, 256, 4096):
        x = torch.randn(tokens, 4096, dtype=torch.bfloat16, device="cuda")
        for mode in set(modes) - {"compiled"}:
            race(f"Chain, {tokens} tokens", mode, {side: partial(model, x) for side, model in models.items()})


def main() -> None:
    words = sys.argv[1:]
    benchmarks, modes = [gpt2, llama, chain], ["eager", "graph", "compiled"]
    if not set(words) <= {*modes, *(benchmark.__name__ for benchmark in benchmarks)}:
        sys.exit(__doc__)
    torch.manual_seed(1)
    torch._dynamo.config.recompile_limit = 32
    for benchmark in [b for b in benchmarks if b.__name__ in words] or benchmarks:
        benchmark([mode for mode in modes if mode in words] or modes)


if __name__ == "__main__":
    main()
