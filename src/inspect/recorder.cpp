#include "inspect/recorder.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "machine/access.hpp"
#include "model/element_type.hpp"

namespace bankshot::inspect {
namespace {

using machine::Flow;
using machine::Instruction;
using machine::Operand;
using machine::Warp;
using Records = Step::Records;
using Role = Flow::Role;

constexpr StepId steps_between_counts = 1024;

}  // namespace

void Recorder::follow_warps(bool follows) {
  // The cluster is not const, though it shows its blocks to everyone else as such.
  for (const machine::Block& block : cluster_.blocks()) {
    for (const Warp& shown : block.warps()) {
      Warp& warp = const_cast<Warp&>(shown);
      warp.marked = follows;
      warp.follower = follows ? this : nullptr;
    }
  }
}

Events Recorder::on_start(const std::byte* /*shared_memory*/, std::span<const std::uint64_t> /*blocks*/) {
  const bool is_wanted = listener_.wants(cluster_);
  follow_warps(is_wanted);
  if (!is_wanted) return {};
  tape_.emplace(cluster_.grid().program);
  is_whole_ = true;
  registers_.clear();
  running_ = {};
  phases_.assign(cluster_.shape().blocks * cluster_.shape().warps_per_block, 0);
  groups_.assign(phases_.size(), 0);
  tape_->decisions.resize(phases_.size());
  latest_patterns_.assign(tape_->program.flows->by_instruction.size(), nullptr);
  return {Event::shared_access, Event::global_read, Event::global_write, Event::transfer, Event::synchronisation};
}

void Recorder::on_end() {
  if (!tape_) return;
  // An instruction that faulted has only some of its records.
  if (!cluster_.finished() && running_.step != 0) tape_->steps[std::exchange(running_.step, 0)].records = 0;
  finish_step();
  tape_->index_writes();
  listener_.on_tape(*tape_, is_whole_, cluster_);
  tape_.reset();
  listener_.room += std::exchange(room_taken_, 0);
}

void Recorder::take_room() {
  const auto bytes = static_cast<std::int64_t>(tape_->bytes());
  is_whole_ = (listener_.room -= bytes - std::exchange(room_taken_, bytes)) > 0;
  if (!is_whole_) follow_warps(false);
}

// The sums of a product can be shown, even if nothing reads them.
void Recorder::finish_step() {
  if (running_.step != 0) {
    if (is_product(tape_->program.flows->of(*running_.instruction)))
      for (const Operand& operand : running_.instruction->all_operands())
        if (operand.written) read(operand);
    listener_.after_step(*tape_, running_.step, cluster_);
    if (running_.step % steps_between_counts == 0) take_room();
  }
  running_.instruction = nullptr;
  running_.step = 0;
}

VersionId Recorder::read(const Operand& operand) {
  if (operand.bank != Operand::Bank::frame) return 0;
  VersionId& id = version_in(operand);
  if (id == 0) {
    id = tape_->versions.size();
    tape_->versions.emplace_back();
  }
  Version& version = tape_->versions[id];
  if ((running_.lanes & ~version.kept) == 0) return id;

  // Lanes that were waiting in a collective may have got their values since the first reading.
  const int rows = operand.lane_bytes == 8 ? 2 : 1;
  if (version.row == 0) {
    version.row = tape_->rows.size();
    tape_->rows.resize(version.row + rows);
  }
  const std::byte* values = running_.frame->registers.data() + operand.offset;
  constexpr std::size_t row_bytes = sizeof(PerLane<std::uint32_t>);
  for (int row = 0; row < rows; ++row)
    std::memcpy(&tape_->rows[version.row + row], values + row * row_bytes,
                operand.lane_bytes == Operand::predicate_bytes ? sizeof(LaneMask) : row_bytes);
  version.kept |= running_.lanes;
  return id;
}

void Recorder::write(int operand, StepId step, bool from_data) {
  VersionId& id = version_in(running_.instruction->operands[operand]);
  VersionId previous = (running_.warp->live() & ~running_.lanes) == 0 ? 0 : id;
  while (previous != 0 && (tape_->versions[previous].lanes & ~running_.lanes) == 0)
    previous = tape_->versions[previous].previous;
  id = step == 0 && previous == 0 ? 0 : tape_->versions.size();
  if (id != 0)
    tape_->versions.push_back({step, static_cast<std::uint16_t>(operand),
                               from_data || tape_->versions[previous].from_data, running_.lanes, previous});
}

bool Recorder::reads_data() const {
  return std::ranges::any_of(running_.instruction->all_operands(), [this](const Operand& operand) {
    return operand.read && operand.bank == Operand::Bank::frame && tape_->versions[version_in(operand)].from_data;
  });
}

// Such a move gets a step, so that a trace can say which branch led to it.
bool Recorder::moves_nan(const Flow& flow) const {
  const Instruction& instruction = *running_.instruction;
  if (flow.role != Role::moves || instruction.operand_count != 2 || instruction.flow == 0) return false;
  const Operand& from = instruction.operands[1];
  if (from.bank != Operand::Bank::constants || from.lane_bytes == Operand::predicate_bytes) return false;
  const ElementType type = from.lane_bytes == 8 ? ElementType::f64 : ElementType::f32;
  return std::isnan(value_of(type, tape_->bits_read({.instruction = &instruction}, 1, 0)));
}

void Recorder::add_decision(LaneMask lanes) {
  const Instruction& instruction = *running_.instruction;
  // A branch has its guard as an operand.
  const bool branches = instruction.operand_count == 1 &&
                        instruction.operands[0].lane_bytes == Operand::predicate_bytes &&
                        tape_->program.flows->origins[instruction.flow].opcode.starts_with("bra");
  const Operand predicate = branches ? instruction.operands[0] : Operand{.offset = instruction.guard};
  const VersionId guard = predicate.bank == Operand::Bank::frame && predicate.offset != 0 ? version_in(predicate) : 0;
  if (!tape_->versions[guard].from_data) return;
  tape_->decisions[running_.warp->index_in_cluster()].push_back(
      {static_cast<StepId>(tape_->steps.size() - 1), guard, lanes, instruction.ptx_line});
}

Step& Recorder::add_step(int first, int end) {
  if (running_.step != 0) return tape_->steps.back();
  running_.step = tape_->steps.size();
  const int warp = running_.warp->index_in_cluster();
  Step& step = tape_->steps.emplace_back(Step{.instruction = running_.instruction,
                                              .lanes = running_.lanes,
                                              .warp = static_cast<std::uint16_t>(warp),
                                              .group = groups_[warp],
                                              .phase = phases_[warp],
                                              .first_operand = static_cast<std::uint32_t>(tape_->operands.size())});
  for (int index = 0; index < end; ++index) {
    const Operand& operand = running_.instruction->operands[index];
    tape_->operands.push_back(index >= first && operand.read ? read(operand) : 0);
  }
  return step;
}

void Recorder::before(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  finish_step();
  if (!is_whole_) return;
  if (const machine::Frame& frame = warp.frame();
      running_.frame != &frame || &instruction == frame.function->code.data()) {
    std::vector<VersionId>& registers = registers_[&frame];
    registers.resize(frame.registers.size() / 4);
    running_.frame = &frame;
    running_.registers = registers.data();
  }
  running_.warp = &warp;
  running_.instruction = &instruction;
  add_decision(lanes);
  const LaneMask guard = warp.predicate({.offset = instruction.guard});
  running_.lanes = lanes & (instruction.guard_negated ? ~guard : guard);
  if (running_.lanes == 0) {
    running_.instruction = nullptr;
    return;
  }

  const Flow& flow = tape_->program.flows->of(instruction);
  const AccessKind kind = instruction.site != nullptr ? instruction.site->kind : AccessKind::none;
  bool from_data = true;
  if (flow.is_pure()) {
    // Floating-point arithmetic on constants alone can make a NaN.
    from_data = flow.operation != facts::Operation::none || is_product(flow) || reads_data();
    if (from_data || moves_nan(flow)) add_step(0, instruction.operand_count);
  } else if (flow.role == Role::loads) {
    add_load(flow);
    from_data = instruction.site != nullptr ? instruction.site->space != Space::param
                                            : instruction.immediate < std::int64_t{machine::shared_offset_mask};
  } else if (flow.role == Role::stores) {
    add_step(flow.first_data, flow.first_data + flow.data_count);
  } else if (flow.role <= Role::multiplies_shared) {
    add_step(0, instruction.operand_count);
  } else if (kind == AccessKind::async_store) {
    add_async_copy();
  } else if (kind == AccessKind::texture) {
    add_step();
  } else {
    from_data = false;
  }
  for (int index = 0; index < instruction.operand_count; ++index)
    if (instruction.operands[index].written) write(index, running_.step, from_data);
}

// Observers hear nothing of constants and parameters. One that is named outright needs no record: its address is in the
// instruction.
void Recorder::add_load(const Flow& flow) {
  add_step();
  const Instruction& instruction = *running_.instruction;
  const Site* site = instruction.site;
  if (site == nullptr || flow.in_pieces || (site->space != Space::constant && site->space != Space::param)) return;
  const auto addresses =
      machine::addresses_of(*running_.warp, instruction.all_operands().back(), instruction.immediate);
  const Location base = addresses[first_lane(running_.lanes)];
  PerLane<std::int32_t> offsets{};
  for (const int lane : each_lane(running_.lanes)) offsets[lane] = static_cast<std::int32_t>(addresses[lane] - base);
  add_access(Records::reads, {.base = base, .lanes = running_.lanes, .width = site->width}, offsets);
}

// The operands of cp.async are the two addresses, the bytes to read, and whether to read none.
void Recorder::add_async_copy() {
  const Warp& warp = *running_.warp;
  const Instruction& instruction = *running_.instruction;
  const std::int64_t source_offset = tape_->program.flows->origins[instruction.flow].literals[1];
  const auto targets = machine::addresses_of(warp, instruction.operands[0], instruction.immediate);
  const auto sources = machine::addresses_of(warp, instruction.operands[1], source_offset);
  const std::uint32_t width = instruction.site->width;
  for (const int lane : each_lane(running_.lanes)) {
    const bool reads = !has_lane(warp.predicate(instruction.operands[3]), lane);
    const std::uint32_t bytes = reads ? std::min(width, warp.row<std::uint32_t>(instruction.operands[2])[lane]) : 0;
    const Location target = shared_location(warp.shared_origin() + (targets[lane] & machine::shared_offset_mask));
    if (bytes != 0) add_copy({target, sources[lane], bytes, lane});
    if (bytes != width) add_copy({target + bytes, Copy::filling, width - bytes, lane});
  }
}

Step& Recorder::count_record(Records kind, std::size_t index) {
  Step& step = add_step();
  step.holds = kind;
  if (step.records++ == 0) step.first_record = index;
  return step;
}

void Recorder::add_access(const MemoryAccess& access, Records direction) {
  // Lanes that come to a collective at different times run it later, as no step of their own.
  if (running_.instruction == nullptr || running_.instruction->site != &access.site() ||
      running_.warp->index_in_cluster() != access.warp)
    return;
  if (access.site().kind == AccessKind::async_store || access.site().kind == AccessKind::mbarrier) return;
  const Location base = access.pattern.space == Space::shared ? shared_location(access.base) : access.base;
  add_access(direction, {.base = base, .lanes = access.pattern.lanes, .width = access.site().width},
             access.pattern.offsets);
}

void Recorder::add_access(Records direction, Access access, const PerLane<std::int32_t>& offsets) {
  const Flow& flow = tape_->program.flows->of(*running_.instruction);
  if (flow.role > Role::exchanges) return;
  const PerLane<std::int32_t>*& latest = latest_patterns_[running_.instruction->flow];
  if (latest == nullptr || *latest != offsets) latest = &tape_->patterns.emplace_back(offsets);
  access.offsets = latest;
  access.piece = flow.in_pieces ? piece_ : values::Piece{0, flow.transposes};
  if (direction == Records::writes) tape_->written_granules += std::popcount(access.lanes);
  count_record(direction, tape_->accesses.size());
  tape_->accesses.push_back(access);
}

void Recorder::add_local_access(LaneMask lanes, std::uint32_t width, const PerLane<std::uint64_t>& addresses) {
  PerLane<std::int32_t> offsets{};
  for (const int lane : each_lane(lanes))
    offsets[lane] = (lane << local_thread_shift) + static_cast<std::int32_t>(addresses[lane]);
  const bool loads = tape_->program.flows->of(*running_.instruction).role == Role::loads;
  const Location base = local_location(running_.warp->index_in_cluster() * warp_size, 0);
  add_access(loads ? Records::reads : Records::writes, {.base = base, .lanes = lanes, .width = width}, offsets);
}

void Recorder::on_local_access(Warp& /*warp*/, const Site& site, LaneMask lanes,
                               const PerLane<std::uint64_t>& addresses) {
  if (running_.instruction != nullptr && running_.instruction->site == &site)
    add_local_access(lanes, site.width, addresses);
}

void Recorder::on_argument(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  if (running_.instruction == nullptr) return;
  const Flow& flow = tape_->program.flows->of(instruction);
  PerLane<std::uint64_t> addresses;
  addresses.fill(warp.frame().stack_begin + instruction.immediate);
  add_local_access(lanes, flow.element_bytes * flow.data_count, addresses);
}

void Recorder::add_copy(const Copy& copy) {
  if (running_.instruction == nullptr) return;
  count_record(Records::copies, tape_->copies.size());
  tape_->copies.push_back(copy);
  tape_->written_granules += (copy.bytes + Tape::granule_bytes - 1) / Tape::granule_bytes;
}

void Recorder::on_stack_copy(Warp& warp, LaneMask lanes, std::uint32_t to, Region from) {
  for (const int lane : each_lane(lanes)) {
    const int thread = warp.index_in_cluster() * warp_size + lane;
    add_copy(
        {local_location(thread, to), local_location(thread, from.begin), static_cast<std::uint32_t>(from.bytes), lane});
  }
}

Location Recorder::location_of(const std::byte* pointer) const {
  const auto address = reinterpret_cast<std::uint64_t>(pointer);
  const std::uint64_t offset = address - reinterpret_cast<std::uint64_t>(cluster_.shared_memory(0));
  return offset < std::uint64_t{cluster_.shape().block_bytes} * cluster_.shape().blocks ? shared_location(offset)
                                                                                        : address;
}

void Recorder::on_copy(Warp& /*warp*/, const Site& /*source*/, int lane, const std::byte* to, const std::byte* from,
                       std::uint32_t bytes) {
  add_copy({location_of(to), location_of(from), bytes, lane});
}

// What TMA did not copy into a box, it filled. That goes first on the tape, so that the copies cover it.
void Recorder::on_transfer(const BulkTransfer& transfer) {
  const Site& site = *transfer.issuer.site;
  if (running_.instruction == nullptr || transfer.space != Space::shared || !writes(site.kind)) return;
  const Location from = site.opcode.starts_with("cp.") ? Copy::filling : Copy::unseen;
  for (const Extent& range : transfer.ranges) {
    add_copy({shared_location(range.begin), from, range.bytes, first_lane(transfer.issuer.lanes)});
    std::rotate(tape_->copies.begin() + tape_->steps.back().first_record, tape_->copies.end() - 1, tape_->copies.end());
  }
}

void Recorder::on_factor(Warp& warp, const Site& site, const Factor& factor) {
  if (running_.instruction == nullptr || running_.instruction->site != &site) return;
  count_record(Records::factors, tape_->fragments.size());
  SharedFragment& fragment = tape_->fragments.emplace_back(SharedFragment{.transposed = factor.transposed});
  std::ranges::transform(factor.rows, fragment.rows.begin(),
                         [&](std::uint32_t row) { return warp.shared_origin() + row; });
}

// ldmatrix and the like also say that they synchronise.
void Recorder::on_warp_sync(const Actor& actor) {
  if (actor.site != nullptr && actor.site->kind == AccessKind::none) ++phases_[actor.warp];
}

}  // namespace bankshot::inspect
