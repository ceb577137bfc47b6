#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "analysis/analysis.hpp"
#include "lowering/sass_map.hpp"
#include "model/stack.hpp"
#include "ptx/syntax.hpp"
#include "timing/kernel_model.hpp"
#include "timing/workload.hpp"

namespace bankshot::costs {

using timing::StackAt;

// What the traced blocks executed for one statement of the PTX.
struct Executed {
  const ptx::Statement* statement = nullptr;
  double instructions = 0;  // with those of the routines that it calls
  double double_instructions = 0;
  double local_bytes = 0;
  std::vector<std::pair<const timing::BlockTrace*, const timing::Action*>> actions{};
};

// Where the instructions of a launch go.
class Profile {
 public:
  Profile(const analysis::Launch& analysed, const lowering::KernelCode& machine_code, const timing::Workload& workload,
          const StackAt& stacks);

  const analysis::Launch& launch;
  const lowering::KernelCode& code;
  const StackAt& stack_at;

  // By line of the PTX; only those that ran.
  const std::map<int, Executed>& lines() const { return lines_; }
  double share_of(double instructions) const { return instructions / instructions_; }
  // A count in the traced blocks, as one in the whole grid.
  std::uint64_t in_grid(double count) const;

 private:
  std::map<int, Executed> lines_;
  double instructions_ = 0;
  double scale_ = 1;
};

}  // namespace bankshot::costs
