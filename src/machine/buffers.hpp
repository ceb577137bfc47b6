#pragma once

#include <cstdint>
#include <optional>

#include "model/facts/common.hpp"

namespace bankshot::machine {

class Warp;

struct PlacedBuffer {
  facts::Buffer buffer;
  std::uint64_t begin;
};

// The array, stack or allocation that holds an address, or that a stray one was most likely meant for.
std::optional<PlacedBuffer> nearest_buffer(const Warp& warp, Space space, std::uint64_t address);

}  // namespace bankshot::machine
