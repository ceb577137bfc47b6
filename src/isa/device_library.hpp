#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "machine/warp.hpp"

// The functions that the driver supplies to kernels: printf, assert, malloc and free.
namespace bankshot::isa {

struct LibraryCall {
  machine::Warp& warp;
  const Site& site;
  int lane;
  bool last;  // of the lanes that make this call together
  std::array<std::uint64_t, 5> arguments{};
};

using LibraryFunction = std::uint64_t (*)(const LibraryCall& call);

// Null if there is none of that name.
LibraryFunction find_library_function(std::string_view symbol);

}  // namespace bankshot::isa
