#pragma once

#include <cstdint>

namespace bankshot {

// Digests of what some blocks of a launch did with their data. Neither depends on where in shared memory the data lay.
struct DataFlow {
  std::uint64_t origins = 0;  // which store each load of each thread read, in order
  std::uint64_t values = 0;   // what the threads stored in global memory

  bool operator==(const DataFlow&) const = default;
};

}  // namespace bankshot
