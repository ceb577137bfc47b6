#pragma once

#include <cstdint>
#include <functional>

#include "model/kernel_info.hpp"
#include "model/run_options.hpp"

namespace bankshot {

// Chooses the launches to analyse, by --kernel and --launches.
class LaunchFilter {
 public:
  // Throws Error if the pattern is not a regular expression.
  explicit LaunchFilter(const RunOptions& options);

  bool take(const KernelInfo& kernel);

 private:
  std::function<bool(const std::string&)> matches_;
  std::uint64_t limit_;
  std::uint64_t taken_ = 0;
};

}  // namespace bankshot
