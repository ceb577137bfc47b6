"""Prints the shapes that the cost model is fitted to, for bankshot-tune. docs/performance.md names those kept out."""

import random
from collections.abc import Iterator

F16, BF16, F32 = range(3)
AUTO, MMA, SPLIT = range(3)
NONE, BIAS, GELU, RESIDUAL, SWIGLU = range(5)
LAYOUTS = {"nn": "0 0", "nt": "0 1", "tn": "1 0", "tt": "1 1"}

# Llama 3 8B, Qwen 2 7B and GPT-2, as n x k.
LAYERS = [(6144, 4096), (4096, 4096), (28672, 4096), (4096, 14336), (4608, 3584), (37888, 3584), (3584, 18944)]
LAYERS += [(2304, 768), (768, 3072)]
TOKENS = (1, 32, 64, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048)
FUSED = [(4096, 4096, 4096), (8192, 3072, 768), (8192, 768, 3072), (16384, 4096, 1024), (512, 4096, 1024)]
BATCHED = [(96, 1024, 1024, 64, "nt"), (96, 1024, 64, 1024, "nn"), (32, 2048, 2048, 128, "nt")]
BATCHED += [(64, 128, 1536, 2048, "nt"), (4096, 64, 64, 64, "nn"), (16384, 16, 16, 16, "nn")]


def shape(
    m: int, n: int, k: int, layout: str = "nt", *, dtype: int = BF16, path: int = AUTO, batch: int = 1, tail: int = NONE
) -> str:
    return f"{dtype} {path} {m} {n} {k} {batch} {LAYOUTS[layout]} {tail}"


def of_models() -> Iterator[str]:
    yield from (shape(m, n, k, tail=tail) for tail in (NONE, BIAS, GELU, RESIDUAL) for m, n, k in FUSED)
    yield from (shape(m, n, k, tail=SWIGLU) for m, n, k in [(8192, 4096, 768), (16, 28672, 4096), (256, 28672, 4096)])
    yield from (shape(m, n, k, layout, batch=batch) for batch, m, n, k, layout in BATCHED)
    yield from (shape(side, side, side) for side in (128, 256, 512, 768, 1024, 1536, 2048, 3000))
    yield from (shape(side, side, side, "nn", dtype=F32) for side in (256, 512, 1024, 2048, 4096))
    yield from (shape(m, n, k) for m in TOKENS for n, k in LAYERS)
    for n, k in LAYERS[:2] + LAYERS[7:]:
        yield from (shape(8192, n, k), shape(4096, k, n, "nn"), shape(n, k, 4096, "tn"))
    yield from (shape(256, 256, 65536), shape(4097, 4097, 4097), shape(4096, 50257, 768))
    yield from (shape(4096, 4096, 4096, path=MMA), shape(4096, 4096, 4096, dtype=F32, path=SPLIT))


def drawn(generator: random.Random) -> Iterator[str]:
    def size(low: int, high: int, multiple: int) -> int:
        return max(round(2 ** generator.uniform(low, high) / multiple), 1) * multiple

    def layout() -> str:
        return generator.choice(list(LAYOUTS))

    for _ in range(110):
        yield shape(generator.choice([*TOKENS, 8, 96, 320, 640]), size(9, 15, 128), size(9, 14, 128))
    for _ in range(200):  # a single wave of narrow tiles, where the plans differ most
        yield shape(generator.choice(TOKENS[3:]), size(9, 12, 128), size(10, 13, 128))
    for tail in (BIAS, GELU, RESIDUAL) * 10:
        yield shape(size(4, 13, 16), size(9, 13, 128), size(9, 12, 128), tail=tail)
    for multiple in (64, 8) * 25:
        yield shape(size(6, 13, multiple), size(6, 13, multiple), size(6, 13, multiple), layout())
    for dtype, path in [(F32, AUTO), (F32, AUTO), (F32, SPLIT), (F16, MMA)] * 10:
        yield shape(size(5, 12, 8), size(6, 12, 8), size(6, 12, 8), layout(), dtype=dtype, path=path)


def gradients(generator: random.Random) -> Iterator[str]:
    for _ in range(45):
        n, k = (round(2 ** generator.uniform(9.5, 13) / 64) * 64 for _ in range(2))
        yield from (shape(4096, k, n, "nn"), shape(n, k, 4096, "tn"))


def down_projections(generator: random.Random) -> Iterator[str]:
    """Few tiles and a long K, which many kinds of plan can share out."""
    for _ in range(220):
        n, k = (round(2 ** generator.uniform(low, low + 2.6) / 128) * 128 for low in (9.8, 11.7))
        yield shape(generator.choice([*TOKENS[3:10], 384, 512]), n, k)


if __name__ == "__main__":
    drawn_twice = [*drawn(random.Random(1)), *drawn(random.Random(2))]
    print("\n".join([*of_models(), *drawn_twice, *gradients(random.Random(3)), *down_projections(random.Random(4))]))
