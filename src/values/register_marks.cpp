#include "values/register_marks.hpp"

#include <algorithm>

namespace bankshot::values {

using machine::Operand;
using machine::Warp;

std::uint64_t read_lane(const Warp& warp, const Operand& operand, int lane) {
  if (operand.lane_bytes == Operand::predicate_bytes) return warp.predicate(operand) >> lane & 1;
  return operand.lane_bytes == 8 ? warp.row<std::uint64_t>(operand)[lane] : warp.row<std::uint32_t>(operand)[lane];
}

void write_lane(const Warp& warp, const Operand& operand, int lane, std::uint64_t bits) {
  if (operand.lane_bytes == Operand::predicate_bytes)
    warp.write_predicate(operand, lane_bit(lane), (bits & 1) != 0 ? all_lanes : 0);
  else if (operand.lane_bytes == 8)
    warp.row<std::uint64_t>(operand)[lane] = bits;
  else
    warp.row<std::uint32_t>(operand)[lane] = static_cast<std::uint32_t>(bits);
}

MarkedLanes& RegisterMarks::row_of(Warp& warp, const Operand& operand) {
  const auto [entry, is_new] = rows_.try_emplace(key_of(warp, operand));
  if (is_new) {
    ++filter_[bucket_of(entry->first)];
    ++rows_of_warp_[warp.index_in_cluster()];
    warp.marked = true;
  }
  return entry->second;
}

void RegisterMarks::add(Warp& warp, const Operand& operand, const MarkedLanes& more) {
  if (more.lanes == 0) return;
  MarkedLanes& row = row_of(warp, operand);
  for (const int lane : each_lane(more.lanes)) row.add(lane, more.bits[lane], more.marks[lane]);
}

void RegisterMarks::clear_row(Warp& warp, const void* row, LaneMask lanes) {
  const auto entry = rows_.find(row);
  entry->second.lanes &= ~lanes;
  if (entry->second.lanes != 0) return;
  rows_.erase(entry);
  --filter_[bucket_of(row)];
  warp.marked = --rows_of_warp_[warp.index_in_cluster()] > 0;
}

void RegisterMarks::clear_frame(Warp& warp, LaneMask lanes) {
  const machine::Frame& frame = warp.frame();
  const Region registers{reinterpret_cast<std::uint64_t>(frame.registers.data()), frame.function->register_bytes};
  for (auto entry = rows_.begin(); entry != rows_.end();)
    if (const void* row = (entry++)->first; registers.holds(reinterpret_cast<std::uint64_t>(row), 1))
      clear_row(warp, row, lanes);
}

void RegisterMarks::clear() {
  if (rows_.empty()) return;
  rows_.clear();
  filter_.fill(0);
  std::ranges::fill(rows_of_warp_, 0);
}

}  // namespace bankshot::values
