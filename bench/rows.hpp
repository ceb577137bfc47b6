// The measurements behind the rows of the benchmark.
#pragma once

#include <string>
#include <vector>

#include "gemm_case.hpp"

namespace bankshot::bench {

struct Row {
  std::string op, dtype;
  std::vector<int64_t> shape;
  std::string path = "auto";
  std::string layouts;  // of a GEMM's A and B
  int64_t batch = 1;
  std::string tail = "none";
  std::string group = "fixed";
  double seconds = 0, error = 0;
  std::string peer;
  double peer_seconds = 0, peer_error = 0;
  bool accurate = false;

  double speedup() const { return peer_seconds / seconds; }
};

Row measure_gemm(const GemmShape& shape, double budget_seconds);
Row measure_add(int dtype, int64_t rows, int64_t cols);
Row measure_transpose(int dtype, int64_t rows, int64_t cols);

}  // namespace bankshot::bench
