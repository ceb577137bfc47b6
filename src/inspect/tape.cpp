#include "inspect/tape.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace bankshot::inspect {
namespace {

std::uint64_t lane_of(const void* row, int lane_bytes, int lane) {
  if (lane_bytes == machine::Operand::predicate_bytes)
    return has_lane(*static_cast<const LaneMask*>(row), lane) ? 1 : 0;
  std::uint64_t bits = 0;
  std::memcpy(&bits, static_cast<const std::byte*>(row) + lane * lane_bytes, lane_bytes);
  return bits;
}

std::uint64_t bytes_in(const auto&... lists) { return ((lists.size() * sizeof lists.front()) + ...); }

}  // namespace

std::uint64_t Tape::bytes() const {
  constexpr std::uint64_t bytes_per_entry = 64;  // most writes are to a granule of their own
  std::uint64_t bytes = bytes_in(steps, versions, operands, rows, patterns, accesses, copies, fragments);
  for (const std::deque<Decision>& of_warp : decisions) bytes += bytes_in(of_warp);
  return bytes + written_granules * bytes_per_entry;
}

// A compiler sets a constant either after the branch, or before a branch round what would replace it.
const Decision* Tape::decision_behind(StepId made, StepId used, int lane) const {
  const std::deque<Decision>& all = decisions[steps[made].warp];
  const auto is_own = [lane](const Decision& decision) { return has_lane(decision.lanes, lane); };
  const auto split = std::ranges::lower_bound(all, made, {}, &Decision::after);
  const auto end = std::ranges::lower_bound(all, std::max(made, used), {}, &Decision::after);
  const auto later = std::find_if(split, end, is_own);
  const auto earlier = std::find_if(std::make_reverse_iterator(split), all.rend(), is_own);
  if (later == end) return earlier == all.rend() ? nullptr : &*earlier;
  const auto distance = [&](const Decision& any) { return std::abs(any.ptx_line - steps[made].instruction->ptx_line); };
  return earlier != all.rend() && distance(*earlier) <= distance(*later) ? &*earlier : &*later;
}

std::uint64_t Tape::bits_read(const Step& step, int operand, int lane) const {
  const machine::Operand& read = step.instruction->operands[operand];
  if (read.bank == machine::Operand::Bank::constants)
    return lane_of(program.constants.data() + read.offset, read.lane_bytes, lane);
  return bits_of(operand_of(step, operand), read.lane_bytes, lane);
}

// Values of 64 bits take two rows.
std::uint64_t Tape::bits_of(VersionId version, int lane_bytes, int lane) const {
  constexpr int half = warp_size / 2;
  const std::uint32_t row = versions[version].row;
  if (row == 0) return 0;
  return lane_bytes == 8 ? lane_of(&rows[row + lane / half], lane_bytes, lane % half)
                         : lane_of(&rows[row], lane_bytes, lane);
}

VersionId Tape::maker_of(VersionId version, int lane) const {
  while (!has_lane(versions[version].lanes, lane)) version = versions[version].previous;
  return version;
}

VersionId Tape::result_of(StepId step, int operand) const {
  // A step's results follow those of earlier steps, with only versions that no step made between them.
  const auto order_at = [this](VersionId version) {
    while (version != 0 && versions[version].step == 0) --version;
    return std::pair<StepId, int>(versions[version].step, versions[version].operand);
  };
  VersionId low = 0, high = versions.size() - 1;
  while (low < high) {
    const VersionId middle = low + (high - low) / 2;
    if (order_at(middle) < std::pair(step, operand))
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

Region Tape::bytes_of(const Write& write) const {
  if (steps[write.step].holds == Step::Records::copies) return {copies[write.record].to, copies[write.record].bytes};
  return {accesses[write.record].at(write.lane), accesses[write.record].width};
}

void Tape::index_writes() {
  const auto add = [this](const Write& write) {
    const auto [begin, bytes] = bytes_of(write);
    for (Location granule = begin / granule_bytes; granule * granule_bytes < begin + bytes; ++granule)
      writes_[granule].push_back(write);
  };
  for (StepId id = 1; id < steps.size(); ++id) {
    const Step& step = steps[id];
    const bool takes_turns = flow_of(step).role != machine::Flow::Role::stores;
    for (std::uint32_t record = step.first_record; record < step.first_record + step.records; ++record) {
      if (step.holds == Step::Records::copies) add({id, record, copies[record].lane});
      if (step.holds != Step::Records::writes) continue;
      // Of lanes that store to one word at once, the lowest wins.
      for (int turn = 0; turn < warp_size; ++turn)
        if (const int lane = takes_turns ? turn : warp_size - 1 - turn; has_lane(accesses[record].lanes, lane))
          add({id, record, lane});
    }
  }
}

Tape::Writer Tape::writer_of(Location location, int bytes, Moment before) const {
  Location end = std::min(location + bytes, (location / granule_bytes + 1) * granule_bytes);
  const auto found = writes_.find(location / granule_bytes);
  if (found == writes_.end()) return {std::nullopt, static_cast<int>(end - location)};
  const std::vector<Write>& writes = found->second;
  auto next =
      std::ranges::lower_bound(writes, before, {}, [](const Write& any) { return moment_of(any.step, any.lane); });
  while (next != writes.begin()) {
    const Region written = bytes_of(*--next);
    if (written.holds(location, 1))
      return {*next, static_cast<int>(std::min(end, written.begin + written.bytes) - location)};
    if (written.begin > location) end = std::min(end, written.begin);
  }
  return {std::nullopt, static_cast<int>(end - location)};
}

}  // namespace bankshot::inspect
