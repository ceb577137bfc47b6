#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <utility>

#include "model/events.hpp"

namespace bankshot::driver {

// A value for some of the bytes of memory, kept as ranges that do not overlap.
template <typename Value>
class RangeMap {
 public:
  void assign(Region region, Value value) {
    if (region.bytes == 0) return;
    const std::uint64_t end = region.begin + region.bytes;
    // Programs use the same ranges over and over.
    const auto same = ranges_.find(region.begin);
    if (same == ranges_.end() || same->second.end != end) erase(region);
    ranges_[region.begin] = {end, std::move(value)};
  }

  void erase(Region region) {
    const auto first = split_at(region.begin);
    ranges_.erase(first, split_at(region.begin + region.bytes));
  }

  // Calls `visit(part, value)` for each part of `region` that has a value, by address.
  void visit(Region region, const auto& visit) const {
    const std::uint64_t end = region.begin + region.bytes;
    auto range = ranges_.upper_bound(region.begin);
    if (range != ranges_.begin() && std::prev(range)->second.end > region.begin) --range;
    for (; range != ranges_.end() && range->first < end; ++range) {
      const std::uint64_t begin = std::max(range->first, region.begin);
      visit(Region{begin, std::min(range->second.end, end) - begin}, range->second.value);
    }
  }

  void visit_all(const auto& visitor) const { visit({0, ~std::uint64_t{0}}, visitor); }

  bool empty() const { return ranges_.empty(); }
  std::size_t size() const { return ranges_.size(); }
  void clear() { ranges_.clear(); }

 private:
  struct Range {
    std::uint64_t end = 0;
    Value value{};
  };

  // Returns the first range that starts at `address` or later.
  auto split_at(std::uint64_t address) {
    const auto following = ranges_.lower_bound(address);
    if (following == ranges_.begin() || std::prev(following)->second.end <= address) return following;
    Range& cut = std::prev(following)->second;
    return ranges_.emplace_hint(following, address, Range{std::exchange(cut.end, address), cut.value});
  }

  std::map<std::uint64_t, Range> ranges_;
};

}  // namespace bankshot::driver
