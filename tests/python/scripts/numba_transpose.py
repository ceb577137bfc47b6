import numpy as np
from numba import cuda, float32


@cuda.jit
def transpose(x, out):
    tile = cuda.shared.array((32, 32), float32)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    left, top = cuda.blockIdx.x * 32, cuda.blockIdx.y * 32
    tile[ty, tx] = x[top + ty, left + tx]
    cuda.syncthreads()
    out[left + ty, top + tx] = tile[tx, ty]  # finds: bank-conflict


x = np.arange(64 * 64, dtype=np.float32).reshape(64, 64)
out = cuda.device_array_like(x)
transpose[(2, 2), (32, 32)](cuda.to_device(x), out)
assert np.array_equal(out.copy_to_host(), x.T)
print("ok")
