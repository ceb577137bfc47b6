// cp.async, from global to shared memory, and its groups.
#include <algorithm>
#include <array>
#include <cstring>

#include "isa/async_groups.hpp"
#include "isa/function_builder.hpp"
#include "isa/lanewise.hpp"
#include "isa/memory_order.hpp"
#include "machine/access.hpp"
#include "machine/block.hpp"

namespace bankshot::isa {
namespace {

using std::uint32_t;

constexpr uint32_t max_width = 16;

struct Source {
  const Site* site;
  std::int64_t offset;
};

void count(Warp& warp, WarpAccess& access, const WarpAccess& other_side) {
  if (access.lanes == 0) return;
  access.region =
      warp.worker().patterns().region_at(warp, *access.site, access.space, access.address[first_lane(access.lanes)]);
  access.block = warp.block().work().block;
  access.warp = warp.index();
  access.other_side = &other_side.address;
  if (warp.traced()) warp.worker().observer().on_traced_access(access);
  warp.worker().observer().on_access(access, 1);
}

// The operands are the two addresses, the bytes to read, and whether to read none. The rest is filled with zeros.
void copy(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const Site& site = *instruction.site;
  const auto& source = instruction.detail_as<Source>();
  WarpAccess store{.site = &site,
                   .space = Space::shared,
                   .lanes = lanes,
                   .address = machine::addresses_of(warp, instruction.operands[0], instruction.immediate)};
  WarpAccess load{.site = source.site,
                  .space = Space::global,
                  .address = machine::addresses_of(warp, instruction.operands[1], source.offset)};

  machine::Located origin, target;
  target.shared_lanes = lanes;
  std::array<std::byte, warp_size * max_width> values;
  for (const int lane : each_lane(lanes)) {
    const bool ignored = has_lane(warp.predicate(instruction.operands[3]), lane);
    const uint32_t bytes = ignored ? 0 : std::min(site.width, warp.row<uint32_t>(instruction.operands[2])[lane]);
    std::byte* value = &values[lane * site.width];
    target.at[lane] =
        machine::locate_range(warp, site, lane, Space::shared, store.address[lane], site.width, site.width);
    if (bytes < site.width) std::memset(value, 0, site.width);
    if (bytes == 0) continue;
    origin.at[lane] =
        machine::locate_range(warp, *source.site, lane, Space::global, load.address[lane], bytes, site.width);
    std::memcpy(value, origin.at[lane], bytes);
    load.lanes |= lane_bit(lane);
    // Observers take a lane to read all its bytes, and those past a short one may be another thread's.
    if (bytes == site.width) origin.global_lanes |= lane_bit(lane);
  }
  count(warp, load, store);
  count(warp, store, load);
  machine::note_read(warp, *source.site, origin);
  machine::note_writing(warp, site, target, values.data());
  for (const int lane : each_lane(lanes)) std::memcpy(target.at[lane], &values[lane * site.width], site.width);
  machine::note_written(warp, site, target);
}

void decode_copy(Decoder& decoder) {
  const CacheHint cache = decoder.require_choice({"ca", "cg"}) == 0 ? CacheHint::ca : CacheHint::cg;
  if (decoder.take_space() != Space::shared || decoder.take_space() != Space::global)
    Decoder::unsupported("it copies from global to shared memory");
  const std::size_t own_operands = decoder.operand_count() - (decoder.has("L2::cache_hint") ? 1 : 0);
  take_cache_policy(decoder, own_operands);
  const std::uint64_t width = Decoder::literal(decoder.operand(2));
  if (width != 4 && width != 8 && width != 16) Decoder::unsupported("it copies 4, 8 or 16 bytes");

  const std::int64_t target_offset = decoder.read_address(decoder.operand(0));
  const std::int64_t source_offset = decoder.read_address(decoder.operand(1));
  const ptx::Operand* limit = own_operands > 3 ? &decoder.operand(3) : nullptr;
  const auto name = limit == nullptr
                        ? std::nullopt
                        : decoder.function().source().scopes.find_register(limit->name, decoder.statement().scope);
  const bool is_predicate = name && name->declaration->type == Type::pred;
  decoder.read(limit == nullptr || is_predicate ? decoder.operand(2) : *limit, Type::u32);
  if (is_predicate)
    decoder.read(*limit, Type::pred);
  else
    decoder.read_constant(0, Type::pred);

  Site& target = decoder.add_site(AccessKind::async_store, Space::shared, width);
  Site& source = decoder.add_site(AccessKind::async_load, Space::global, width);
  target.cache = source.cache = cache;
  target.completion = source.completion = Completion::copy_group;
  decoder.emit(copy, target_offset).detail = decoder.keep(Source{&source, source_offset});
}

constexpr auto entries = std::to_array<Entry>({
    {"cp.async", decode_copy},
    {"cp.async.commit_group", [](Decoder& decoder) { decoder.emit(commit_group<AsyncQueue::copy>); }},
    {"cp.async.wait_group",
     [](Decoder& decoder) { decoder.emit(wait_group<AsyncQueue::copy>, read_pending_groups(decoder)); }},
    {"cp.async.wait_all", [](Decoder& decoder) { decoder.emit(wait_group<AsyncQueue::copy>, -1); }},
});

}  // namespace

Family async_copy_family() { return entries; }

}  // namespace bankshot::isa
