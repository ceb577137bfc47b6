#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/lanes.hpp"
#include "model/site.hpp"

namespace bankshot {

// One warp's access to shared memory under one layout, to be drawn as lanes against banks.
struct BankPicture {
  std::string layout{};  // "tile[32][33]"
  AccessKind kind = AccessKind::load;
  std::uint32_t width = 0;               // bytes per lane
  std::vector<LaneMask> phases{};        // the active lanes of each
  std::vector<std::uint32_t> address{};  // of each of the 32 lanes
  std::vector<std::string> elements{};   // likewise, "tile[3][0]"; empty when they are not known
};

}  // namespace bankshot
