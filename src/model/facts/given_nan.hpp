#pragma once

#include <cstdint>
#include <optional>

#include "model/facts/values.hpp"

namespace bankshot::facts {

// Arithmetic takes a NaN that no kernel made, and passes it on to a store.
struct GivenNan {
  Thread thread{};
  int element_bytes = 4;
  Buffer buffer{};
  std::optional<std::uint64_t> offset{};  // of the first NaN there; none if the kernel has written over its input
  Use use{};
};

}  // namespace bankshot::facts
