#pragma once

#include <cstdint>
#include <list>
#include <unordered_map>

namespace bankshot::analysis {

// A fully associative cache of 128-byte lines that evicts the least recently used. A line holds any of its four
// sectors.
class SectoredCache {
 public:
  struct Line {
    std::uint64_t tag = 0;
    std::uint8_t present = 0;  // a bit for each sector
    std::uint8_t dirty = 0;
  };

  explicit SectoredCache(std::uint64_t lines) : capacity_(lines) {}

  // The line with that tag, empty if it was not there. A streaming access leaves it first in the queue for eviction.
  Line& touch(std::uint64_t tag, bool streaming) {
    auto found = places_.find(tag);
    if (found == places_.end()) {
      if (lines_.size() >= capacity_ && !lines_.empty()) {
        places_.erase(lines_.back().tag);
        lines_.pop_back();
      }
      found = places_.emplace(tag, lines_.insert(lines_.end(), {.tag = tag})).first;
    }
    lines_.splice(streaming ? lines_.end() : lines_.begin(), lines_, found->second);
    return *found->second;
  }

 private:
  std::uint64_t capacity_;
  std::list<Line> lines_;  // the most recently used first
  std::unordered_map<std::uint64_t, std::list<Line>::iterator> places_;
};

}  // namespace bankshot::analysis
