"""Numba: each block reads what another wrote, after the whole grid has met."""

import numpy as np
from numba import cuda


@cuda.jit
def reverse(x, out):
    i = cuda.grid(1)
    x[i] = i
    cuda.cg.this_grid().sync()
    out[i] = x[len(x) - 1 - i]


x, out = cuda.device_array(192, np.int32), cuda.device_array(192, np.int32)
x[3] = 1
reverse[3, 64](x, out)
assert out.copy_to_host().tolist() == list(range(191, -1, -1))
print("ok")
