"""TileLang: a pipelined product, and a copy that reads down a column."""

import tilelang
import tilelang.language as T
import torch


@tilelang.jit(out_idx=[-1])
def matmul(n):
    @T.prim_func
    def product(a: T.Tensor((n, n), "float16"), b: T.Tensor((n, n), "float16"), c: T.Tensor((n, n), "float16")):
        with T.Kernel(n // 64, n // 64, threads=128) as (column, row):
            a_tile, b_tile = T.alloc_shared((64, 32), "float16"), T.alloc_shared((32, 64), "float16")
            sums = T.alloc_fragment((64, 64), "float")
            T.clear(sums)
            for k in T.Pipelined(n // 32, num_stages=2):
                T.copy(a[row * 64, k * 32], a_tile)
                T.copy(b[k * 32, column * 64], b_tile)
                T.gemm(a_tile, b_tile, sums)
            T.copy(sums, c[row * 64, column * 64])

    return product


@tilelang.jit(out_idx=[-1])
def transposer():
    @T.prim_func
    def transpose(x: T.Tensor((32, 32), "float"), out: T.Tensor((32, 32), "float")):
        with T.Kernel(1, threads=1024):
            tile = T.alloc_shared((32, 32), "float")
            T.copy(x, tile)
            for i, j in T.Parallel(32, 32):
                out[i, j] = tile[j, i]  # finds: bank-conflict

    return transpose


tilelang.set_log_level("ERROR")
a, kernel = torch.randn(128, 128, device="cuda").half(), matmul(128)
torch.testing.assert_close(kernel(a, a), a @ a, atol=0.05, rtol=0.01)
assert 0.001 < kernel.get_profiler().do_bench() < 0.02
x = torch.randn(32, 32, device="cuda")
assert torch.equal(transposer()(x), x.T)
print("ok")
