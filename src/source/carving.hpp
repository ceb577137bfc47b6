#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "source/values.hpp"

namespace bankshot::source {

// A stretch of dynamic shared memory that a kernel has a name for. Several may cover the same bytes.
struct Carving {
  std::string name{};      // "values", "tiles[1]", "storage.stage[0].a"
  std::string variable{};  // the word that code uses for it
  std::int64_t offset = 0;
  std::int64_t bytes = 0;
  std::string type{};
  std::int64_t element_bytes = 0;
  std::vector<std::int64_t> rows{};  // the declared extents after the outermost
  std::int64_t index_factor = 0;     // the most that its indices multiply anything by, stages apart
  bool only_if_named = false;        // it is the whole array, which stands in for a `variable` that cannot be placed
};

// From the pointers and references that `values.home()` makes of an `extern __shared__` array of `bytes` bytes at
// `address`, as far as their offsets can be worked out. Those that are likelier to be meant come first, and the array
// itself last.
std::vector<Carving> carvings_of(Values& values, std::int64_t address, std::int64_t bytes);

}  // namespace bankshot::source
