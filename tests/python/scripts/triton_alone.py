"""Triton without PyTorch: its arguments need only a pointer and a type."""

import numpy as np
import triton
import triton.language as tl
from numba import cuda


class Tensor:
    dtype = "float32"

    def __init__(self, values):
        self.array = cuda.to_device(np.asarray(values, np.float32))

    def data_ptr(self):
        return self.array.__cuda_array_interface__["data"][0]


@triton.jit
def column_sums(x, sums, columns, ROWS: tl.constexpr):
    column = tl.load(x + tl.arange(0, ROWS) * columns + tl.program_id(0))  # finds: uncoalesced
    tl.store(sums + tl.program_id(0), tl.sum(column))


@triton.jit
def double(x, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(x + i)  # finds: out-of-bounds
    tl.store(x + i, 2 * values)


x = np.arange(128 * 200).reshape(128, 200) % 7
sums = Tensor(np.zeros(200))  # the allocation
column_sums[(200,)](Tensor(x), sums, 200, ROWS=128)
assert np.array_equal(sums.array.copy_to_host(), x.sum(0))
print("ok")
double[(2,)](sums, BLOCK=128)
