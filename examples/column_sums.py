"""An ordinary Triton script, with a slow load. usage: bankshot run python examples/column_sums.py"""

import torch
import triton
import triton.language as tl


@triton.jit  # type: ignore[untyped-decorator]
def column_sums(x: tl.tensor, sums: tl.tensor, columns: tl.tensor, ROWS: tl.constexpr) -> None:
    column = tl.program_id(0)
    values = tl.load(x + tl.arange(0, ROWS) * columns + column)
    tl.store(sums + column, tl.sum(values))


x = torch.rand(1024, 2048, device="cuda")
sums = torch.empty(2048, device="cuda")
column_sums[(2048,)](x, sums, 2048, ROWS=1024)
torch.testing.assert_close(sums, x.sum(0))
print("ok")
