#pragma once

#include <cstdint>

namespace bankshot::kernels {

// What createpolicy.fractional.L2::evict_normal and ::evict_first return for a fraction of 1.
enum class L2Policy : std::uint64_t { normal = 0x1000000000000000, evict_first = 0x12F0000000000000 };

}  // namespace bankshot::kernels
