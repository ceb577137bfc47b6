#include "machine/mbarrier.hpp"

#include <bit>

#include "machine/access.hpp"
#include "machine/cluster.hpp"
#include "machine/fault.hpp"
#include "model/facts/faults.hpp"
#include "model/text.hpp"

namespace bankshot::machine {

MBarrier::MBarrier(Warp& warp, const Site& site, int lane, Space space, std::uint64_t address)
    : warp_(warp), site_(site), lane_(lane) {
  if (space == Space::generic && space_of(address) != Space::shared)
    fail_illegal(warp, site, lane, "uses an mbarrier that is not in shared memory");
  std::byte* bytes = locate_range(warp, site, lane, space, address, sizeof(State), sizeof(State));
  state_ = reinterpret_cast<State*>(bytes);
  object_ = {SyncObject::Kind::mbarrier, warp.cluster().shared_offset(bytes)};
}

void MBarrier::initialise(std::uint32_t count) {
  *state_ = {.expected = count, .pending = count, .bytes = 0, .parity = 0};
  warp_.audience().tell_sync<&SyncObserver::on_mbarrier_init>(actor(), object_);
}

std::uint64_t MBarrier::arrive(std::uint32_t count, bool drop) {
  const auto before = std::bit_cast<std::uint64_t>(*state_);
  if (count > state_->pending) {
    const facts::IllegalOperand excess{
        thread_of(warp_, lane_), site_.opcode,
        format("arrives at an mbarrier that awaits {}", counted(state_->pending, "more arrival"))};
    throw Fault{Outcome::illegal_instruction, finding_at(site_, FindingKind::sync_misuse, excess)};
  }
  warp_.audience().tell_sync<&SyncObserver::on_arrive>(actor(), object_);
  if (drop) state_->expected -= count;
  state_->pending -= count;
  complete_if_due();
  return before;
}

void MBarrier::add_pending(std::uint32_t count) { state_->pending += count; }

void MBarrier::expect_bytes(std::uint32_t bytes) {
  state_->bytes += bytes;
  complete_if_due();
}

void MBarrier::complete_bytes(std::uint32_t bytes) {
  warp_.audience().tell_sync<&SyncObserver::on_arrive>(actor(), object_);
  state_->bytes -= bytes;
  complete_if_due();
}

void MBarrier::complete_if_due() {
  if (state_->pending != 0 || state_->bytes != 0) return;
  state_->parity ^= 1;
  state_->pending = state_->expected;
  warp_.audience().tell_sync<&SyncObserver::on_complete>(object_);
}

bool MBarrier::try_pass(LaneMask lanes, std::uint32_t parity) {
  const Actor waiter = warp_.actor(&site_, lanes);
  warp_.audience().tell_sync<&SyncObserver::on_mbarrier_test>(waiter, object_, parity & 1);
  if (state_->parity == (parity & 1)) return false;
  warp_.audience().tell_sync<&SyncObserver::on_pass>(waiter, object_);
  return true;
}

std::uint32_t MBarrier::parity_of(std::uint64_t state) { return std::bit_cast<State>(state).parity; }

std::uint32_t MBarrier::pending_of(std::uint64_t state) { return std::bit_cast<State>(state).pending; }

}  // namespace bankshot::machine
