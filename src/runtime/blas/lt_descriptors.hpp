#pragma once

#include <algorithm>
#include <cstring>
#include <map>
#include <string>

#include "runtime/blas/handles.hpp"

namespace bankshot::runtime::blas {

// Each of cuBLASLt's objects is a set of attributes, numbered as in its header.
class Descriptor {
 public:
  template <typename Value>
  Value get(int attribute, Value otherwise = {}) const {
    if (const auto found = attributes.find(attribute); found != attributes.end())
      std::memcpy(static_cast<void*>(&otherwise), found->second.data(),
                  std::min(sizeof otherwise, found->second.size()));
    return otherwise;
  }

  template <typename Value>
  Descriptor& set(int attribute, Value value) {
    attributes[attribute].assign(reinterpret_cast<const char*>(&value), sizeof value);
    return *this;
  }

  std::map<int, std::string> attributes;
};

namespace layout {
constexpr int type = 0, order = 1, rows = 2, columns = 3, leading = 4, batches = 5, batch_step = 6, batch_mode = 8;
}

namespace matmul {
constexpr int compute_type = 0, scale_type = 1, pointer_mode = 2, transpose_a = 3, transpose_b = 4, epilogue = 7,
              bias = 8, bias_batch_step = 10, aux = 11, aux_leading = 12, aux_batch_step = 13, aux_type = 22,
              bias_type = 26;
}

Handles<Handle, Descriptor, CUDA_ERROR_INVALID_VALUE>& descriptors();

}  // namespace bankshot::runtime::blas
