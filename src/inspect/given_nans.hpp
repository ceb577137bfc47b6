#pragma once

#include <cstddef>
#include <span>

#include "machine/grid.hpp"
#include "model/footprint.hpp"
#include "model/launch_record.hpp"

namespace bankshot::inspect {

// Finds the array that a NaN came in by, and keeps one finding of it in a whole run. Once a launch has made a NaN,
// those that later launches are given have been accounted for.
class GivenNans {
 public:
  void settle(LaunchRecord& record, const machine::Grid& grid, std::span<const std::byte> parameters,
              const Footprint& footprint);

 private:
  bool is_accounted_for_ = false;
};

}  // namespace bankshot::inspect
