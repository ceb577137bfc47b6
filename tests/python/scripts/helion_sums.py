"""Helion: a kernel with no configuration, and one that reads down columns."""

import helion
import helion.language as hl
import torch


@helion.kernel()
def row_sums(x):
    out = torch.empty(x.size(0), device=x.device)
    for rows in hl.tile(x.size(0)):
        out[rows] = x[rows, :].sum(-1)
    return out


@helion.kernel(config=helion.Config(block_sizes=[128]))
def doubled(x):
    out = torch.empty(x.size(0), device=x.device)
    for part in hl.tile(x.size(0)):
        values = x[part]  # finds: uncoalesced
        out[part] = 2 * values
    return out


x = torch.randn(1024, 64, device="cuda")
torch.testing.assert_close(row_sums(x), x.sum(-1))
assert torch.equal(doubled(x[:, 0]), 2 * x[:, 0])
print("ok")
