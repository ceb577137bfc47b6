#pragma once

#include <cuda.h>

#include "common/arithmetic.hpp"

namespace bankshot::kernels::hopper {

// A batch of matrices of 16-bit elements, aligned to 16 bytes. A stride of 0 means a single entry.
struct TensorShape {
  const void* data;
  int inner, outer, batch;
  int64_t ld, batch_stride;
};

// The box is swizzled over its whole inner extent: 32 or 64 elements. Loads read zeros outside the shape.
CUtensorMap make_tensor_map(const TensorShape& shape, int box_inner, int box_outer);

// The same with each row cut into whole sections of that many elements, so that a box ends where its section does.
CUtensorMap make_sectioned_map(const TensorShape& shape, int section, int box_inner, int box_outer);

}  // namespace bankshot::kernels::hopper
