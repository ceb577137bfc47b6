#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/facts/common.hpp"
#include "model/lanes.hpp"
#include "model/stack.hpp"

// What ends a launch.
namespace bankshot::facts {

struct FaultyAccess {
  Thread thread{};
  AccessKind kind = AccessKind::load;
  Space space = Space::global;
  std::uint64_t address = 0;
  std::optional<Buffer> buffer{};  // what it was most likely meant for
  std::int64_t offset = 0;         // from the start of that
};

struct StrayAccess {
  FaultyAccess access{};
  std::uint64_t bytes = 0;
};

struct MisalignedAccess {
  FaultyAccess access{};
  std::string opcode{};
  std::uint64_t alignment = 0;
};

// A value that a GPU faults on.
struct IllegalOperand {
  Thread thread{};
  std::string opcode{};
  std::string deed{};  // "calls a null pointer"
};

// A size or a start that TMA cannot move.
struct OffGranule {
  Thread thread{};
  std::string deed{};  // "copies 24 bytes"
  std::string consequence{};
};

// Threads of one block that do the same thing at the same place.
struct Crowd {
  enum class Activity : std::uint8_t {
    running,
    spinning,
    at_mbarrier,
    at_collective,
    at_warpgroup,
    at_block_barrier,
    at_counted_barrier,
    at_cluster_barrier,
    at_setmaxnreg,
  };

  struct Doing {
    Activity activity = Activity::running;
    std::string opcode{};  // of a collective, with the lanes that it waits for
    LaneMask missing = 0;
    std::uint32_t barrier = 0;
    std::uint32_t arrived = 0;   // threads at a counted barrier, or arrivals at an mbarrier
    std::uint32_t expected = 0;  // 0 if an mbarrier's state is not known
    std::int32_t bytes = 0;      // that an mbarrier awaits; negative if more came than it was told of

    bool operator==(const Doing&) const = default;
  };

  Dim3 block{};
  Stack stack{};
  Doing doing{};
  int first_thread = 0;
  int last_thread = 0;
  int threads = 0;
};

struct Standstill {
  enum class Cause : std::uint8_t { deadlock, waits_for_unsampled_block, timeout };

  Cause cause = Cause::deadlock;
  std::vector<Crowd> crowds{};
  double seconds = 0;  // of a timeout
  // If they wait for other blocks, and some have not started: the launch's blocks, and how many the device holds.
  std::uint64_t blocks = 0;
  std::uint64_t resident_blocks = 0;
};

}  // namespace bankshot::facts
