#pragma once

#include <string>
#include <vector>

#include "fix/patch.hpp"
#include "fix/search.hpp"
#include "model/launch_record.hpp"

namespace bankshot::fix {

struct Attempt {
  std::string instruction{};   // "declare `tile[32][33]`"
  double saved_conflicts = 0;  // expected
  Texts texts{};
};

// What can be tried for a tile that has conflicts.
struct Plan {
  std::string advice{};
  std::vector<Attempt> attempts{};  // the most promising first
  std::string obstacle{};           // why there are none, although the advice is for another layout
};

// `tile` is one of those in `use`.
Plan plan_for(const Tile& tile, const SharedUse& use, const LaunchRecord& launch, const Code& code,
              const binary::Declarations& declarations, const DeviceProfile& device);

}  // namespace bankshot::fix
