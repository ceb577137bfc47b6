#pragma once

#include <cstdint>

namespace bankshot::engine {

// Of fp16 or bf16 values: the rows of A, or the columns of B.
struct HalfLines {
  const std::uint16_t* data = nullptr;
  std::int64_t count = 0;
  std::int64_t line_step = 0, k_step = 0;  // in elements
};

// A * B as a tensor-core kernel sums it, 16 of K at a time in fp32. `sums` is column-major and dense.
void multiply_on_tensor_cores(bool is_bf16, const HalfLines& a, const HalfLines& b, std::int64_t k, float* sums);

}  // namespace bankshot::engine
