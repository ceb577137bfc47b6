"""Kernels to trace and show, in Triton, CuPy or Numba as the argument says."""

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


SIDE = 16


@cuda.jit
def sliced(rows, flipped):
    memory = cuda.shared.array(0, float32)
    spare = memory[: SIDE // 2]
    square = memory[SIDE // 2 :]
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    spare[0] = 0
    square[y * SIDE + x] = rows[y, x]
    cuda.syncthreads()
    flipped[y, x] = square[x * SIDE + y]


def run_cupy():
    import cupy

    ratio = cupy.ElementwiseKernel("float32 above, T below, float32 scale", "T out", "out = above / below * scale")
    rows = cupy.asarray(np.arange(256, dtype=np.float32).reshape(8, 32))
    ratio(rows, rows[0], 2)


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

    @triton.jit
    def interleaved(left, right, out, pitch):
        lines, terms = tl.arange(0, 64), tl.arange(0, 32)
        sums = tl.zeros((64, 64), tl.float32)
        for first in range(0, pitch // 2, 32):
            a = tl.load(left + lines[:, None] * pitch + (first + terms))
            sums += tl.dot(a, tl.load(right + (first + terms)[:, None] + lines * pitch))
        tl.store(out + lines[:, None] * 64 + lines, sums)

    @triton.jit
    def gather(source, indices, picked):
        lines = tl.arange(0, 1024)
        tl.store(picked + lines, tl.gather(tl.load(source + lines), tl.load(indices + lines), 0))

    if sys.argv[1] == "gather":
        source = torch.zeros(1024, device="cuda")
        gather[(1,)](source, torch.arange(1024, device="cuda") * 32 % 1024, torch.empty_like(source))
        return
    if sys.argv[1] == "halves":
        left, right = torch.randn(64, 128, device="cuda", dtype=torch.float16).chunk(2, 1)
        interleaved[(1,)](left, right.T, torch.empty(64, 64, device="cuda"), 128)
        return
    left, right = (torch.randn(rows, 128, device="cuda", dtype=torch.float16) for rows in (128, 64))
    matmul[(2,)](left, right.T, 128, torch.empty(128, 64, device="cuda"), BLOCK=64)


if sys.argv[1] in ("triton", "gather", "halves"):
    run_triton()
elif sys.argv[1] == "cupy":
    run_cupy()
elif sys.argv[1] == "slices":
    sliced[1, (SIDE, SIDE), 0, 2048](np.ones((SIDE, SIDE), np.float32), np.zeros((SIDE, SIDE), np.float32))
else:
    shifted[1, (32, 8)](
        np.float32(2), np.arange(512, dtype=np.float32).reshape(2, 8, 32), np.zeros((32, 8), np.float32)
    )
