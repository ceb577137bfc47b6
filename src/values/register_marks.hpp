#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "machine/warp.hpp"
#include "values/mark.hpp"

namespace bankshot::values {

// A lane of a register of any width; 0 or 1 of a predicate.
std::uint64_t read_lane(const machine::Warp& warp, const machine::Operand& operand, int lane);
void write_lane(const machine::Warp& warp, const machine::Operand& operand, int lane, std::uint64_t bits);

// Within the cluster, as a Mark has it.
inline std::uint16_t thread_number(const machine::Warp& warp, int lane) {
  return static_cast<std::uint16_t>(warp.index_in_cluster() * warp_size + lane);
}

// The marked registers of a cluster's warps. It keeps Warp::marked up to date.
class RegisterMarks {
 public:
  explicit RegisterMarks(int warps) : rows_of_warp_(warps) {}

  // Null unless one of `lanes` is marked.
  const MarkedLanes* find(const machine::Warp& warp, const machine::Operand& operand, LaneMask lanes) const {
    const void* row = key_of(warp, operand);
    if (filter_[bucket_of(row)] == 0) return nullptr;
    const auto found = rows_.find(row);
    return found != rows_.end() && (found->second.lanes & lanes) != 0 ? &found->second : nullptr;
  }

  void add(machine::Warp& warp, const machine::Operand& operand, const MarkedLanes& more);
  void add(machine::Warp& warp, const machine::Operand& operand, int lane, std::uint64_t bits, const Mark& mark) {
    row_of(warp, operand).add(lane, bits, mark);
  }
  void clear(machine::Warp& warp, const machine::Operand& operand, LaneMask lanes) {
    if (find(warp, operand, lanes) != nullptr) clear_row(warp, key_of(warp, operand), lanes);
  }
  void clear_frame(machine::Warp& warp, LaneMask lanes);
  void clear();

 private:
  // Where the register is. A constant is never marked.
  static const void* key_of(const machine::Warp& warp, const machine::Operand& operand) {
    return operand.bank == machine::Operand::Bank::frame ? warp.frame().registers.data() + operand.offset : nullptr;
  }

  // Most operands of a marked warp have no mark, and counting rows by a hash tells so without a search.
  static constexpr int filter_bits = 10;
  static std::size_t bucket_of(const void* row) {
    return reinterpret_cast<std::uintptr_t>(row) * 0x9e3779b97f4a7c15 >> (64 - filter_bits);
  }

  MarkedLanes& row_of(machine::Warp& warp, const machine::Operand& operand);
  void clear_row(machine::Warp& warp, const void* row, LaneMask lanes);

  std::unordered_map<const void*, MarkedLanes> rows_;
  std::array<std::uint16_t, 1 << filter_bits> filter_{};
  std::vector<int> rows_of_warp_;
};

}  // namespace bankshot::values
