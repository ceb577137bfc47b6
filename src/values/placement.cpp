#include "values/placement.hpp"

#include <algorithm>
#include <utility>

namespace bankshot::values {
namespace {

using machine::Operand;
using machine::Warp;

bool moves_rows(const machine::Instruction& instruction) {
  const Site* site = instruction.site;
  return site != nullptr && (site->kind == AccessKind::matrix_load || site->kind == AccessKind::matrix_store);
}

}  // namespace

RegisterByte transposed(const RegisterByte& place) {
  const int row = place.lane / 4, column = place.lane % 4 * 2 + place.byte / 2;
  return {place.operand, column * 4 + row / 2, row % 2 * 2 + place.byte % 2};
}

RegisterByte place_of(const Placement& placement, int lane, int byte) {
  const int size = placement.flow.element_bytes;
  const int position = placement.piece.first_byte + byte;
  int index = position / size;
  if (moves_rows(placement.instruction)) {
    index = placement.piece.first_byte / size + lane / 8;
    lane = lane % 8 * 4 + byte / 4;
  }
  const RegisterByte place{&placement.instruction.operands[placement.flow.first_data + index], lane, position % size};
  return placement.piece.transposed ? transposed(place) : place;
}

std::optional<AccessByte> access_byte_of(const Placement& placement, const RegisterByte& in_register) {
  const auto [operand, lane, byte] = placement.piece.transposed ? transposed(in_register) : in_register;
  const int size = placement.flow.element_bytes;
  const int index = static_cast<int>(operand - placement.instruction.operands) - placement.flow.first_data;
  AccessByte found{lane, index * size + byte - placement.piece.first_byte};
  if (moves_rows(placement.instruction))
    found = {(index - placement.piece.first_byte / size) * 8 + lane / 4, lane % 4 * 4 + byte};
  const bool is_inside =
      found.lane >= 0 && found.lane < warp_size && found.byte >= 0 && std::cmp_less(found.byte, placement.width);
  return is_inside ? std::optional(found) : std::nullopt;
}

void mark_loaded(RegisterMarks& registers, Warp& warp, const Placement& placement, const MarkedLanes& bytes) {
  for (const int lane : each_lane(bytes.lanes))
    for (const int byte : each_lane(static_cast<std::uint32_t>(bytes.bits[lane]))) {
      const RegisterByte place = place_of(placement, lane, byte);
      registers.add(warp, *place.operand, place.lane, std::uint64_t{0xff} << 8 * place.byte, bytes.marks[lane]);
    }
}

// Memory has one mark for a byte. Setting a bit field leaves the rest of its byte undefined, and that must not count.
void add_stored(const RegisterMarks& registers, const Warp& warp, const Placement& placement, LaneMask lanes,
                MarkedLanes& bytes) {
  const auto data = placement.instruction.all_operands().subspan(placement.flow.first_data, placement.flow.data_count);
  if (std::ranges::none_of(data, [&](const Operand& operand) { return registers.find(warp, operand, all_lanes); }))
    return;
  for (const int lane : each_lane(lanes))
    for (int byte = 0; byte < static_cast<int>(placement.width); ++byte) {
      const RegisterByte place = place_of(placement, lane, byte);
      const MarkedLanes* marked = registers.find(warp, *place.operand, lane_bit(place.lane));
      if (marked == nullptr) continue;
      const std::uint64_t bits = marked->bits[place.lane] >> 8 * place.byte & 0xff;
      const Mark& mark = marked->marks[place.lane];
      if (bits == 0xff || (bits != 0 && mark.computed)) bytes.add(lane, std::uint64_t{1} << byte, mark);
    }
}

// A tile of 16 by 8 sums is two registers of pairs, or four of single numbers. A lane has two columns of two rows.
void mark_sums(RegisterMarks& registers, Warp& warp, const machine::Instruction& instruction, const machine::Flow& flow,
               const machine::Follower::Factor& factor, std::uint32_t lines, Mark mark) {
  const bool pairs = flow.element_bytes == 2;
  mark.computed = true;
  for (int index = 0; index < flow.data_count * (pairs ? 2 : 1); ++index) {
    const int tile = index / 4, half = index / 2 % 2, column = index % 2;
    if ((factor.is_b ? tile : half) != factor.line) continue;
    const std::uint64_t bits = pairs ? 0xffffU << 16 * column : 0xffff'ffffU;
    for (int lane = 0; lane < warp_size; ++lane)
      if (has_lane(lines, factor.is_b ? lane % 4 * 2 + column : lane / 4))
        registers.add(warp, instruction.operands[pairs ? index / 2 : index], lane, bits, mark);
  }
}

}  // namespace bankshot::values
