"""Kernels to trace and show, in Triton or in Numba as the argument says."""

import sys

import numpy as np
from numba import cuda, float32


@cuda.jit
def shifted(scale, rows, flipped):
    tile = cuda.shared.array((8, 32), float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    tile[y, x] = rows[1, y, x] * scale  # fills the tile
    cuda.syncthreads()
    flipped[x, y] = tile[y, 31 - x]


def run_triton():
    import torch
    import triton
    import triton.language as tl

    @triton.jit
    def matmul(left, right, n, out, BLOCK: tl.constexpr):
        lines = tl.arange(0, BLOCK)
        rows = tl.program_id(0) * BLOCK + lines
        sums = tl.zeros((BLOCK, BLOCK), tl.float32)
        for first in range(0, n, BLOCK):
            a = tl.load(left + rows[:, None] * n + first + lines)
            b = tl.load(right + (first + lines)[:, None] + lines * n)
            sums += tl.dot(a, b)  # multiplies
        tl.store(out + rows[:, None] * BLOCK + lines, sums)

    left, right = (torch.randn(rows, 128, device="cuda", dtype=torch.float16) for rows in (128, 64))
    matmul[(2,)](left, right.T, 128, torch.empty(128, 64, device="cuda"), BLOCK=64)


if sys.argv[1] == "triton":
    run_triton()
else:
    shifted[1, (32, 8)](
        np.float32(2), np.arange(512, dtype=np.float32).reshape(2, 8, 32), np.zeros((32, 8), np.float32)
    )
