#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace bankshot::driver {

// What is certain to have ended by some point. Finished work is laid on timelines, each a chain of work in a guaranteed
// order; a clock has the tick of the last piece of each that it comes after.
class Clock {
 public:
  std::uint64_t operator[](std::size_t timeline) const { return timeline < ticks_.size() ? ticks_[timeline] : 0; }

  void raise(std::size_t timeline, std::uint64_t tick) {
    if (timeline >= ticks_.size()) ticks_.resize(timeline + 1);
    ticks_[timeline] = std::max(ticks_[timeline], tick);
  }

  void join(const Clock& other) {
    for (std::size_t timeline = 0; timeline < other.ticks_.size(); ++timeline) raise(timeline, other.ticks_[timeline]);
  }

 private:
  std::vector<std::uint64_t> ticks_;
};

}  // namespace bankshot::driver
