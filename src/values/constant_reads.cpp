#include "values/constant_reads.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "machine/flows.hpp"

namespace bankshot::values {

void ConstantReads::note(const Site& site, LaneMask lanes, const PerLane<std::uint64_t>& addresses) {
  Span& span = spans_[&site];
  for (const int lane : each_lane(lanes))
    span = {std::min(span.begin, addresses[lane]), std::max(span.end, addresses[lane] + site.width)};
}

void ConstantReads::add_to(Footprint& footprint, const machine::GlobalMemory& memory) const {
  for (const auto& [site, span] : spans_)
    if (memory.region_at(span.begin).holds(span.begin, span.end - span.begin))
      footprint.push_back({{span.begin, span.end - span.begin}, site});
}

// Such a load has no site, and its address is its immediate. So is an offset into the frame or the parameters.
void add_named_constants(Footprint& footprint, const machine::Grid& grid, std::uint64_t parameter_bytes) {
  static const Site by_name{.kind = AccessKind::load, .space = Space::constant};
  const machine::Flows& flows = *grid.program.flows;
  std::set<std::pair<std::uint64_t, std::uint64_t>> reads;
  for (const machine::Function& function : grid.program.functions)
    for (const machine::Instruction& instruction : function.code) {
      const auto address = static_cast<std::uint64_t>(instruction.immediate);
      if (instruction.site != nullptr || address < function.stack_bytes || address - flows.parameters < parameter_bytes)
        continue;
      if (const machine::Flow& flow = flows.of(instruction); flow.role == machine::Flow::Role::loads)
        reads.emplace(address, flow.element_bytes * flow.data_count);
    }
  Region run{};
  for (const auto& [address, bytes] : reads) {
    if (address > run.begin + run.bytes) footprint.push_back({run = {address, 0}, &by_name});
    footprint.back().region.bytes = run.bytes = std::max(run.bytes, address + bytes - run.begin);
  }
}

}  // namespace bankshot::values
