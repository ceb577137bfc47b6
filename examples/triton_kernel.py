"""Compiles a Triton kernel with no GPU and analyses it: the findings point at the lines of this file.

usage: pip install triton; python examples/triton_kernel.py
"""

import bankshot
import numpy as np
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget


@triton.jit  # type: ignore[untyped-decorator]
def column_sums(matrix: tl.tensor, sums: tl.tensor, columns: tl.tensor, rows: tl.constexpr) -> None:
    column = tl.program_id(0)
    total = tl.sum(tl.load(matrix + tl.arange(0, rows) * columns + column))  # each lane in another row
    tl.store(sums + column, total)


def main() -> None:
    matrix = np.random.default_rng(0).random((256, 512), np.float32)
    rows, columns = matrix.shape

    signature = {"matrix": "*fp32", "sums": "*fp32", "columns": "i32", "rows": "constexpr"}
    source = triton.compiler.ASTSource(column_sums, signature, constexprs={"rows": rows})
    kernel = triton.compile(source, target=GPUTarget("cuda", 90, 32))

    scratch = [None, None]  # Triton appends two pointers of its own, which this kernel does not use
    (_, sums), report = bankshot.analyze(
        kernel.asm["ptx"],
        kernel.name,
        grid=columns,
        block=32 * kernel.metadata.num_warps,
        args=[matrix, np.zeros(columns, np.float32), columns, *scratch],
        shared_bytes=kernel.metadata.shared,
    )
    np.testing.assert_allclose(sums, matrix.sum(axis=0), rtol=1e-5)
    print(report)


if __name__ == "__main__":
    main()
