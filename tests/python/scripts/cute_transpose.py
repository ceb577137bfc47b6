import cutlass.cute as cute
import torch
from cutlass.cute.runtime import from_dlpack


@cute.kernel
def transpose(x: cute.Tensor, out: cute.Tensor):
    column, row = cute.arch.thread_idx()[0], cute.arch.block_idx()[0]
    out[row, column] = x[column, row]  # finds: uncoalesced


@cute.jit
def launch(x: cute.Tensor, out: cute.Tensor):
    transpose(x, out).launch(grid=(256, 1, 1), block=(256, 1, 1))


x, out = torch.randn(2, 256, 256, device="cuda")
launch(from_dlpack(x), from_dlpack(out))
assert torch.equal(out, x.T)
print("ok")
