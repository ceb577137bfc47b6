#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "source/values.hpp"

namespace bankshot::source {

// The places that launch a kernel, or one instantiation of it.
struct Launches {
  std::string obstacle{};                         // why there may be others, or they cannot be edited
  std::optional<std::array<Range, 3>> block{};    // the extents that any of them can have, if all are known
  std::vector<Place> shared_bytes{};              // the sizes of dynamic memory, and of the limits set for it
  std::vector<const Node*> template_arguments{};  // the `<...>` of each place; null where there is none
  std::vector<Place> all_shared_bytes{};          // those of the other instantiations too
  std::vector<const Node*> all_blocks{};          // likewise
  bool are_all_known = false;                     // even if there is an obstacle
  bool keeps_warps_in_rows = true;                // in all of those, the lanes of a warp differ only in threadIdx.x
};

// Of the instantiation that `values` is about, whose home is the kernel. Binds the parameters of templates that only
// hand them on.
Launches launches_of(Values& values);

}  // namespace bankshot::source
