// The GEMMs of the benchmark.
#pragma once

#include <string>
#include <vector>

#include "gemm_shape.hpp"

namespace bankshot::bench {

struct ShapeGroup {
  std::string name;
  std::vector<GemmShape> shapes;
  double budget_seconds;  // of GPU time for each side of a shape
};

std::vector<ShapeGroup> gemm_groups();

}  // namespace bankshot::bench
