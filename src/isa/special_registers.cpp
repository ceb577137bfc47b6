#include "isa/special_registers.hpp"

#include <algorithm>

#include "isa/clock.hpp"
#include "isa/lanewise.hpp"
#include "machine/cluster.hpp"

namespace bankshot::isa {
namespace {

using std::uint32_t;
using std::uint64_t;

// Cooperative groups keep the scratch space of large tiles here.
constexpr uint32_t reserved_scratch_offset = 64;

const LaunchConfig& config(const Warp& warp) { return warp.grid().config; }

uint64_t total_shared_bytes(const Warp& warp) {
  return machine::round_up(warp.grid().program.info.resources.static_shared_bytes + config(warp).dynamic_shared_bytes,
                           128);
}

// Those that are the same in every lane.
struct Uniform {
  std::string_view name;
  uint64_t (*value)(const Warp& warp, int axis);
  std::uint8_t lane_bytes = 4;
};

constexpr auto uniforms = std::to_array<Uniform>({
    {"%ntid", [](const Warp& warp, int axis) -> uint64_t { return config(warp).block[axis]; }},
    {"%ctaid", [](const Warp& warp, int axis) -> uint64_t { return warp.block().index()[axis]; }},
    {"%nctaid", [](const Warp& warp, int axis) -> uint64_t { return config(warp).grid[axis]; }},
    {"%clusterid",
     [](const Warp& warp, int axis) -> uint64_t { return warp.block().index()[axis] / config(warp).cluster[axis]; }},
    {"%nclusterid", [](const Warp& warp, int axis) -> uint64_t { return warp.grid().clusters()[axis]; }},
    {"%cluster_ctaid",
     [](const Warp& warp, int axis) -> uint64_t { return warp.block().index()[axis] % config(warp).cluster[axis]; }},
    {"%cluster_nctaid", [](const Warp& warp, int axis) -> uint64_t { return config(warp).cluster[axis]; }},
    {"%cluster_ctarank", [](const Warp& warp, int) -> uint64_t { return warp.block().rank(); }},
    {"%cluster_nctarank", [](const Warp& warp, int) { return config(warp).cluster.volume(); }},
    {"%is_explicit_cluster",
     [](const Warp& warp, int) -> uint64_t {
       return config(warp).cluster.volume() > 1 || warp.grid().program.info.required_cluster ? 1 : 0;
     },
     machine::Operand::predicate_bytes},
    {"%warpid", [](const Warp& warp, int) -> uint64_t { return warp.index(); }},
    {"%nwarpid",
     [](const Warp& warp, int) -> uint64_t {
       return warp.grid().device.profile.max_threads_per_multiprocessor / warp_size;
     }},
    {"%smid",
     [](const Warp& warp, int) { return warp.block().work().block % warp.grid().device.profile.multiprocessors; }},
    {"%nsmid", [](const Warp& warp, int) -> uint64_t { return warp.grid().device.profile.multiprocessors; }},
    {"%gridid", [](const Warp& warp, int) { return warp.grid().device.launches; }, 8},
    {"%clock", [](const Warp& warp, int) { return cycles(warp); }},
    {"%clock_hi", [](const Warp& warp, int) { return cycles(warp) >> 32; }},
    {"%clock64", [](const Warp& warp, int) { return cycles(warp); }, 8},
    {"%globaltimer", [](const Warp& warp, int) { return nanoseconds(warp); }, 8},
    {"%globaltimer_lo", [](const Warp& warp, int) { return nanoseconds(warp); }},
    {"%globaltimer_hi", [](const Warp& warp, int) { return nanoseconds(warp) >> 32; }},
    {"%dynamic_smem_size", [](const Warp& warp, int) -> uint64_t { return config(warp).dynamic_shared_bytes; }},
    {"%total_smem_size", [](const Warp& warp, int) { return total_shared_bytes(warp); }},
    {"%aggr_smem_size",
     [](const Warp& warp, int) {
       return total_shared_bytes(warp) + warp.grid().device.profile.reserved_shared_bytes_per_block;
     }},
    {"%reserved_smem_offset_1", [](const Warp&, int) -> uint64_t { return reserved_scratch_offset; }},
    {"%envreg1", [](const Warp& warp, int) { return warp.grid().cooperative_workspace >> 32; }},
    {"%envreg2", [](const Warp& warp, int) { return warp.grid().cooperative_workspace; }},
    {"%current_graph_exec", [](const Warp&, int) -> uint64_t { return 0; }, 8},
});

struct UniformChoice {
  int row;
  int axis;
};

void read_uniform(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto [row, axis] = modes_of<UniformChoice>(instruction);
  const uint64_t value = uniforms[row].value(warp, axis);
  const machine::Operand& target = instruction.operands[0];
  if (target.lane_bytes == 4)
    warp.write<uint32_t>(target, lanes, [value](int) { return static_cast<uint32_t>(value); });
  else if (target.lane_bytes == 8)
    warp.write<uint64_t>(target, lanes, [value](int) { return value; });
  else
    warp.write_predicate(target, lanes, value != 0 ? all_lanes : 0);
}

void read_thread_index(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto& index = warp.grid().thread_index[warp.index()][instruction.immediate];
  warp.write<uint32_t>(instruction.operands[0], lanes, [&](int lane) { return index[lane]; });
}

constexpr auto lane_registers = std::to_array<std::string_view>(
    {"%laneid", "%lanemask_eq", "%lanemask_lt", "%lanemask_le", "%lanemask_gt", "%lanemask_ge"});

void read_lane_register(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  static constexpr auto rows = [] {
    std::array<PerLane<uint32_t>, lane_registers.size()> made{};
    for (int lane = 0; lane < warp_size; ++lane) {
      const std::array values{static_cast<uint32_t>(lane), lane_bit(lane),         lanes_below(lane),
                              lanes_below(lane + 1),       ~lanes_below(lane + 1), ~lanes_below(lane)};
      for (std::size_t row = 0; row < values.size(); ++row) made[row][lane] = values[row];
    }
    return made;
  }();
  const auto& row = rows[instruction.immediate];
  warp.write<uint32_t>(instruction.operands[0], lanes, [&](int lane) { return row[lane]; });
}

}  // namespace

std::optional<SpecialRegister> find_special_register(std::string_view name, KernelInfo& kernel) {
  int axis = 0;
  if (name.ends_with(".x") || name.ends_with(".y") || name.ends_with(".z")) {
    axis = name.back() - 'x';
    name.remove_suffix(2);
  }
  if (name == "%tid") {
    kernel.reads_thread_index[axis] = true;
    return SpecialRegister{machine::vectorised<read_thread_index>(), 4, axis};
  }
  if (const auto* found = std::ranges::find(lane_registers, name); found != lane_registers.end()) {
    kernel.reads_lane_index = true;
    return SpecialRegister{read_lane_register, 4, found - lane_registers.begin()};
  }
  const auto* uniform = std::ranges::find(uniforms, name, &Uniform::name);
  if (uniform == uniforms.end()) return std::nullopt;
  kernel.reads_lane_index |= name == "%warpid";
  kernel.reads_block_index[axis] |= name == "%ctaid" || name == "%clusterid" || name == "%cluster_ctaid";
  if (name == "%cluster_ctarank" || name == "%smid") kernel.reads_block_index.fill(true);
  return SpecialRegister{machine::vectorised<read_uniform>(), uniform->lane_bytes,
                         pack_modes(UniformChoice{static_cast<int>(uniform - uniforms.begin()), axis})};
}

}  // namespace bankshot::isa
