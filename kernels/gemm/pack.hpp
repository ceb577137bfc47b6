// Copies of A and B in a form that the main loops can load at full speed.
#pragma once

#include "common/device.hpp"
#include "gemm/problem.hpp"

namespace bankshot::kernels {

// Path split writes each fp32 value as three bf16 pieces whose sum is exact. Every 64 of K become 3 x 64: high, middle
// and low for A, and the reverse for B.
constexpr int split_pieces = 3;
constexpr int split_block = 64;

// One operand's copy, which has 16-bit elements and the layout of its source.
struct Packing {
  Operand source;
  int runs = 0, run_length = 0;  // of the source
  int padded_runs = 0;           // zeros fill up the last block of K
  int vectors_per_run = 0;
  int matrices = 0;  // none if the operand is used as it is
  bool low_piece_first = false;
  Operand copy;
  size_t bytes = 0;
};

// Leaves copy.data to the caller.
Packing plan_packing(const Operand& source, int rows, int k, int batch, bool split);

void launch_pack(const Packing& a, const Packing& b, bool split, const Device& device, cudaStream_t stream);

}  // namespace bankshot::kernels
