#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/launch_record.hpp"

namespace bankshot::fix {

// What one run of a program showed: a little of every launch, and the access patterns of every kernel.
struct Evidence {
  struct Launch {
    std::size_t kernel = 0;  // its index in `kernels`
    SharedCounts shared{};
    double occupancy = 0;
    std::uint32_t spilled_bytes = 0;
    std::uint64_t results = 0;
    bool completed = true;
  };

  // The first launch of an instantiation, with the patterns of its first few different launches.
  struct Kernel {
    std::size_t first_launch = 0;
    LaunchRecord record{};
    std::set<std::uint64_t> digests{};
  };

  std::vector<Launch> launches{};
  std::vector<Kernel> kernels{};
  std::map<std::pair<FindingKind, std::size_t>, Finding> bugs{};  // by kind and launch; `unsupported` too
  int exit_code = 0;

  void add(LaunchRecord launch);
  void add(const Finding& finding);

  SharedCounts total() const;
  bool has_same_results(const Evidence& other) const;

 private:
  std::map<std::string, std::size_t> kernel_index_;
};

struct Verdict {
  enum class Kind : std::uint8_t { better, better_at_lower_occupancy, other_results, rejected };

  Kind kind = Kind::better;
  std::string reason{};  // unless it is simply better
};

// Whether a patched program may take the place of the one before it.
Verdict judge(const Evidence& before, const Evidence& after);

}  // namespace bankshot::fix
