"""torch.compile copies a Triton kernel of the user's into a file of its own."""

import torch
import triton
import triton.language as tl


@triton.jit
def halve(x, out, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    values = tl.load(x + i)
    tl.store(out + i // 2, values + i)  # finds: race


@torch.compile
def halved(x):
    out = torch.zeros_like(x)
    halve[(1,)](x, out, 32)
    return out


halved(torch.ones(32, device="cuda"))
print("ok")
