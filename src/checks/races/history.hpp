#pragma once

#include <algorithm>
#include <bit>

#include "checks/races/launch_state.hpp"

// What a cell of a shadow keeps. A weak write replaces the last one, which it was checked against. Reads and strong
// writes do not conflict among themselves, so each is kept until a later one is ordered after it, unless those that are
// there already would expose any access that races with it.
namespace bankshot::checks {

// Weighs the accesses that a cell holds, which are not ordered before a new one.
class Witnesses {
 public:
  enum class Verdict : std::uint8_t { look_further, replace, enough };

  // `current` says that no barrier of the new access's block lies between it and those of that block in the cell.
  Witnesses(const LaunchState& launch, const Role& role, const Piece& piece, Stamp stamp, bool current)
      : launch_(launch),
        stamp_(stamp),
        shared_by_lanes_(piece.bytes() == role.site->width),
        by_lanes_(!role.tells_lanes_apart),
        by_warps_(current && launch.roles.only_block_barriers && !is_asynchronous(role.agent)) {}

  Verdict weigh(Stamp held) {
    const StampFormat& format = launch_.format;
    if (((held ^ stamp_) & format.thread_bits()) == 0 && held <= (stamp_ | format.site_bits())) return Verdict::replace;
    if (((held ^ stamp_) & format.moment_bits()) == 0) {
      own_lanes_ += shared_by_lanes_ && first_lane_of(held) != last_lane_of(held) ? 2 : 1;
      if (own_lanes_ >= 2 && by_lanes_) return Verdict::enough;
    }
    if (first_ == 0) {
      first_ = held;
      return Verdict::look_further;
    }
    // Whoever comes next is in another cluster than one of two, or in another warp.
    const bool foreign = format.cluster(held) != format.cluster(stamp_);
    if (format.cluster(held) != format.cluster(first_))
      return launch_.roles.publishes ? Verdict::look_further : Verdict::enough;
    if (foreign) return launch_.roles.publishes ? Verdict::look_further : Verdict::replace;
    return by_warps_ && format.warp(held) != format.warp(first_) ? Verdict::enough : Verdict::look_further;
  }

 private:
  const LaunchState& launch_;
  Stamp stamp_;
  bool shared_by_lanes_;
  bool by_lanes_;
  bool by_warps_;
  Stamp first_ = 0;
  int own_lanes_ = 0;
};

// A crowd keeps the latest access of each warp, or of each lane where they are told apart.
[[gnu::noinline]] void join_crowd(LaunchState& launch, Shadow::Crowd& crowd, const Piece& piece, Stamp stamp,
                                  auto is_over) {
  const std::scoped_lock lock(crowd.mutex);
  std::vector<Stamp>& stamps = crowd.by_cell[Shadow::cell_index(piece.address, piece.shift)];
  const Stamp bits = launch.format.warp_bits() | (launch.role_of(stamp).tells_lanes_apart ? lane_field(31, 31) : 0);
  const auto warp_of = [bits](Stamp one) { return one & bits; };
  if (!stamps.empty() && warp_of(stamps.back()) == warp_of(stamp)) {
    stamps.back() = stamp;
    return;
  }
  if (stamps.size() == stamps.capacity()) {
    std::erase_if(stamps, is_over);
    std::ranges::sort(stamps, std::greater{}, [&](Stamp one) { return std::pair(warp_of(one), one); });
    stamps.erase(std::ranges::unique(stamps, {}, warp_of).begin(), stamps.end());
    const std::size_t room = stamps.capacity(), wanted = std::max<std::size_t>(4, 2 * stamps.size());
    const auto growth = static_cast<std::int64_t>(wanted > room ? (wanted - room) * sizeof(Stamp) : 0);
    if (growth != 0 && launch.room_for_crowds.fetch_sub(growth) < growth) {
      launch.lost_history = true;
      stamps.clear();
      return;
    }
    stamps.reserve(wanted);
  }
  stamps.push_back(stamp);
}

// For all but weak writes. `is_over(stamp)` says whether an earlier access is ordered before this one.
void remember(LaunchState& launch, Shadow& shadow, const Role& role, const Piece& piece, Stamp stamp, bool current,
              auto is_over) {
  Shadow::Plane& plane = shadow.plane(role.access, piece);
  Witnesses witnesses(launch, role, piece, stamp, current);
  for (int way = 0; way < Shadow::ways; ++way) {
    Shadow::Cell* cell = shadow.cell(plane, way, piece);
    if (cell == nullptr) return;
    const Stamp held = cell->load(std::memory_order_relaxed);
    const auto verdict = held == 0 || is_over(held) ? Witnesses::Verdict::replace : witnesses.weigh(held);
    if (verdict == Witnesses::Verdict::replace) cell->store(stamp, std::memory_order_relaxed);
    if (verdict != Witnesses::Verdict::look_further) return;
  }
  if (Shadow::Crowd* crowd = shadow.crowd(plane, piece.shift)) join_crowd(launch, *crowd, piece, stamp, is_over);
}

// An access that a shadow holds.
struct Held {
  Stamp stamp = 0;
  Piece piece{};
  Shadow::Cell* cell = nullptr;  // null in a crowd
};

// For the planes among `planes`, and the cells of those that overlap `piece`: calls `visit(held)` for each stamp that
// is not `harmless`, and `visit_crowd(stamps, piece)` for each crowd.
void for_each_held(const Shadow& shadow, std::uint64_t planes, const Piece& piece, auto harmless, auto visit,
                   auto visit_crowd) {
  const Shadow::Page* page = shadow.find_page(piece.address);
  if (page == nullptr) return;
  for (planes &= page->used.load(std::memory_order_acquire); planes != 0; planes &= planes - 1) {
    const int index = std::countr_zero(planes), shift = index % Shadow::sizes;
    const Shadow::Plane& plane = *page->planes[index].load(std::memory_order_relaxed);
    const std::size_t first = Shadow::cell_index(piece.address, shift);
    const std::size_t count = std::size_t{1} << std::max(0, piece.shift - shift);
    const auto piece_at = [&](std::size_t step) { return Piece{((piece.address >> shift) + step) << shift, shift}; };
    int way = 0;
    for (bool occupied = true; occupied && way < Shadow::ways; ++way) {
      Shadow::Cell* cells = plane.cells[way].load(std::memory_order_acquire);
      occupied = false;
      for (std::size_t step = 0; cells != nullptr && step < count; ++step) {
        const Stamp stamp = cells[first + step].load(std::memory_order_relaxed);
        if (stamp == 0) continue;
        occupied = true;
        if (!harmless(stamp, shift)) visit(Held{stamp, piece_at(step), &cells[first + step]});
      }
    }
    if (Shadow::Crowd* crowd = way == Shadow::ways ? plane.crowd.load() : nullptr) [[unlikely]] {
      const std::scoped_lock lock(crowd->mutex);
      for (std::size_t step = 0; step < count; ++step)
        if (!crowd->by_cell[first + step].empty()) visit_crowd(crowd->by_cell[first + step], piece_at(step));
    }
  }
}

}  // namespace bankshot::checks
