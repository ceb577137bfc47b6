// Barriers of blocks and clusters, fences, and the instructions that only steer a GPU's timing.
#include <atomic>

#include "isa/lanewise.hpp"
#include "isa/memory_order.hpp"
#include "machine/cluster.hpp"
#include "machine/fault.hpp"
#include "model/text.hpp"

namespace bankshot::isa {
namespace {

using std::uint32_t;

// The operands are the barrier's number, the count of threads and the vote.
template <bool Waits>
void arrive(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const int lane = first_lane(lanes);
  const machine::BarrierArrival arrival{
      .barrier = warp.row<uint32_t>(instruction.operands[0])[lane] % machine::Block::barrier_count,
      .threads = warp.row<uint32_t>(instruction.operands[1])[lane],
      .waits = Waits,
      .votes = lanes & warp.predicate(instruction.operands[2])};
  if (arrival.threads % warp_size != 0)
    machine::fail_illegal(warp, *instruction.site, lane,
                          format("gives a barrier {} threads, which is not a multiple of 32", arrival.threads));
  warp.audience().tell_sync<&SyncObserver::on_barrier>(warp.actor(instruction.site, lanes), arrival.barrier,
                                                       arrival.threads, Waits);
  warp.block().arrive(warp, lanes, arrival);
}

void count_votes(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  warp.write<uint32_t>(instruction.operands[0], lanes, [votes = warp.barrier_votes](int) { return votes; });
}

template <bool All>
void test_votes(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const bool holds = All ? warp.barrier_votes == warp.barrier_voters : warp.barrier_votes > 0;
  warp.write_predicate(instruction.operands[0], lanes, holds ? all_lanes : 0);
}

void decode_barrier(Decoder& decoder) {
  enum Form : std::uint8_t { sync, arrive_only, reduce };
  decoder.ignore({"cta", "aligned"});
  const int form = decoder.require_choice({"sync", "arrive", "red"});
  const std::size_t number = form == reduce ? 1 : 0;
  decoder.read(decoder.operand(number), Type::u32);
  const bool counts_threads = decoder.operand_count() > 2 * number + 1;
  decoder.add_site().counts_threads = counts_threads;
  if (counts_threads)
    decoder.read(decoder.operand(number + 1), Type::u32);
  else
    decoder.read_constant(machine::BarrierArrival::whole_block, Type::u32);
  if (form == reduce)
    decoder.read(decoder.operand(decoder.operand_count() - 1), Type::pred);
  else
    decoder.read_constant(0, Type::pred);
  decoder.emit_control(form == arrive_only ? arrive<false> : arrive<true>);
  if (form != reduce) return;

  const int operation = decoder.require_choice({"popc", "and", "or"});
  decoder.take_type();
  decoder.write(decoder.operand(0), operation == 0 ? Type::u32 : Type::pred);
  decoder.emit(std::array{count_votes, test_votes<true>, test_votes<false>}[operation]);
}

void decode_cluster_arrive(Decoder& decoder) {
  decoder.ignore({"aligned"});
  take_ordering(decoder, {.releases = true, .scope = Scope::cluster}).describe(decoder.add_site());
  decoder.emit([](Warp& warp, const Instruction& instruction, LaneMask lanes) {
    warp.cluster().arrive(warp, *instruction.site, lanes);
  });
}

void decode_cluster_wait(Decoder& decoder) {
  decoder.ignore({"aligned", "acquire"});
  decoder.emit_control([](Warp& warp, const Instruction&, LaneMask lanes) { machine::Cluster::wait(warp, lanes); });
  decoder.emit([](Warp& warp, const Instruction& instruction, LaneMask lanes) {
    warp.audience().tell_sync<&SyncObserver::on_pass>(warp.actor(instruction.site, lanes),
                                                      SyncObject{SyncObject::Kind::cluster_barrier});
  });
}

void take_everything(Decoder& decoder) {
  while (decoder.take_prefixed("")) continue;
  for (std::size_t index = 0; index < decoder.operand_count(); ++index) decoder.operand(index);
}

void fence(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  warp.audience().tell_sync<&SyncObserver::on_fence>(warp.actor(instruction.site, lanes));
}

void decode_hint(Decoder& decoder) {
  take_everything(decoder);
  decoder.emit([](Warp&, const Instruction&, LaneMask) {});
}

void decode_fence(Decoder& decoder) {
  const bool of_proxy = decoder.take("proxy");
  // Aliased addresses and tensor maps are not checked, so their fences have nothing to say.
  if (of_proxy && !decoder.take_prefixed("async")) return decode_hint(decoder);
  const Fence kind = of_proxy                        ? Fence::async_proxy
                     : decoder.take("mbarrier_init") ? Fence::mbarrier_init
                                                     : Fence::memory;
  const Ordering ordering = take_ordering(decoder, {.acquires = !of_proxy, .releases = !of_proxy});
  Site& site = decoder.add_site(AccessKind::none, decoder.take_space());
  ordering.describe(site);
  site.strong = false;
  site.fence = kind;
  take_everything(decoder);
  decoder.emit(fence);
}

// Launches never overlap here, so only the checks care.
void decode_dependency(Decoder& decoder) {
  decoder.add_site();
  if (!decoder.take("wait")) return decode_hint(decoder);
  decoder.emit([](Warp& warp, const Instruction& instruction, LaneMask lanes) {
    warp.audience().tell_sync<&SyncObserver::on_dependency_wait>(warp.actor(instruction.site, lanes));
  });
}

void decode_nanosleep(Decoder& decoder) {
  take_everything(decoder);
  decoder.emit([](Warp& warp, const Instruction&, LaneMask) { warp.spin().note_waiting(); });
}

// Nothing here looks into a cache policy.
void decode_createpolicy(Decoder& decoder) {
  take_everything(decoder);
  decoder.write(decoder.operand(0), Type::b64);
  decoder.emit([](Warp& warp, const Instruction& instruction, LaneMask lanes) {
    warp.write<std::uint64_t>(instruction.operands[0], lanes, [](int) { return 0; });
  });
}

constexpr auto entries = std::to_array<Entry>({
    {"bar", decode_barrier},
    {"barrier", decode_barrier},
    {"barrier.cluster.arrive", decode_cluster_arrive},
    {"barrier.cluster.wait", decode_cluster_wait},
    {"fence", decode_fence},
    {"membar", decode_fence},
    {"nanosleep", decode_nanosleep},
    {"griddepcontrol", decode_dependency},
    {"prefetch", decode_hint},
    {"prefetchu", decode_hint},
    {"applypriority", decode_hint},
    {"discard", decode_hint},
    {"pmevent", decode_hint},
    {"createpolicy", decode_createpolicy},
});

}  // namespace

Family barrier_family() { return entries; }

}  // namespace bankshot::isa
