"""float16 makes Numba link NVRTC's code with its own."""

import numpy as np
from numba import cuda


def main():
    @cuda.jit
    def reverse(x):
        row = cuda.shared.array(64, np.float16)
        row[cuda.threadIdx.x] = x[cuda.threadIdx.x] * x[cuda.threadIdx.x]
        x[cuda.threadIdx.x] = row[63 - cuda.threadIdx.x]

    reverse[1, 64](np.ones(64, np.float16))


main()
