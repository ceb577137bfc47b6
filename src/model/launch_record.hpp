#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/dim3.hpp"
#include "model/finding.hpp"

namespace bankshot {

// From best to worst; a total is as accurate as the worst of its parts.
enum class Accuracy : std::uint8_t { exact, estimate, not_counted };

struct SharedCounts {
  std::uint64_t wavefronts = 0;
  std::uint64_t conflicts = 0;
};

struct GlobalCounts {
  std::uint64_t load_requests = 0;
  std::uint64_t load_sectors = 0;
  std::uint64_t store_requests = 0;
  std::uint64_t store_sectors = 0;
};

struct OccupancyRecord {
  int registers = 0;
  double percent = 0;
  std::string limiter{};
};

struct LineRecord {
  std::string file{};
  int line = 0;
  std::uint64_t shared_wavefronts = 0;
  std::uint64_t shared_conflicts = 0;
  std::uint64_t global_sectors = 0;  // atomics included
  Accuracy accuracy = Accuracy::exact;
};

// Everything that is reported of one launch.
struct LaunchRecord {
  std::string kernel{};
  std::string symbol{};
  SourceLocation source{};
  Dim3 grid{};
  Dim3 block{};
  bool analysed = true;          // false when --kernel or --launches passed it over: it ran, but has no counts
  bool completed = true;         // false when a fault or the time limit ended it
  std::uint64_t blocks_run = 0;  // under --sample, the counts are scaled up from this many
  double seconds = 0;
  std::uint64_t warp_instructions = 0;
  double lanes_per_instruction = 0;
  SharedCounts shared{};
  GlobalCounts global{};
  OccupancyRecord occupancy{};
  std::vector<LineRecord> lines{};
  std::vector<Finding> findings{};
};

}  // namespace bankshot
