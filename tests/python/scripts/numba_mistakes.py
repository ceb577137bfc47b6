"""Numba: a barrier that some threads go around, and a ufunc that makes a NaN."""

import math

import numpy as np
from numba import cuda, float32, vectorize


@cuda.jit
def reverse(x):
    row, i = cuda.shared.array(64, float32), cuda.threadIdx.x
    if i < 40:
        row[i] = x[i]
        cuda.syncthreads()  # finds: sync-misuse
        x[i] = row[39 - i]


@cuda.jit
def reverse_after_return(x):
    row, i = cuda.shared.array(64, float32), cuda.threadIdx.x
    if i >= 40:
        return
    row[i] = x[i]
    cuda.syncthreads()
    x[i] = row[39 - i]


@vectorize(["float32(float32)"], target="cuda")
def root(x):
    return math.sqrt(x)  # finds: numeric


for kernel in (reverse, reverse_after_return):
    kernel[1, 64](np.ones(64, np.float32))
assert root(np.array([4, -1], np.float32))[0] == 2
print("ok")
