#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/data_flow.hpp"
#include "model/dim3.hpp"
#include "model/finding.hpp"
#include "model/gap.hpp"
#include "model/lowering.hpp"
#include "model/occupancy.hpp"
#include "model/shared_use.hpp"
#include "model/time_record.hpp"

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
  int resident_blocks = 0;  // on one multiprocessor
  std::string next_step{};  // what would raise it: "at most 40 registers per thread would give 75%"
};

// Work is in warp instructions.
struct BalanceRecord {
  std::uint64_t least_block_work = 0;
  std::uint64_t mean_block_work = 0;
  std::uint64_t most_block_work = 0;
  double waves = 0;  // the grid, over the blocks that the device holds at once
  int idle_multiprocessors = 0;
  std::vector<std::uint64_t> multiprocessor_work{};  // of those that are not idle, with the blocks dealt out in turn
};

// From the cache model, with both caches cold at the start: estimates, every one.
struct CacheRecord {
  double l1_hit_percent = 0;
  std::uint64_t l2_bytes = 0;
  std::uint64_t dram_read_bytes = 0;
  std::uint64_t dram_write_bytes = 0;
  double flops_per_dram_byte = 0;
  double ridge_flops_per_byte = 0;  // where this mix of arithmetic would take as long as its DRAM traffic
  std::string bound{};              // as in TimeRecord
};

struct MemoryRecord {
  std::uint64_t shared_bytes = 0;  // asked for by lanes, TMA and wgmma
  std::uint64_t l1_bytes = 0;      // the sectors of global accesses
  std::uint64_t bulk_bytes = 0;    // of global memory, through TMA and textures
  std::uint64_t local_bytes = 0;   // arrays in local memory; spills are not among them
  Spills spills{};
  std::uint64_t flops = 0;
  std::uint64_t tensor_flops = 0;
  std::optional<CacheRecord> cache_estimate{};  // under --cache-model
};

struct LineRecord {
  std::string file{};
  int line = 0;
  std::uint64_t shared_wavefronts = 0;
  std::uint64_t shared_conflicts = 0;
  std::uint64_t global_sectors = 0;  // atomics included
  Accuracy accuracy = Accuracy::exact;
  std::uint8_t doubts = 0;  // why they are estimates

  static constexpr std::uint8_t sampled = 1;         // scaled up from some of the blocks
  static constexpr std::uint8_t unmapped = 2;        // what ptxas made of an access is not known
  static constexpr std::uint8_t rough_rule = 4;      // the rule for an access is not exact
  static constexpr std::uint8_t guessed_caller = 8;  // the line table fits several calls

  void operator+=(const LineRecord& more) {
    shared_wavefronts += more.shared_wavefronts;
    shared_conflicts += more.shared_conflicts;
    global_sectors += more.global_sectors;
    if (more.accuracy > accuracy) accuracy = more.accuracy;
    doubts |= more.doubts;
  }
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
  BalanceRecord balance{};
  MemoryRecord memory{};
  TimeRecord time{};
  std::vector<LineRecord> lines{};
  std::vector<LineRecord> calls{};  // for each line that calls functions of the user's, what was counted inside them
  std::vector<Finding> findings{};
  std::vector<Gap> gaps{};
  HostStack call{};  // of a kernel that is itself in a library: its counts and findings go to the user's line in this

  // For the search for a layout: of a launch with bank conflicts, or of any under RunOptions::all_patterns.
  std::vector<SharedUse> shared_uses{};
  BlockDemand demand{};
  DataFlow data_flow{};  // under RunOptions::digest_results
  std::string answer{};  // to RunOptions::inquiry: a packed inquiry::Answer
};

}  // namespace bankshot
