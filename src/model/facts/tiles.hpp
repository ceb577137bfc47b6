#pragma once

#include <cstdint>

#include "model/facts/common.hpp"
#include "model/stack.hpp"
#include "model/tile_mapping.hpp"

namespace bankshot::facts {

// A tile is written through one mapping and read through another. Correct kernels do that too, as to add up a whole
// tile, so the report keeps this only if the program fails.
struct MixedMappings {
  struct Mapping {
    ByteSwizzle swizzle{};
    std::uint32_t pitch = 0;   // in bytes; 0 if it is unknown
    bool by_hardware = false;  // TMA or wgmma
  };

  Buffer buffer{};
  std::uint64_t offset = 0;  // where the reading starts
  Stack writer{};
  Mapping written{};
  Mapping read{};
};

}  // namespace bankshot::facts
