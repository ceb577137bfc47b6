// Bulk copies and reductions of contiguous bytes, their groups, and st.async and red.async.
#include <cstring>

#include "isa/async_groups.hpp"
#include "isa/atomic_operation.hpp"
#include "isa/bulk_transfer.hpp"
#include "isa/lanewise.hpp"
#include "isa/memory_order.hpp"
#include "machine/fault.hpp"
#include "machine/follower.hpp"
#include "model/text.hpp"

namespace bankshot::isa {
namespace {

using std::uint32_t;
using std::uint64_t;

std::array<Extent, 1> range_at(const Warp& warp, Space space, const std::byte* start, uint32_t bytes) {
  return {{{space == Space::shared ? warp.cluster().shared_offset(start) : reinterpret_cast<uint64_t>(start), bytes}}};
}

// Instruction::site is that of the target, and the first operand its address.
struct Transfer {
  Delivery delivery{};
  std::optional<AtomicOperation> reduction{};
  BoundAddress source{};  // a copy's; the size follows it
  const Site* source_site = nullptr;

  // True if the bytes were there already.
  bool put(std::byte* target, const std::byte* from, uint32_t bytes, bool global) const {
    const bool unchanged = !reduction && std::memcmp(target, from, bytes) == 0;
    if (reduction)
      reduction->apply_to_each(target, global, {from, bytes});
    else
      std::memmove(target, from, bytes);
    return unchanged;
  }

  void follow(Warp& warp, int lane, const std::byte* target, std::span<const std::byte> data) const {
    if (warp.follower != nullptr && source_site != nullptr &&
        warp.follower->holds_marks(*source_site, data.data(), data.size()))
      warp.follower->on_copy(warp, *source_site, lane, target, data.data(), data.size());
  }

  void deliver(Warp& warp, const Instruction& instruction, int lane, std::span<const std::byte> data,
               uint32_t alignment) const {
    const Site& site = *instruction.site;
    const auto bytes = static_cast<uint32_t>(data.size());
    Recipients storage;
    for (const auto [address, mbarrier] : find_recipients(warp, instruction, lane, delivery, storage)) {
      if (site.space == Space::generic && machine::space_of(address) != Space::shared)
        machine::fail_illegal(warp, site, lane, "stores asynchronously to what is not shared memory");
      std::byte* target = machine::locate_range(warp, site, lane, site.space, address, bytes, alignment);
      follow(warp, lane, target, data);
      const bool unchanged = put(target, data.data(), bytes, false);
      complete_write(warp, site, lane, range_at(warp, Space::shared, target, bytes), mbarrier, unchanged);
    }
  }
};

void copy(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto& transfer = instruction.detail_as<Transfer>();
  const Site &site = *instruction.site, &source_site = *transfer.source_site;
  for (const int lane : each_lane(lanes)) {
    const uint32_t bytes = warp.row<uint32_t>(instruction.operands[transfer.source.operand + 1])[lane];
    if (bytes == 0) continue;
    if (bytes % bulk_granule != 0)
      fail_off_granule(warp, site, lane, Outcome::misaligned_address,
                       format("copies {} in bulk", counted(bytes, "byte")),
                       "an H100 leaves out the last bytes, and an mbarrier that expects them waits for ever");
    const std::byte* source = machine::locate_range(warp, source_site, lane, source_site.space,
                                                    transfer.source.in(warp, instruction, lane), bytes, bulk_granule);
    const auto read = range_at(warp, source_site.space, source, bytes);
    if (site.space == Space::shared) {
      Recipients storage;
      const auto recipients = find_recipients(warp, instruction, lane, transfer.delivery, storage);
      if (recipients.empty()) continue;
      const SyncObject mbarrier = source_mbarrier(warp, site, lane, recipients);
      if (source_site.space == Space::shared)
        note_shared_source(warp, source_site, lane, read, mbarrier);
      else
        note_global_side(warp, source_site, lane, read, mbarrier);
      transfer.deliver(warp, instruction, lane, {source, bytes}, bulk_granule);
      continue;
    }
    std::byte* target = machine::locate_range(
        warp, site, lane, Space::global, transfer.delivery.target.in(warp, instruction, lane), bytes, bulk_granule);
    transfer.follow(warp, lane, target, {source, bytes});
    const bool unchanged = transfer.put(target, source, bytes, true);
    note_shared_source(warp, source_site, lane, read);
    note_global_side(warp, site, lane, range_at(warp, Space::global, target, bytes), std::nullopt, unchanged);
  }
}

template <bool Reduces>
void decode_copy(Decoder& decoder) {
  const Space to = decoder.take_space(), from = decoder.take_space();
  const bool loads = to == Space::shared && (from == Space::global || from == Space::shared);
  if (!loads && (to != Space::global || from != Space::shared)) Decoder::unsupported("its spaces are not implemented");

  Transfer transfer;
  if (Reduces) transfer.reduction.emplace(decoder, decoder.take_type()).keep_subnormals();
  transfer.delivery.target = {0, decoder.read_address(decoder.operand(0))};
  transfer.source = {1, decoder.read_address(decoder.operand(1))};
  if (decoder.read(decoder.operand(2), Type::u32) != 1) Decoder::unsupported("its size must not be a vector");
  if (loads)
    bind_delivery(decoder, transfer.delivery, 3, 4, 3);
  else
    decoder.require_choice({"bulk_group"});
  take_cache_policy(decoder, decoder.operand_count() - 1);
  const Completion completion = loads ? Completion::mbarrier : Completion::bulk_group;
  add_bulk_site(decoder, AccessKind::bulk_store, to, completion).strong = Reduces;
  transfer.source_site = &add_bulk_site(decoder, AccessKind::bulk_load, from, completion);
  decoder.emit(copy).detail = decoder.keep(transfer);
}

// The values come between the address and the mbarrier.
void store_values(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto& transfer = instruction.detail_as<Transfer>();
  for (const int lane : each_lane(lanes)) {
    std::array<std::byte, 32> data;
    uint32_t bytes = 0;
    for (const machine::Operand& value :
         instruction.all_operands().subspan(1, transfer.delivery.mbarrier.operand - 1)) {
      const uint64_t bits = value.lane_bytes == 8 ? warp.row<uint64_t>(value)[lane] : warp.row<uint32_t>(value)[lane];
      std::memcpy(&data[bytes], &bits, value.lane_bytes);
      bytes += value.lane_bytes;
    }
    transfer.deliver(warp, instruction, lane, std::span(data).first(bytes), bytes);
  }
}

template <bool Reduces>
void decode_store(Decoder& decoder) {
  take_ordering(decoder);
  const Type type = decoder.take_type();
  const Space space = decoder.take_space();
  const int count = decoder.take_vector_size();
  if (space != Space::shared && space != Space::generic) Decoder::unsupported("its space is not implemented");

  Transfer transfer;
  if (Reduces) transfer.reduction.emplace(decoder, type);
  transfer.delivery.target = {0, decoder.read_address(decoder.operand(0))};
  if (count > 4 || decoder.read(decoder.operand(1), type) != count)
    Decoder::unsupported("its vector has the wrong size");
  bind_delivery(decoder, transfer.delivery, 2, 3, 1 + count);
  Site& site = decoder.add_site(AccessKind::bulk_store, space);
  site.completion = Completion::mbarrier;
  site.strong = Reduces;
  decoder.emit(store_values).detail = decoder.keep(transfer);
}

void decode_wait(Decoder& decoder) {
  decoder.add_site();
  decoder.emit(decoder.take("read") ? wait_group<AsyncQueue::bulk, true> : wait_group<AsyncQueue::bulk>,
               read_pending_groups(decoder));
}

void decode_prefetch(Decoder& decoder) {
  while (decoder.take_prefixed("")) continue;
  for (std::size_t index = 0; index < decoder.operand_count(); ++index) decoder.operand(index);
  decoder.emit([](Warp&, const Instruction&, LaneMask) {});
}

constexpr auto entries = std::to_array<Entry>({
    {"cp.async.bulk", decode_copy<false>},
    {"cp.reduce.async.bulk", decode_copy<true>},
    {"cp.async.bulk.prefetch", decode_prefetch},
    {"cp.async.bulk.commit_group", [](Decoder& decoder) { decoder.emit(commit_group<AsyncQueue::bulk>); }},
    {"cp.async.bulk.wait_group", decode_wait},
    {"st.async", decode_store<false>},
    {"red.async", decode_store<true>},
});

}  // namespace

Family bulk_copy_family() { return entries; }

}  // namespace bankshot::isa
