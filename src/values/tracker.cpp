#include "values/tracker.hpp"

#include <algorithm>

#include "machine/fault.hpp"
#include "model/facts/misuse.hpp"
#include "values/numbers.hpp"
#include "values/source_hints.hpp"

namespace bankshot::values {
namespace {

using machine::Flow;
using machine::Instruction;
using machine::Operand;
using machine::Warp;
using Effect = facts::Use::Effect;
using Role = Flow::Role;

int warps_of(const machine::Cluster& cluster) { return cluster.shape().blocks * cluster.shape().warps_per_block; }

const PerLane<LaneMask>& masks_of(const Warp& warp, const Instruction& collective) {
  return warp.row<LaneMask>(collective.all_operands().back());
}

// Lanes that came to a collective at different times run a copy of it. Only those that wait in the original have their
// registers where its operands say.
LaneMask lanes_in(const Warp& warp, const Instruction& original) {
  LaneMask lanes = 0;
  for (const machine::Path& path : warp.parked())
    if (path.next == &original + 1 && path.frame == &warp.frame()) lanes |= path.lanes;
  return lanes;
}

}  // namespace

Tracker::Tracker(machine::Cluster& cluster, WrittenMemory* written, std::span<const Intent> intents)
    : cluster_(cluster),
      flows_(*cluster.grid().program.flows),
      written_(written),
      has_finer_bounds_(std::ranges::any_of(flows_.by_site,
                                            [](const auto& site) {
                                              return site.structure.bytes != 0 ||
                                                     site.provenance.kind == machine::Provenance::Kind::argument;
                                            })),
      bounds_(intents, sightings_),
      registers_(warps_of(cluster)),
      shared_(cluster.grid(), written != nullptr),
      stacks_(warps_of(cluster)),
      allocations_(flows_.by_site.size()) {
  // The cluster is not const, though it shows its blocks to everyone else as such.
  for (const machine::Block& block : cluster.blocks())
    for (const Warp& warp : block.warps()) warps_.push_back(const_cast<Warp*>(&warp));
}

Events Tracker::on_start(const std::byte* /*shared_memory*/, std::span<const std::uint64_t> /*blocks*/) {
  registers_.clear();
  shared_.reset();
  dynamic_arrays_.reset();
  for (LocalMarks& stack : stacks_) stack.reset();
  for (Warp* warp : warps_) warp->marked = false;
  bytes_.lanes = 0;
  arrivals_.clear();
  return {Event::shared_access, Event::global_read, Event::global_write, Event::transfer, Event::synchronisation};
}

// The branches and the table of a function such as `sinf` are not the user's, who may yet drop its result.
bool Tracker::passes_through(const Site& site) {
  if (site.space != Space::local && site.opcode != "bra") return false;
  const auto [entry, is_new] = in_mathematics_.try_emplace(&site);
  if (is_new) entry->second = is_in_mathematics(site, sources_);
  return entry->second;
}

// Once reported, a value counts as defined, so that one slip makes one finding.
void Tracker::note_steering(Warp& warp, const Instruction& instruction, const Operand& operand, LaneMask lanes,
                            Effect effect) {
  const MarkedLanes* marked = registers_.find(warp, operand, lanes);
  if (marked == nullptr || instruction.site == nullptr) return;
  for (const int lane : each_lane(marked->lanes & lanes))
    if (marked->marks[lane].is_undefined()) {
      if (passes_through(*instruction.site)) return;
      sightings_.add_use(marked->marks[lane], effect, warp, *instruction.site, lane);
      return registers_.clear(warp, operand, lanes);
    }
}

void Tracker::before(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const Flow& flow = flows_.of(instruction);
  if (instruction.guard != 0) {
    const Operand guard{.offset = instruction.guard, .lane_bytes = Operand::predicate_bytes};
    note_steering(warp, instruction, guard, lanes, Effect::branch);
    lanes &= instruction.guard_negated ? ~warp.predicate(guard) : warp.predicate(guard);
  }
  if (lanes == 0) return;
  if (flow.is_pure()) return trials_.pass_marks(warp, instruction, flow, lanes);
  if (flow.role == Role::returns) return registers_.clear_frame(warp, lanes);
  if (flow.role == Role::multiplies_shared) return before_shared_product(warp, instruction, lanes);

  const Site* site = instruction.site;
  const bool accesses = site != nullptr && site->kind != AccessKind::none;
  const bool by_rows =
      accesses && !flow.in_pieces && (site->kind == AccessKind::matrix_load || site->kind == AccessKind::matrix_store);
  const LaneMask steering = by_rows ? lanes & lanes_below(8 * flow.data_count) : lanes;
  for (int index = 0; index < instruction.operand_count && flow.role != Role::ignores; ++index) {
    const bool is_data = index >= flow.first_data && index < flow.first_data + flow.data_count;
    const bool is_atomic_value =
        (flow.role == Role::updates || flow.role == Role::exchanges) && index + 1 < instruction.operand_count;
    if (instruction.operands[index].read && !is_data && !is_atomic_value)
      note_steering(warp, instruction, instruction.operands[index], steering,
                    accesses ? Effect::address : Effect::branch);
  }
  for (const Operand& operand : instruction.all_operands())
    if (operand.written) registers_.clear(warp, operand, lanes);
}

// The operands of a wgmma are its sums, A or its descriptor, the descriptor of B, and last but one whether to add.
void Tracker::before_shared_product(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const Flow& flow = flows_.of(instruction);
  const auto operands = instruction.all_operands();
  if (!has_lane(warp.predicate(operands[operands.size() - 2]), first_lane(lanes)))
    for (const Operand& sum : operands.first(flow.data_count)) registers_.clear(warp, sum, lanes);

  const auto a = operands.subspan(flow.data_count);
  for (int index = 0; index < 4 && a[0].lane_bytes == 4; ++index) {
    const MarkedLanes* marked = registers_.find(warp, a[index], lanes);
    if (marked == nullptr) continue;
    std::uint32_t rows = 0;
    for (const int lane : each_lane(marked->lanes)) rows |= lane_bit(lane / 4);
    mark_sums(registers_, warp, instruction, flow, {{}, false, false, index % 2}, rows,
              marked->marks[first_lane(marked->lanes)]);
  }
}

void Tracker::on_outside_mask(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  if (trials_.under_way()) return;
  sightings_.add(*instruction.site, FindingKind::sync_misuse, [&] {
    const LaneMask mask = masks_of(warp, instruction)[first_lane(lanes)];
    return facts::OutsideOwnMask{machine::thread_of(warp, first_lane(lanes)), instruction.site->opcode, lanes, mask};
  });
}

void Tracker::on_absent_sources(Warp& warp, const Instruction& instruction, LaneMask lanes,
                                const PerLane<int>& sources) {
  const Site& site = *instruction.site;
  if (trials_.under_way() || sightings_.is_exhausted(site)) return;
  const Instruction& original = *flows_.by_site[site.id].instruction;
  if (&original != &instruction) lanes &= lanes_in(warp, original);

  const int threads = static_cast<int>(warp.grid().config.block.volume()) - warp.index() * warp_size;
  for (const int lane : each_lane(lanes)) {
    const int source = sources[lane];
    const LaneMask mask = masks_of(warp, instruction)[lane];
    if (!has_lane(mask, lane)) continue;  // which is a finding of its own
    const Cause cause = source >= threads        ? Cause::missing_lane
                        : has_lane(mask, source) ? Cause::exited_lane
                                                 : Cause::unmasked_lane;
    registers_.add(warp, original.operands[0], lane, low_bits(32),
                   {&site, cause, false, thread_number(warp, lane), mask, static_cast<std::uint64_t>(source)});
  }
}

// Correct code leaves many registers unset, and the slow path in all its blocks would cost too much.
void Tracker::on_unset(Warp& warp, const Instruction& instruction, LaneMask lanes, const Site& use) {
  constexpr std::uint64_t followed = 8;  // clusters at each end of the grid
  const LaunchConfig& config = cluster_.grid().config;
  const std::uint64_t position = cluster_.position(), clusters = config.grid.volume() / config.cluster.volume();
  if (written_ == nullptr || (position >= followed && position + followed < clusters) || sightings_.is_exhausted(use))
    return;
  for (const int lane : each_lane(lanes))
    registers_.add(warp, instruction.operands[0], lane, low_bits(instruction.immediate),
                   {&use, Cause::unset_register, !use.opcode.empty(), thread_number(warp, lane)});
}

void Tracker::on_non_finite(Warp& warp, const Instruction& instruction, LaneMask lanes, const void* overwritten) {
  const Flow& flow = flows_.of(instruction);
  const bool is_copy = instruction.site != nullptr && flows_.by_site[instruction.site->id].instruction != &instruction;
  if (!trials_.under_way() && !is_copy && !sightings_.is_exhausted(*flow.place))
    mark_non_finite(registers_, warp, instruction, flow, lanes, overwritten, sightings_.callers_of(warp));
}

void Tracker::on_non_finite_sum(Warp& warp, const Instruction& instruction, const Sum& sum) {
  const Flow& flow = flows_.of(instruction);
  std::optional<Mark> mark =
      sightings_.is_exhausted(*flow.place) ? std::nullopt : mark_of_sum(flow, sum.old, sum.value);
  if (!mark) return;
  mark->thread = thread_number(warp, sum.lane);
  mark->detail = instruction.flow;
  mark->callers = sightings_.callers_of(warp);
  if (!sum.is_shared) return sightings_.add_use(*mark, Effect::updated, warp, *instruction.site, sum.lane);
  const std::uint64_t address = cluster_.shared_offset(sum.place);
  if (shared_.marked(address, flow.element_bytes) == 0) shared_.store(address, low_bits(flow.element_bytes), *mark);
}

}  // namespace bankshot::values
