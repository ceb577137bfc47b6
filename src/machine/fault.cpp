#include "machine/fault.hpp"

#include <cstring>

#include "machine/addresses.hpp"
#include "machine/buffers.hpp"
#include "machine/cluster.hpp"
#include "machine/flows.hpp"
#include "model/facts/faults.hpp"
#include "model/facts/misuse.hpp"

namespace bankshot::machine {
namespace {

// A shared or local address as an offset into its own memory, negative if the index was.
std::uint64_t own_offset(const Warp& warp, Space space, std::uint64_t address) {
  if (space != Space::shared && space != Space::local) return address;
  const auto low = static_cast<std::uint32_t>(address);
  const bool remote =
      space == Space::shared && warp.cluster().shape().blocks > 1 && rank_of(low, 0) < warp.cluster().shape().blocks;
  return remote ? low & shared_offset_mask : static_cast<std::uint64_t>(static_cast<std::int32_t>(low));
}

// The array that the site's addresses are made from, if its pointer is to the start of that.
std::optional<PlacedBuffer> own_buffer(const Warp& warp, const Site& site, Space space) {
  using Kind = Provenance::Kind;
  const Flows& flows = *warp.grid().program.flows;
  const Provenance& origin = flows.by_site[site.id].provenance;
  if (origin.kind == Kind::unknown || origin.kind == Kind::argument || origin.kind == Kind::local ||
      space != (origin.kind == Kind::shared ? Space::shared : Space::global))
    return std::nullopt;
  std::uint64_t start = origin.start;
  if (origin.kind == Kind::parameter)
    std::memcpy(&start, reinterpret_cast<const void*>(flows.parameters + origin.start), sizeof start);
  auto buffer = nearest_buffer(warp, space, start);
  return buffer && buffer->begin == start ? buffer : std::nullopt;
}

facts::FaultyAccess faulty_access(const Warp& warp, const Site& site, int lane, Space space, std::uint64_t address) {
  facts::FaultyAccess access{thread_of(warp, lane), site.kind, space, own_offset(warp, space, address)};
  const auto own = own_buffer(warp, site, space);
  if (const auto neighbour = own ? own : nearest_buffer(warp, space, access.address)) {
    access.buffer = neighbour->buffer;
    access.offset = static_cast<std::int64_t>(access.address - neighbour->begin);
  }
  return access;
}

// An index that wraps around in 32 bits is 2^32 elements from the right one. One that goes below zero as an unsigned
// number ends up that far from just before the start.
std::optional<facts::OverflowedIndex> as_overflow(const Warp& warp, const Site& site, int lane, std::uint64_t address) {
  const auto own = own_buffer(warp, site, Space::global);
  for (std::int64_t element_bytes = 1; element_bytes <= 16; element_bytes *= 2)
    for (const std::int64_t shift : {element_bytes << 32, -(element_bytes << 32)}) {
      const auto meant = nearest_buffer(warp, Space::global, address + shift);
      if (!meant || meant->buffer.freed || (own && own->begin != meant->begin)) continue;
      const auto offset = static_cast<std::int64_t>(address + shift - meant->begin);
      const auto bytes = static_cast<std::int64_t>(meant->buffer.bytes);
      const SourceLocation& product = warp.grid().program.flows->by_site[site.id].narrow_product;
      // A base of 64 bits may have been taken off a product that did.
      const bool needs_33_bits =
          offset / element_bytes >= std::int64_t{1} << 31 || (offset >= 0 && element_bytes == site.width);
      if (offset < bytes && (shift > 0 ? needs_33_bits : offset >= -bytes))
        return facts::OverflowedIndex{thread_of(warp, lane), site.kind, meant->buffer, offset, -shift, product};
    }
  return std::nullopt;
}

}  // namespace

facts::Thread thread_of(const Warp& warp, int lane) { return {warp.thread_index(lane), warp.block().index()}; }

void fail_out_of_bounds(const Warp& warp, const Site& site, int lane, Space space, std::uint64_t address,
                        std::uint64_t bytes) {
  if (const auto overflow = space == Space::global ? as_overflow(warp, site, lane, address) : std::nullopt)
    throw Fault{Outcome::illegal_address, finding_at(site, FindingKind::out_of_bounds, *overflow)};
  const facts::StrayAccess stray{faulty_access(warp, site, lane, space, address), bytes};
  throw Fault{Outcome::illegal_address, finding_at(site, FindingKind::out_of_bounds, stray)};
}

void fail_misaligned(const Warp& warp, const Site& site, int lane, Space space, std::uint64_t address,
                     std::uint64_t alignment) {
  const facts::MisalignedAccess misaligned{faulty_access(warp, site, lane, space, address), site.opcode, alignment};
  throw Fault{Outcome::misaligned_address, finding_at(site, FindingKind::misaligned, misaligned)};
}

void fail_illegal(const Warp& warp, const Site& site, int lane, const std::string& problem) {
  const facts::IllegalOperand illegal{thread_of(warp, lane), site.opcode, problem};
  throw Fault{Outcome::illegal_instruction, finding_at(site, FindingKind::out_of_bounds, illegal)};
}

void fail_unsupported(const Site& site, const std::string& message) {
  throw Fault{Outcome::unsupported, Finding{.source = site.source, .stack = site.stack, .message = message}};
}

}  // namespace bankshot::machine
