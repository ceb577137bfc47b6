#include <algorithm>
#include <bit>
#include <utility>

#include "machine/buffers.hpp"
#include "machine/fault.hpp"
#include "model/facts/misuse.hpp"
#include "values/tracker.hpp"

namespace bankshot::values {
namespace {

using machine::Instruction;
using machine::Warp;
using std::uint32_t;
using std::uint64_t;
using Effect = facts::Use::Effect;
using Role = machine::Flow::Role;

constexpr uint32_t bulk_granule = 16;
constexpr uint32_t mbarrier_bytes = 8;

// Whether storing marked bytes in global memory makes them a result. A copy of unwritten global memory or of an unset
// variable does not, and nor does the padding of a struct, which comes in one access with its members.
bool is_result(const Mark& mark, uint64_t bytes, uint32_t width) {
  if (mark.computed || mark.cause > Cause::unwritten_local) return true;
  return mark.cause != Cause::unwritten_global && mark.cause != Cause::unset_register && bytes == low_bits(width);
}

}  // namespace

inline void Tracker::check_bounds(const Warp& warp, const MemoryAccess& access) {
  bounds_.check(warp, access);
  if (dynamic_arrays_.watches() && access.pattern.space == Space::shared) dynamic_arrays_.note(access);
  if (has_finer_bounds_) [[unlikely]]
    check_finer_bounds(warp, access);
}

void Tracker::on_constant_read(Warp& warp, const Site& site, LaneMask lanes, const PerLane<uint64_t>& addresses) {
  if (site.space == Space::constant) constant_reads_.note(site, lanes, addresses);
  const machine::Structure& structure = flows_.by_site[site.id].structure;
  const Intent& intent = bounds_.intent_of(site);
  if (structure.bytes == 0 || !intent.region.holds(addresses[first_lane(lanes)], 1)) return;
  for (const int lane : each_lane(lanes)) lanes &= addresses[lane] < intent.start ? ~lane_bit(lane) : all_lanes;
  member_bounds_.check(warp, site, lanes, Space::constant, structure,
                       [&](int lane) { return addresses[lane] - intent.start; });
}

void Tracker::check_finer_bounds(const Warp& warp, const MemoryAccess& access) {
  const Site& site = access.site();
  if (access.pattern.space == Space::shared) bounds_.check_passed(warp, access);
  const machine::Structure& structure = flows_.by_site[site.id].structure;
  const Intent& intent = bounds_.intent_of(site);
  if (structure.bytes == 0 || intent.space != access.pattern.space) return;
  const uint64_t start = intent.start + (intent.space == Space::shared ? warp.shared_origin() : 0);
  if (access.begin() < start || access.end() > start - intent.start + intent.region.begin + intent.region.bytes) return;
  if (member_bounds_.is_as_before(site, structure, {access.begin() - start, access.pattern.span})) return;
  member_bounds_.check(warp, site, access.pattern.lanes, intent.space, structure,
                       [&](int lane) { return access.address(lane) - start; });
}

WrittenBytes* Tracker::written_at(const Site& site, uint64_t address) {
  if (written_ == nullptr) return nullptr;
  Allocation& last = allocations_[site.id];
  if (!last.region.holds(address, 1) || last.generation != written_->generation())
    last = {cluster_.grid().device.memory.region_at(address), written_->generation(), written_->find(address)};
  return last.written.get();
}

Placement Tracker::placement_of(const Site& site) const {
  const Instruction& instruction = *flows_.by_site[site.id].instruction;
  const machine::Flow& flow = flows_.of(instruction);
  return {instruction, flow, site.width, flow.in_pieces ? piece_ : Piece{0, flow.transposes}};
}

// Fresh memory holds zeros here, so other bytes were written, though in some way that went unseen.
void Tracker::read_global(const Warp& warp, const Site& site, int lane, uint64_t address, uint32_t bytes) {
  const WrittenBytes* written = written_at(site, address);
  if (written == nullptr) return;
  const uint32_t missing = written->missing(address / bytes_per_word) >> address % bytes_per_word & low_bits(bytes);
  for (const int byte : each_lane(missing))
    if (*reinterpret_cast<const volatile char*>(address + byte) != 0) return;
  bytes_.add(lane, missing,
             {&site, Cause::unwritten_global, false, thread_number(warp, lane), 0, address + first_lane(missing)});
}

void Tracker::read_shared(const Warp& warp, const Site& site, int lane, uint64_t address, uint32_t bytes) {
  const uint32_t marked = shared_.marked(address, bytes);
  if (marked == 0) return;
  address += first_lane(marked);
  const Mark* stored = shared_.stored_at(address);
  bytes_.add(
      lane, marked,
      stored != nullptr ? *stored : Mark{&site, Cause::unwritten_shared, false, thread_number(warp, lane), 0, address});
}

// An argument has no site, and its bytes are marked only by what was passed.
void Tracker::read_local(const Warp& warp, const Site* site, int lane, uint64_t address, uint32_t bytes) {
  const LocalMarks& stack = stacks_[warp.index_in_cluster()];
  const uint32_t marked = stack.marked(lane, address, bytes);
  if (marked == 0) return;
  if (const Mark* stored = stack.stored_at(lane, address + first_lane(marked)))
    bytes_.add(lane, marked, *stored);
  else if (site != nullptr)
    bytes_.add(lane, marked, {site, Cause::unwritten_local, false, thread_number(warp, lane)});
}

void Tracker::read(const Warp& warp, const MemoryAccess& access) {
  constexpr uint32_t narrow = 512;
  const Site& site = access.site();
  const bool shared = access.pattern.space == Space::shared;
  if (shared ? !shared_.any_in(access) : [&] {
        const WrittenBytes* written = written_at(site, access.begin());
        return written == nullptr || written->written_until(access.end()) ||
               (access.pattern.span <= narrow && written->holds({access.begin(), access.pattern.span}));
      }())
    return;
  if (sightings_.is_exhausted(site)) return;
  for (const int lane : each_lane(access.pattern.lanes))
    (this->*(shared ? &Tracker::read_shared : &Tracker::read_global))(warp, site, lane, access.address(lane),
                                                                      site.width);
}

void Tracker::on_read(const MemoryAccess& access) {
  Warp& warp = *warps_[access.warp];
  check_bounds(warp, access);
  if (access.pattern.space == Space::shared && !shared_.any_in(access)) [[likely]]
    return;
  read(warp, access);
  if (bytes_.lanes == 0 || access.site().kind == AccessKind::async_load) return;
  mark_loaded(registers_, warp, placement_of(access.site()), bytes_);
  bytes_.lanes = 0;
}

void Tracker::on_writing(const MemoryAccess& access, const std::byte* /*values*/) {
  Warp& warp = *warps_[access.warp];
  const Site& site = access.site();
  const bool shared = access.pattern.space == Space::shared;
  check_bounds(warp, access);
  if (site.kind == AccessKind::atomic)
    update(warp, access);
  else if (warp.marked && site.kind != AccessKind::async_store)
    add_stored(registers_, warp, placement_of(site), access.pattern.lanes, bytes_);

  if (shared) {
    shared_.clear(access);
    for (const int lane : each_lane(bytes_.lanes & access.pattern.lanes))
      shared_.store(access.address(lane), bytes_.bits[lane], bytes_.marks[lane]);
  } else {
    write_global(warp, access);
  }
  bytes_.lanes = 0;
}

// An atomic returns what was there, and stores what it makes of that and its operand.
void Tracker::update(Warp& warp, const MemoryAccess& access) {
  read(warp, access);
  if (bytes_.lanes == 0 && !warp.marked) return;
  const Placement results = placement_of(access.site());
  if (bytes_.lanes != 0) mark_loaded(registers_, warp, results, bytes_);
  if (results.flow.role == Role::exchanges) bytes_.lanes = 0;

  machine::Flow operands = results.flow;
  operands.first_data += operands.data_count;
  add_stored(registers_, warp, {results.instruction, operands, results.width, {}}, access.pattern.lanes, bytes_);
  for (const int lane : each_lane(bytes_.lanes)) bytes_.marks[lane].computed |= results.flow.role == Role::updates;
}

void Tracker::write_global(const Warp& warp, const MemoryAccess& access) {
  const Site& site = access.site();
  for (const int lane : each_lane(bytes_.lanes)) {
    if (!is_result(bytes_.marks[lane], bytes_.bits[lane], site.width)) continue;
    sightings_.add_use(bytes_.marks[lane], site.kind == AccessKind::atomic ? Effect::updated : Effect::stored, warp,
                       site, lane);
    bytes_.lanes &= ~lane_bit(lane);
  }

  WrittenBytes* written = written_at(site, access.begin());
  if (written == nullptr || written->written_until(access.end())) return;
  if (access.pattern.shape == LanePattern::Shape::consecutive && bytes_.lanes == 0)
    return written->add({access.begin(), access.pattern.span});
  // Neighbouring lanes often share a word, and adding to one takes an atomic.
  uint64_t word = access.begin() / bytes_per_word, mask = 0;
  for (const int lane : each_lane(access.pattern.lanes)) {
    const uint64_t address = access.address(lane);
    if (address / bytes_per_word != word)
      written->add_to_word(std::exchange(word, address / bytes_per_word), std::exchange(mask, 0));
    mask |= (low_bits(site.width) & ~bytes_.bits_of(lane)) << address % bytes_per_word;
  }
  written->add_to_word(word, mask);
}

bool Tracker::holds_marks(const Site& site, const std::byte* start, uint32_t bytes) {
  if (site.space != Space::global) return shared_.any_in({cluster_.shared_offset(start), bytes});
  const auto address = reinterpret_cast<uint64_t>(start);
  const WrittenBytes* written = written_at(site, address);
  return written != nullptr && !written->holds({address, bytes}) && !sightings_.is_exhausted(site);
}

void Tracker::on_copy(Warp& warp, const Site& source, int lane, const std::byte* to, const std::byte* from,
                      uint32_t bytes) {
  const auto in_shared = [this](const std::byte* pointer) {
    const ClusterShape& shape = cluster_.shape();
    return static_cast<uint64_t>(pointer - cluster_.shared_memory(0)) < uint64_t{shape.block_bytes} * shape.blocks;
  };
  for (uint32_t done = 0; done < bytes; done += bulk_granule) {
    const uint32_t size = std::min(bulk_granule, bytes - done);
    if (in_shared(from))
      read_shared(warp, source, lane, cluster_.shared_offset(from + done), size);
    else
      read_global(warp, source, lane, reinterpret_cast<uint64_t>(from + done), size);
    if (std::exchange(bytes_.lanes, 0) == 0) continue;
    const Mark& mark = bytes_.marks[lane];
    if (in_shared(to))
      arrivals_.push_back({cluster_.shared_offset(to + done), static_cast<uint32_t>(bytes_.bits[lane]), mark});
    else if (is_result(mark, bytes_.bits[lane], size))
      sightings_.add_use(mark, Effect::stored, warp, source, lane);
  }
}

// A bulk reduction adds to what was there.
void Tracker::check_reduced(const Actor& issuer, const WrittenBytes& written, Region bytes) {
  if (written.holds(bytes) || sightings_.is_exhausted(*issuer.site)) return;
  while (bytes.bytes > 1 && written.holds({bytes.begin, 1})) bytes = {bytes.begin + 1, bytes.bytes - 1};
  const Warp& warp = *warps_[issuer.warp];
  const int lane = first_lane(issuer.lanes);
  sightings_.add_use({issuer.site, Cause::unwritten_global, true, thread_number(warp, lane), 0, bytes.begin},
                     Effect::updated, warp, *issuer.site, lane);
}

void Tracker::on_transfer(const BulkTransfer& transfer) {
  const Site& site = *transfer.issuer.site;
  if (!writes(site.kind)) return;
  for (const Extent& range : transfer.ranges) {
    if (transfer.space == Space::shared) {
      shared_.clear({range.begin, range.bytes});
    } else if (WrittenBytes* written = written_at(site, range.begin)) {
      if (site.strong) check_reduced(transfer.issuer, *written, {range.begin, range.bytes});
      written->add({range.begin, range.bytes});
    }
  }
  for (const Arrival& arrival : arrivals_) shared_.store(arrival.address, arrival.bytes, arrival.mark);
  arrivals_.clear();
}

// A row in memory is a row of A or a column of B, unless the factor is transposed: then it has two bytes of each.
void Tracker::on_factor(Warp& warp, const Site& site, const Factor& factor) {
  uint32_t lines = 0;
  for (int row = 0; row < std::ssize(factor.rows); ++row) {
    const uint64_t address = warp.shared_origin() + factor.rows[row];
    const uint32_t marked = shared_.marked(address, bulk_granule);
    if (marked == 0) continue;
    read_shared(warp, site, 0, address, bulk_granule);
    for (const int byte : each_lane(marked)) lines |= lane_bit(factor.transposed ? byte / 2 : row);
  }
  if (std::exchange(bytes_.lanes, 0) == 0 || sightings_.is_exhausted(*bytes_.marks[0].site)) return;
  const Placement placement = placement_of(site);
  mark_sums(registers_, warp, placement.instruction, placement.flow, factor, lines, bytes_.marks[0]);
}

void Tracker::on_mbarrier_init(const Actor& /*actor*/, SyncObject mbarrier) {
  shared_.clear({mbarrier.id, mbarrier_bytes});
}

void Tracker::on_mbarrier_test(const Actor& actor, SyncObject mbarrier, uint32_t /*parity*/) {
  if (shared_.marked(mbarrier.id, mbarrier_bytes) == 0) return;
  const Warp& warp = *warps_[actor.warp];
  const uint32_t address = mbarrier.id % cluster_.shape().block_bytes;
  const auto array = machine::nearest_buffer(warp, Space::shared, address);
  sightings_.add(*actor.site, FindingKind::sync_misuse, [&] {
    return facts::UnsetMbarrier{machine::thread_of(warp, first_lane(actor.lanes)), array->buffer,
                                address - array->begin};
  });
}

}  // namespace bankshot::values
