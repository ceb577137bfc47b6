#include "machine/whereabouts.hpp"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "machine/mbarrier.hpp"
#include "model/facts/faults.hpp"

namespace bankshot::machine {
namespace {

using facts::Crowd;
using Cause = facts::Standstill::Cause;

constexpr std::size_t most_places_shown = 6;

bool is_waiting(const Path& path) { return path.state != Path::State::ready && path.state != Path::State::yielded; }

// Where a path waits, or the next place it will come to. A loop that polls is best named by its poll.
const Site* site_of(const Path& path) {
  if (is_waiting(path)) return (path.next - 1)->site;
  const auto& code = path.frame->function->code;
  const Instruction* end = code.data() + code.size();
  const Instruction* found =
      std::find_if(path.next, end, [](const Instruction& instruction) { return instruction.site != nullptr; });
  return found == end ? nullptr : found->site;
}

// The address is known if the loop begins with the test, since then nothing has yet to compute it.
Crowd::Doing wait_at_mbarrier(const Warp& warp, const Path& path, const Site& site) {
  Crowd::Doing doing{Crowd::Activity::at_mbarrier};
  if (path.next->site != &site || site.opcode.find("_wait") == std::string::npos) return doing;
  const Operand& base = path.next->operands[0];
  const std::byte* bank =
      base.bank == Operand::Bank::frame ? path.frame->registers.data() : warp.grid().program.constants.data();
  std::uint32_t address = 0;
  std::memcpy(&address, bank + base.offset + std::size_t{base.lane_bytes} * first_lane(path.lanes), sizeof address);
  address = (address + path.next->immediate) & shared_offset_mask;
  MBarrier::State state{};
  if (!warp.grid().shared_array_at(address).holds(address, sizeof state)) return doing;
  std::memcpy(&state, warp.shared_memory() + address, sizeof state);
  doing.expected = state.expected;
  doing.arrived = state.expected - std::min<std::uint32_t>(state.pending, state.expected);
  doing.bytes = state.bytes;
  return doing;
}

Crowd::Doing activity_of(const Block& block, const Warp& warp, const Path& path, const Site* site) {
  using enum Crowd::Activity;
  switch (path.state) {
    case Path::State::ready: return {running};
    case Path::State::yielded:
      if (site != nullptr && site->opcode.starts_with("setmaxnreg")) return {at_setmaxnreg};
      if (site != nullptr && site->kind == AccessKind::mbarrier) return wait_at_mbarrier(warp, path, *site);
      return {spinning};
    case Path::State::at_collective: return {at_collective, site->opcode, path.awaited & warp.live() & ~path.lanes};
    case Path::State::at_cluster_barrier: return {at_cluster_barrier};
    default: break;
  }
  if (path.awaited >= Block::barrier_count) return {at_warpgroup};
  const Block::Barrier& barrier = block.barrier(path.awaited);
  if (barrier.threads == BarrierArrival::whole_block) return {.activity = at_block_barrier, .barrier = path.awaited};
  return {.activity = at_counted_barrier,
          .barrier = path.awaited,
          .arrived = static_cast<std::uint32_t>(barrier.arrived * warp_size),
          .expected = static_cast<std::uint32_t>(barrier.threads)};
}

std::vector<Crowd> find_crowds(const Cluster& cluster) {
  std::vector<Crowd> crowds;
  for (const Block& block : cluster.blocks())
    for (const Warp& warp : block.warps())
      for (const Path& path : warp.parked()) {
        const Site* site = site_of(path);
        const int base = warp.index() * warp_size;
        Crowd own{.block = block.index(),
                  .stack = site != nullptr ? site->stack : Stack{{cluster.grid().program.info.source}},
                  .doing = activity_of(block, warp, path, site),
                  .first_thread = base + first_lane(path.lanes)};
        auto crowd = std::ranges::find_if(crowds, [&](const Crowd& other) {
          return other.block == own.block && other.doing == own.doing && other.stack == own.stack;
        });
        if (crowd == crowds.end()) crowd = crowds.insert(crowd, std::move(own));
        for (const int lane : each_lane(path.lanes)) {
          crowd->first_thread = std::min(crowd->first_thread, base + lane);
          crowd->last_thread = std::max(crowd->last_thread, base + lane);
          ++crowd->threads;
        }
      }
  // Whoever else waits, waits for these.
  std::ranges::stable_partition(
      crowds, [](const Crowd& crowd) { return crowd.doing.activity == Crowd::Activity::at_setmaxnreg; });
  crowds.resize(std::min(crowds.size(), most_places_shown));
  return crowds;
}

Finding standstill(const Cluster& cluster, FindingKind kind, Cause cause, double seconds = 0) {
  const facts::Standstill facts{cause, find_crowds(cluster), seconds};
  if (facts.crowds.empty()) return {.kind = kind, .source = cluster.grid().program.info.source, .facts = facts};
  const Stack& stack = facts.crowds.front().stack;
  return {.kind = kind, .source = place_of(stack), .stack = stack, .facts = facts};
}

}  // namespace

Finding describe_deadlock(const Cluster& cluster, std::uint64_t resident_clusters) {
  Finding finding = standstill(cluster, FindingKind::deadlock, Cause::deadlock);
  if (resident_clusters == 0) return finding;
  auto& facts = std::any_cast<facts::Standstill&>(finding.facts);
  facts.blocks = cluster.grid().config.grid.volume();
  facts.resident_blocks = resident_clusters * cluster.shape().blocks;
  return finding;
}

Finding describe_vain_wait(const Cluster& cluster) {
  return standstill(cluster, FindingKind::unsupported, Cause::waits_for_unsampled_block);
}

Finding describe_timeout(const Cluster& cluster, double seconds) {
  return standstill(cluster, FindingKind::deadlock, Cause::timeout, seconds);
}

}  // namespace bankshot::machine
