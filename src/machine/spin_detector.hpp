#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace bankshot::machine {

// Tells a loop that only waits from one that works. A loop that reads volatile memory may be either, so it counts as
// waiting only when a whole turn leaves every register as it was, or when it is short and sleeps or tests an mbarrier.
class SpinDetector {
 public:
  void note_poll(bool global) {
    polled_ = polled_recently_ = true;
    global_ |= global;
  }
  void note_waiting() { waiting_ = true; }
  void note_wait_over() { waiting_ = spinning_ = false; }
  void note_work(std::uint32_t instructions, std::uint32_t lanes) {
    turn_instructions_ += instructions;
    turn_lanes_ += instructions * lanes;
  }

  // When two paths become one.
  void merge(const SpinDetector& other) {
    if (other.polled_ && !polled_) *this = other;
  }

  struct Verdict {
    bool spins = false;
    bool spun_before = false;  // so nothing at all has happened since the last turn
    std::uint32_t instructions = 0;
    std::uint32_t lane_instructions = 0;
  };

  // At a back edge.
  Verdict end_turn(std::span<const std::byte> registers) {
    const bool spins = polled_ && is_stuck(registers);
    const Verdict verdict{spins, spins && spinning_, turn_instructions_, turn_lanes_};
    spinning_ = spins;
    polled_ = waiting_ = false;
    turn_instructions_ = turn_lanes_ = 0;
    return verdict;
  }

  // Whether the path has polled since it last yielded, and whether in global memory.
  bool polls() const { return polled_recently_; }
  bool polls_global() const { return global_; }
  void note_yield() { polled_recently_ = global_ = false; }

 private:
  bool is_stuck(std::span<const std::byte> registers);

  std::size_t registers_hash_ = 0;
  std::uint32_t turn_instructions_ = 0;
  std::uint32_t turn_lanes_ = 0;
  std::uint8_t turns_to_skip_ = 0;
  bool polled_ = false;
  bool polled_recently_ = false;
  bool global_ = false;
  bool waiting_ = false;
  bool spinning_ = false;
};

}  // namespace bankshot::machine
