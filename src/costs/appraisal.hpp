#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "model/finding.hpp"
#include "model/kernel_info.hpp"

namespace bankshot::costs {

// The shares of a launch's time that a cure would save.
struct Gain {
  double here = 0;
  double at_scale = 0;  // if the grid were large enough to fill the device
};

// What the performance findings of one launch are worth.
struct Appraisal {
  struct Item {
    Finding finding{};
    Gain gain{};
    bool counted = false;  // a counting analysis makes it anew for each launch
  };

  LaunchConfig config{};
  std::uint64_t work = 0;  // in warp instructions
  double microseconds = 0;
  std::vector<Item> items{};
};

// Those of a kernel's earlier launches. Each takes several runs of the model, so a similar launch takes one over.
using Appraisals = std::deque<Appraisal>;

}  // namespace bankshot::costs
