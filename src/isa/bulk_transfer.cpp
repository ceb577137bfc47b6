#include "isa/bulk_transfer.hpp"

#include <algorithm>

#include "machine/fault.hpp"
#include "machine/mbarrier.hpp"
#include "model/facts/faults.hpp"
#include "model/text.hpp"

namespace bankshot::isa {
namespace {

std::uint64_t bytes_in(std::span<const Extent> ranges) {
  std::uint64_t bytes = 0;
  for (const Extent& range : ranges) bytes += range.bytes;
  return bytes;
}

void tell(const Warp& warp, const BulkTransfer& transfer) {
  warp.audience().tell<&SyncObserver::on_transfer>(Event::transfer, transfer);
}

void count_shared_bytes(Warp& warp, const Site& site, std::span<const Extent> ranges, std::uint64_t bytes) {
  const std::uint32_t offset = ranges.empty() ? 0 : ranges.front().begin % warp.cluster().shape().block_bytes;
  warp.worker().observer().on_bulk_access({&site, Space::shared, bytes, warp.grid().shared_array_at(offset)});
}

}  // namespace

Site& add_bulk_site(Decoder& decoder, AccessKind kind, Space space, Completion completion) {
  Site& site = decoder.add_site(kind, space);
  site.completion = completion;
  site.async_proxy = true;
  return site;
}

std::uint64_t BoundAddress::in(const Warp& warp, const Instruction& instruction, int lane) const {
  const machine::Operand& base = instruction.operands[operand];
  if (base.lane_bytes == 8) return warp.row<std::uint64_t>(base)[lane] + offset;
  return static_cast<std::uint32_t>(warp.row<std::uint32_t>(base)[lane] + offset);
}

void bind_delivery(Decoder& decoder, Delivery& delivery, std::size_t mbarrier_index, std::size_t mask_index,
                   int bound) {
  decoder.require_choice({"mbarrier::complete_tx::bytes"});
  delivery.mbarrier = {bound, decoder.read_address(decoder.operand(mbarrier_index))};
  delivery.multicast = decoder.take("multicast::cluster");
  if (delivery.multicast) decoder.read(decoder.operand(mask_index), Type::b16);
}

std::span<const Recipient> find_recipients(const Warp& warp, const Instruction& instruction, int lane,
                                           const Delivery& delivery, Recipients& storage) {
  const Recipient written{delivery.target.in(warp, instruction, lane), delivery.mbarrier.in(warp, instruction, lane)};
  storage[0] = written;
  if (!delivery.multicast) return std::span(storage).first(1);

  const std::uint32_t mask =
      warp.row<std::uint16_t>(instruction.operands[delivery.mbarrier.operand + 1])[lane] & 0xffff;
  const int blocks = warp.cluster().shape().blocks;
  if (mask >> blocks != 0)
    machine::fail_illegal(warp, *instruction.site, lane,
                          format("multicasts with mask {:#x} in a cluster of {}", mask, counted(blocks, "block")));
  std::size_t count = 0;
  for (const int rank : each_lane(mask))
    storage[count++] = {machine::in_rank(written.target, rank, warp.block().rank()),
                        machine::in_rank(written.mbarrier, rank, warp.block().rank())};
  return std::span(storage).first(count);
}

SyncObject source_mbarrier(Warp& warp, const Site& site, int lane, std::span<const Recipient> recipients) {
  const auto own = std::ranges::find_if(recipients, [](const Recipient& recipient) {
    return static_cast<std::uint32_t>(recipient.mbarrier) <= machine::shared_offset_mask;
  });
  const Recipient& chosen = own != recipients.end() ? *own : recipients.front();
  return machine::MBarrier(warp, site, lane, site.space, chosen.mbarrier).sync_object();
}

void complete_write(Warp& warp, const Site& site, int lane, std::span<const Extent> ranges, std::uint64_t mbarrier,
                    bool unchanged) {
  machine::MBarrier barrier(warp, site, lane, site.space, mbarrier);
  tell(warp, {.issuer = warp.actor(&site, lane_bit(lane)),
              .ranges = ranges,
              .mbarrier = barrier.sync_object(),
              .unchanged = unchanged});
  const std::uint64_t bytes = bytes_in(ranges);
  count_shared_bytes(warp, site, ranges, bytes);
  barrier.complete_bytes(bytes);
}

void note_shared_source(Warp& warp, const Site& site, int lane, std::span<const Extent> ranges,
                        std::optional<SyncObject> mbarrier) {
  tell(warp, {.issuer = warp.actor(&site, lane_bit(lane)), .ranges = ranges, .mbarrier = mbarrier});
  count_shared_bytes(warp, site, ranges, bytes_in(ranges));
}

void note_global_side(Warp& warp, const Site& site, int lane, std::span<const Extent> ranges,
                      std::optional<SyncObject> mbarrier, bool unchanged) {
  warp.block().work().touched_global = true;
  warp.worker().observer().on_bulk_access({&site, Space::global, bytes_in(ranges)});
  // The strides of a tensor map can reach from one allocation into another.
  while (!ranges.empty()) {
    const Region allocation = warp.worker().patterns().region_at(warp, site, Space::global, ranges.front().begin);
    const auto outside = std::find_if(ranges.begin() + 1, ranges.end(),
                                      [&](const Extent& range) { return !allocation.holds(range.begin, 1); });
    tell(warp, {.issuer = warp.actor(&site, lane_bit(lane)),
                .space = Space::global,
                .ranges = {ranges.begin(), outside},
                .allocation = allocation,
                .mbarrier = mbarrier,
                .unchanged = unchanged});
    ranges = {outside, ranges.end()};
  }
}

void fail_off_granule(const Warp& warp, const Site& site, int lane, Outcome outcome, const std::string& problem,
                      std::string cause) {
  const facts::OffGranule facts{machine::thread_of(warp, lane), problem, std::move(cause)};
  throw machine::Fault{outcome, finding_at(site, FindingKind::misaligned, facts)};
}

}  // namespace bankshot::isa
