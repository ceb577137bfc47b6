#include <utility>

#include "values/tracker.hpp"

namespace bankshot::values {

using machine::Warp;
using std::uint32_t;
using std::uint64_t;

void Tracker::on_stack_bytes(Warp& warp, LaneMask lanes, Region bytes, bool written) {
  stacks_[warp.index_in_cluster()].set(lanes, bytes, written || written_ == nullptr);
}

void Tracker::move_local(Warp& warp, const Placement& placement, LaneMask lanes, const PerLane<uint64_t>& addresses) {
  LocalMarks& stack = stacks_[warp.index_in_cluster()];
  const auto address_of = [&](int lane) { return static_cast<uint32_t>(addresses[lane]); };
  if (placement.flow.role == machine::Flow::Role::loads) {
    for (const int lane : each_lane(lanes))
      read_local(warp, placement.instruction.site, lane, address_of(lane), placement.width);
    mark_loaded(registers_, warp, placement, bytes_);
  } else {
    if (warp.marked) add_stored(registers_, warp, placement, lanes, bytes_);
    for (const int lane : each_lane(lanes)) stack.clear(lane, address_of(lane), placement.width);
    for (const int lane : each_lane(bytes_.lanes))
      stack.store(lane, address_of(lane), bytes_.bits[lane], bytes_.marks[lane]);
  }
  bytes_.lanes = 0;
}

void Tracker::on_local_access(Warp& warp, const Site& site, LaneMask lanes, const PerLane<uint64_t>& addresses) {
  bounds_.check_local(warp, site, lanes, addresses);
  if (const machine::Structure& structure = flows_.by_site[site.id].structure; structure.bytes != 0) {
    const uint64_t start = warp.frame().stack_begin + bounds_.intent_of(site).start;
    const auto offset_of = [&](int lane) { return static_cast<uint32_t>(addresses[lane]) - start; };
    LaneMask inside = 0;
    for (const int lane : each_lane(lanes)) inside |= offset_of(lane) < structure.bytes ? lane_bit(lane) : 0;
    member_bounds_.check(warp, site, inside, Space::local, structure, offset_of);
  }
  move_local(warp, placement_of(site), lanes, addresses);
}

void Tracker::on_argument(Warp& warp, const machine::Instruction& instruction, LaneMask lanes) {
  const machine::Flow& flow = flows_.of(instruction);
  PerLane<uint64_t> addresses;
  addresses.fill(warp.frame().stack_begin + instruction.immediate);
  move_local(warp, {instruction, flow, uint32_t{flow.element_bytes} * flow.data_count, {}}, lanes, addresses);
}

void Tracker::on_stack_copy(Warp& warp, LaneMask lanes, uint32_t to, Region from) {
  LocalMarks& stack = stacks_[warp.index_in_cluster()];
  stack.set(lanes, {to, from.bytes}, true);
  for (uint32_t byte = 0; stack.has_stored() && byte < from.bytes; ++byte)
    for (const int lane : each_lane(lanes))
      if (const Mark* mark =
              stack.marked(lane, from.begin + byte, 1) != 0 ? stack.stored_at(lane, from.begin + byte) : nullptr)
        stack.store(lane, to + byte, 1, *mark);
}

// The arguments of printf are in local memory.
void Tracker::on_print(Warp& warp, const Site& site, int lane, Region generic_bytes) {
  if (machine::space_of(generic_bytes.begin) != Space::local) return;
  read_local(warp, nullptr, lane, static_cast<uint32_t>(generic_bytes.begin), generic_bytes.bytes);
  if (std::exchange(bytes_.lanes, 0) != 0 && bytes_.marks[lane].is_undefined())
    sightings_.add_use(bytes_.marks[lane], facts::Use::Effect::printed, warp, site, lane);
}

}  // namespace bankshot::values
