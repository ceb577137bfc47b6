#pragma once

#include <string>

#include "model/facts/values.hpp"

namespace bankshot::facts {

// Arithmetic takes a NaN that no kernel made, and passes it on to a store.
struct GivenNan {
  Thread thread{};
  int element_bytes = 4;
  std::string name{};    // of an element or a parameter: "b[7]"
  bool is_exact = true;  // false if the kernel has written over its input, which is then named as a whole
  Use use{};
};

}  // namespace bankshot::facts
