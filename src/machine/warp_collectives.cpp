// Instructions such as shfl.sync and bar.warp.sync, which wait for a set of lanes. Those lanes may come at different
// times, and even to different instructions of the same kind.
#include <algorithm>
#include <cstring>

#include "machine/warp.hpp"

namespace bankshot::machine {
namespace {

const Instruction& awaited_instruction(const Path& path) { return *(path.next - 1); }

bool are_alike(const Instruction& one, const Instruction& other) {
  return one.action == other.action && one.immediate == other.immediate && one.operand_count == other.operand_count;
}

void copy_lanes(std::byte* to, const std::byte* from, std::uint8_t lane_bytes, LaneMask lanes) {
  if (lane_bytes == Operand::predicate_bytes) {
    auto& target = *reinterpret_cast<LaneMask*>(to);
    target ^= (target ^ *reinterpret_cast<const LaneMask*>(from)) & lanes;
    return;
  }
  for (const int lane : each_lane(lanes)) std::memcpy(to + lane * lane_bytes, from + lane * lane_bytes, lane_bytes);
}

}  // namespace

void Warp::gather(const Instruction& instruction, LaneMask lanes, LaneMask members) {
  if ((members & live_ & ~lanes) != 0) return wait(lanes, Path::State::at_collective, members);
  act_together(instruction, lanes);
}

void Warp::act_together(const Instruction& instruction, LaneMask lanes) {
  // The lanes of an access such as ldmatrix touch memory for each other. Shuffles, votes and mma order nothing.
  const AccessKind kind = instruction.site->kind;
  const auto synchronise = [&] {
    if (kind != AccessKind::none)
      audience_->tell_sync<&SyncObserver::on_warp_sync>(actor(instruction.site, lanes == live_ ? all_lanes : lanes));
  };
  synchronise();
  instruction.action(*this, instruction, lanes);
  synchronise();
}

void Warp::run_gathered_collectives() {
  for (const Path& seed : parked_) {
    if (seed.state != Path::State::at_collective) continue;
    LaneMask present = 0;
    LaneMask needed = seed.lanes;
    for (LaneMask before = 0; before != needed;) {
      before = needed;
      for (const Path& path : parked_)
        if (path.state == Path::State::at_collective && (path.lanes & needed) != 0 &&
            are_alike(awaited_instruction(path), awaited_instruction(seed))) {
          present |= path.lanes;
          needed |= path.lanes | (path.awaited & live_);
        }
    }
    if (present != needed) continue;

    std::vector<Path> group;
    for (Path& path : parked_)
      if ((path.lanes & present) != 0) {
        group.push_back(path);
        path.state = Path::State::ready;
        path.awaited = 0;
      }
    run_collective(group, present);
  }
}

// Each path has its operands in its own registers, so the action runs on a copy that joins them.
void Warp::run_collective(std::span<const Path> group, LaneMask lanes) {
  constexpr std::size_t row_bytes = sizeof(Row<std::uint64_t>);
  Instruction joined = awaited_instruction(group.front());
  std::vector<Operand> operands(joined.operands, joined.operands + joined.operand_count);
  for (std::size_t index = 0; index < operands.size(); ++index) {
    operands[index].bank = Operand::Bank::frame;
    operands[index].offset = index * row_bytes;
  }
  joined.operands = operands.data();
  AlignedBuffer rows(operands.size() * row_bytes);

  const auto for_each_operand = [&](auto visit) {
    for (const Path& path : group) {
      enter(*path.frame);
      std::byte* joined_row = rows.data();
      for (const Operand& operand : awaited_instruction(path).all_operands()) {
        visit(operand, joined_row, path.lanes);
        joined_row += row_bytes;
      }
    }
  };
  for_each_operand([this](const Operand& operand, std::byte* joined_row, LaneMask own) {
    copy_lanes(joined_row, bytes(operand), operand.lane_bytes, own);
  });
  running_.frame = group.front().frame;
  banks_[0] = rows.data();
  act_together(joined, lanes);
  for_each_operand([this](const Operand& operand, std::byte* joined_row, LaneMask own) {
    if (operand.written) copy_lanes(bytes(operand), joined_row, operand.lane_bytes, own);
  });
}

}  // namespace bankshot::machine
