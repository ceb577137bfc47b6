#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "checks/races/clock.hpp"

namespace bankshot::checks {

// Who touched some bytes, where in the code and when, in one word; 0 for nobody. From the highest bits down:
//
//   cluster | lingers | time | warp | site | first lane | last lane | agreed
//
// If the bytes are as wide as the site's access, both lanes touched all of them, and stand for any others that did. If
// they are wider, the lanes from the first to the last touched them in turn. A copy that completes on an mbarrier has
// that mbarrier's number in place of its lanes. `agreed` says that several threads stored the same value, or of a read,
// that all the lanes between the two read the bytes too.
using Stamp = std::uint64_t;

inline constexpr Stamp agreed_bit = 1;
inline constexpr int lane_field_bits = 11;
inline constexpr int most_mbarriers = 1 << 10;

constexpr Stamp lane_field(int first, int last) { return static_cast<Stamp>(first << 6 | last << 1); }
constexpr Stamp mbarrier_field(int number) { return static_cast<Stamp>(number) << 1; }
constexpr int first_lane_of(Stamp stamp) { return static_cast<int>(stamp >> 6 & 31); }
constexpr int last_lane_of(Stamp stamp) { return static_cast<int>(stamp >> 1 & 31); }
constexpr int mbarrier_of(Stamp stamp) { return static_cast<int>(stamp >> 1 & (most_mbarriers - 1)); }
constexpr Stamp lanes_field(LaneMask lanes) { return lane_field(first_lane(lanes), std::bit_width(lanes) - 1); }

// The widths of the fields follow the launch. Time gets what is left.
class StampFormat {
 public:
  StampFormat(std::uint64_t sites, std::uint64_t warps, std::uint64_t clusters)
      : warp_shift_(lane_field_bits + bits_for(sites)),
        time_shift_(warp_shift_ + bits_for(warps)),
        cluster_shift_(std::clamp(64 - bits_for(clusters), time_shift_ + 1, time_shift_ + 32)) {
    cluster_shift_ = std::min(cluster_shift_, 63);
    latest_time_ = static_cast<Time>(mask(std::max(0, cluster_shift_ - 1 - time_shift_)));
    thread_bits_ = warp_bits() | author(0, 0, true) | lane_field(31, 31);
  }

  Time latest_time() const { return latest_time_; }

  Stamp start_of(std::uint64_t cluster, Time time = 0) const {
    return cluster << cluster_shift_ | Stamp{time} << time_shift_;
  }
  Stamp author(int warp, std::uint32_t site, bool lingers) const {
    return Stamp{lingers} << (cluster_shift_ - 1) | static_cast<Stamp>(warp) << warp_shift_ |
           Stamp{site} << lane_field_bits;
  }

  std::uint64_t cluster(Stamp stamp) const { return stamp >> cluster_shift_; }
  bool lingers(Stamp stamp) const { return (stamp >> (cluster_shift_ - 1) & 1) != 0; }
  Time time(Stamp stamp) const { return static_cast<Time>(stamp >> time_shift_) & latest_time(); }
  int warp(Stamp stamp) const { return static_cast<int>(stamp >> warp_shift_ & mask(time_shift_ - warp_shift_)); }
  std::uint32_t site(Stamp stamp) const { return (stamp & mask(warp_shift_)) >> lane_field_bits; }

  // The bits in which the stamps of one warp agree, and those in which they do between two synchronisations.
  Stamp warp_bits() const { return ~mask(cluster_shift_) | (mask(time_shift_) & ~mask(warp_shift_)); }
  Stamp moment_bits() const { return ~mask(warp_shift_); }
  // Those in which the stamps of the same lanes agree, unless only one of them lingers.
  Stamp thread_bits() const { return thread_bits_; }
  Stamp site_bits() const { return mask(warp_shift_) & ~mask(lane_field_bits); }

 private:
  static int bits_for(std::uint64_t count) {
    return static_cast<int>(std::bit_width(std::max<std::uint64_t>(count, 1) - 1));
  }
  static Stamp mask(int bits) { return (Stamp{1} << bits) - 1; }

  int warp_shift_;
  int time_shift_;
  int cluster_shift_;
  Time latest_time_;
  Stamp thread_bits_;
};

}  // namespace bankshot::checks
