#include "isa/register_allocation.hpp"

#include <algorithm>
#include <functional>
#include <queue>
#include <utility>

#include "machine/aligned_buffer.hpp"
#include "machine/instruction.hpp"

namespace bankshot::isa {
namespace {

CodeRange lifetime(const VirtualRegister& reg, std::span<const CodeRange> loops) {
  const auto widened = [&](std::size_t instruction) {
    const auto loop = std::ranges::lower_bound(loops, instruction, {}, &CodeRange::last);
    return loop != loops.end() && loop->first <= instruction ? *loop : CodeRange{instruction, instruction};
  };
  return reg.fleeting ? reg.mentions : CodeRange{widened(reg.mentions.first).first, widened(reg.mentions.last).last};
}

}  // namespace

RegisterFile allocate_registers(std::span<const VirtualRegister> registers, std::span<const CodeRange> loops) {
  std::vector<std::pair<CodeRange, std::size_t>> by_start;
  by_start.reserve(registers.size());
  for (std::size_t index = 0; index < registers.size(); ++index)
    by_start.emplace_back(lifetime(registers[index], loops), index);
  std::ranges::stable_sort(by_start, {}, [](const auto& entry) { return entry.first.first; });

  RegisterFile file{.offsets = std::vector<std::uint32_t>(registers.size()), .bytes = sizeof(LaneMask)};
  // Lanes of a warp can be at different places, so a row is only ever shared by registers whose lanes line up.
  for (const std::uint8_t lane_bytes : {machine::Operand::predicate_bytes, std::uint8_t{4}, std::uint8_t{8}}) {
    const std::uint32_t row_bytes =
        lane_bytes == machine::Operand::predicate_bytes ? sizeof(LaneMask) : lane_bytes * warp_size;
    using Lease = std::pair<std::size_t, std::uint32_t>;  // until when, and of which offset
    std::priority_queue<Lease, std::vector<Lease>, std::greater<>> leases;
    std::vector<std::uint32_t> free;
    for (const auto& [range, index] : by_start) {
      if (registers[index].lane_bytes != lane_bytes) continue;
      for (; !leases.empty() && leases.top().first < range.first; leases.pop()) free.push_back(leases.top().second);
      if (free.empty()) free.push_back(std::exchange(file.bytes, file.bytes + row_bytes));
      file.offsets[index] = free.back();
      leases.emplace(range.last, free.back());
      free.pop_back();
    }
    file.bytes = machine::round_up(file.bytes, 64);
  }
  return file;
}

}  // namespace bankshot::isa
