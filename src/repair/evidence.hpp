#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/data_flow.hpp"
#include "model/launch_record.hpp"
#include "repair/printout.hpp"

namespace bankshot::repair {

// What one run of a program showed: a little of every launch, and the access patterns of every kernel.
struct Evidence {
  struct Launch {
    std::size_t kernel = 0;  // its index in `kernels`
    SharedCounts shared{};
    std::uint64_t sectors = 0;
    std::uint64_t instructions = 0;  // of warps, as the GPU would issue them
    double microseconds = 0;         // predicted; 0 if unknown
    bool is_small = false;           // it leaves multiprocessors idle
    double occupancy = 0;
    std::uint32_t spilled_bytes = 0;
    DataFlow flow{};
    bool completed = true;
    std::map<std::string, double> conflicts{};  // by array
  };

  // The first launch of an instantiation, with the patterns of its first few different launches.
  struct Kernel {
    std::size_t first_launch = 0;
    LaunchRecord record{};
    std::set<std::uint64_t> digests{};
  };

  // The first error of a kind at some lines, which are named without their folders.
  using BugKey = std::pair<FindingKind, std::set<SourceLocation>>;
  struct Bug {
    std::size_t launch = 0;  // past the last, if it has none
    Finding finding{};
  };
  static BugKey key_of(const Finding& finding);

  std::vector<Launch> launches{};
  std::vector<Kernel> kernels{};
  std::map<std::pair<std::size_t, FindingKind>, Finding> bugs{};  // the errors, by launch and kind
  std::map<BugKey, Bug> distinct_bugs{};
  std::map<std::string, Printout> outputs{};  // by a name for messages
  int exit_code = 0;

  void add(LaunchRecord launch);
  void add(const Finding& finding);

  // Its counts, over all launches.
  Launch total() const;
  Launch total_of_kernel(std::size_t launch) const;  // over those of the same instantiation
  const LaunchRecord& record_of(std::size_t launch) const { return kernels[launches[launch].kernel].record; }

 private:
  void add(const Finding& finding, std::size_t launch);

  std::map<std::string, std::size_t> kernel_index_;
};

// Adds up the counts.
void operator+=(Evidence::Launch& sum, const Evidence::Launch& more);

}  // namespace bankshot::repair
