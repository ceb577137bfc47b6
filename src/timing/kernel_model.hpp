#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "lowering/sass_map.hpp"
#include "model/kernel_info.hpp"
#include "model/stack.hpp"
#include "model/time_record.hpp"
#include "timing/steps.hpp"

namespace bankshot::timing {

// The stack of the statement on a line of the kernel's PTX.
using StackAt = std::function<Stack(int ptx_line)>;

// The outcome of modelling one launch.
struct Prediction {
  LaunchConfig config{};
  double work = 0;  // of the whole grid, as in BlockWork
  TimeRecord time{};
};

// What lasts from one launch of a kernel to the next.
//
// A tiny launch takes longer to model than to run. So a kernel's first launches are all modelled, and later ones as
// often as a small share of the work pays for; those between take the prediction of the most similar.
class KernelModel {
 public:
  // Made on first use.
  Code& code(const lowering::KernelCode& machine_code, const TimeProfile& profile);
  const std::vector<SourceLocation>& user_lines_at(int ptx_line, const StackAt& stack_at);

  bool should_model(const LaunchConfig& config) const;
  std::shared_ptr<Prediction> remember(Prediction prediction, double cost);
  // Null if there is none with that configuration.
  std::shared_ptr<Prediction> recall(const LaunchConfig& config, double work);

 private:
  std::optional<Code> code_;
  std::map<int, std::vector<SourceLocation>> user_lines_;
  std::vector<std::shared_ptr<Prediction>> predictions_;  // oldest first
  double debt_ = 0;                                       // in instructions
};

}  // namespace bankshot::timing
