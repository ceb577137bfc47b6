// mbarrier. The first operand of each is the address.
#include "machine/mbarrier.hpp"

#include "isa/lanewise.hpp"
#include "isa/memory_order.hpp"
#include "machine/access.hpp"

namespace bankshot::isa {
namespace {

using machine::MBarrier;
using std::uint32_t;
using std::uint64_t;

// `Step(barrier, warp, operands after the address, lane)` in each lane.
template <auto Step>
void for_each_barrier(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto addresses = machine::addresses_of(warp, instruction.operands[0], instruction.immediate);
  for (const int lane : each_lane(lanes)) {
    MBarrier barrier(warp, *instruction.site, lane, instruction.site->space, addresses[lane]);
    Step(barrier, warp, instruction.operands + 1, lane);
  }
}

std::int64_t read_barrier(Decoder& decoder, std::size_t index) {
  decoder.ignore({"b64"});
  take_ordering(decoder, {.strong = true, .acquires = true, .releases = true, .scope = Scope::block})
      .describe(decoder.add_site(AccessKind::mbarrier, decoder.take_space(), sizeof(uint64_t)));
  return decoder.read_address(decoder.operand(index));
}

template <void (MBarrier::*Change)(uint32_t)>
void change(MBarrier& barrier, Warp& warp, const machine::Operand* operands, int lane) {
  (barrier.*Change)(warp.row<uint32_t>(operands[0])[lane]);
}

template <void (MBarrier::*Change)(uint32_t)>
void decode_change(Decoder& decoder) {
  const std::int64_t offset = read_barrier(decoder, 0);
  decoder.read(decoder.operand(1), Type::u32);
  decoder.emit(for_each_barrier<change<Change>>, offset);
}

void decode_inval(Decoder& decoder) {
  const std::int64_t offset = read_barrier(decoder, 0);
  decoder.read_constant(0, Type::u32);
  decoder.emit(for_each_barrier<change<&MBarrier::initialise>>, offset);
}

template <bool Drops, bool ExpectsBytes>
void arrive(MBarrier& barrier, Warp& warp, const machine::Operand* operands, int lane) {
  const uint32_t amount = warp.row<uint32_t>(operands[1])[lane];
  if (ExpectsBytes) barrier.expect_bytes(amount);
  warp.row<uint64_t>(operands[0])[lane] = barrier.arrive(ExpectsBytes ? 1 : amount, Drops);
}

template <bool Drops>
void decode_arrive(Decoder& decoder) {
  decoder.ignore({"noComplete"});
  const std::int64_t offset = read_barrier(decoder, 1);
  decoder.write(decoder.operand(0), Type::b64);
  if (decoder.operand_count() > 2)
    decoder.read(decoder.operand(2), Type::u32);
  else
    decoder.read_constant(1, Type::u32);
  decoder.emit(
      decoder.take("expect_tx") ? for_each_barrier<arrive<Drops, true>> : for_each_barrier<arrive<Drops, false>>,
      offset);
}

template <bool ByParity>
void test(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto addresses = machine::addresses_of(warp, instruction.operands[0], instruction.immediate);
  const auto parity = [&](int lane) {
    return ByParity ? warp.row<uint32_t>(instruction.operands[2])[lane]
                    : MBarrier::parity_of(warp.row<uint64_t>(instruction.operands[2])[lane]);
  };
  LaneMask passed = 0;
  for (LaneMask rest = lanes; rest != 0;) {
    const int first = first_lane(rest);
    const LaneMask alike = rest & lanes_where([&](int lane) {
                             return addresses[lane] == addresses[first] && parity(lane) == parity(first);
                           });
    if (MBarrier(warp, *instruction.site, first, instruction.site->space, addresses[first])
            .try_pass(alike, parity(first)))
      passed |= alike;
    rest &= ~alike;
  }
  warp.write_predicate(instruction.operands[1], lanes, passed);
  if (passed == lanes) return warp.spin().note_wait_over();
  warp.spin().note_poll(false);
  warp.spin().note_waiting();
}

void decode_test(Decoder& decoder) {
  const bool by_parity = decoder.take("parity");
  const std::int64_t offset = read_barrier(decoder, 1);
  decoder.write(decoder.operand(0), Type::pred);
  decoder.read(decoder.operand(2), by_parity ? Type::u32 : Type::b64);
  if (decoder.operand_count() > 3) decoder.operand(3);  // how long to suspend
  decoder.emit(by_parity ? test<true> : test<false>, offset);
}

void decode_pending_count(Decoder& decoder) {
  decoder.ignore({"b64"});
  lanewise<MBarrier::pending_of>(decoder);
}

// The thread's copies have already moved their bytes, so the arrival that they owe is due now.
template <bool Counted>
void arrive_after_copies(MBarrier& barrier, Warp& warp, const machine::Operand* /*operands*/, int lane) {
  warp.audience().tell_sync<&SyncObserver::on_copies_arrive>(warp.actor(nullptr, lane_bit(lane)),
                                                             barrier.sync_object());
  if (!Counted) barrier.add_pending(1);
  barrier.arrive(1);
}

void decode_copy_arrive(Decoder& decoder) {
  const std::int64_t offset = read_barrier(decoder, 0);
  decoder.emit(decoder.take("noinc") ? for_each_barrier<arrive_after_copies<true>>
                                     : for_each_barrier<arrive_after_copies<false>>,
               offset);
}

constexpr auto entries = std::to_array<Entry>({
    {"mbarrier.init", decode_change<&MBarrier::initialise>},
    {"mbarrier.inval", decode_inval},
    {"mbarrier.expect_tx", decode_change<&MBarrier::expect_bytes>},
    {"mbarrier.complete_tx", decode_change<&MBarrier::complete_bytes>},
    {"mbarrier.arrive", decode_arrive<false>},
    {"mbarrier.arrive_drop", decode_arrive<true>},
    {"mbarrier.test_wait", decode_test},
    {"mbarrier.try_wait", decode_test},
    {"mbarrier.pending_count", decode_pending_count},
    {"cp.async.mbarrier.arrive", decode_copy_arrive},
});

}  // namespace

Family mbarrier_family() { return entries; }

}  // namespace bankshot::isa
