#include "machine/fault.hpp"

#include <algorithm>

#include "machine/addresses.hpp"
#include "machine/cluster.hpp"
#include "model/facts/faults.hpp"

namespace bankshot::machine {
namespace {

struct Neighbour {
  facts::Buffer buffer;
  std::uint64_t begin;
};

std::uint64_t distance(const Region& region, std::int64_t address) {
  const std::int64_t from_begin = address - static_cast<std::int64_t>(region.begin);
  return from_begin < 0 ? -from_begin : std::max<std::int64_t>(0, from_begin - static_cast<std::int64_t>(region.bytes));
}

// What a stray access was most likely meant for.
std::optional<Neighbour> nearest(const Warp& warp, Space space, std::uint64_t address) {
  const Grid& grid = warp.grid();
  if (space == Space::local) return Neighbour{{.space = space, .bytes = warp.stack().bytes}, warp.stack().begin};
  if (space == Space::shared) {
    const auto array = std::ranges::min_element(grid.shared_arrays, {}, [&](const SharedArray& candidate) {
      return distance({candidate.address, candidate.bytes}, static_cast<std::int64_t>(address));
    });
    if (array == grid.shared_arrays.end()) return std::nullopt;
    return Neighbour{{.space = space, .name = array->name, .bytes = array->bytes, .dynamic = array->dynamic},
                     array->address};
  }
  const auto allocation = grid.device.memory.nearest(address);
  if (!allocation) return std::nullopt;
  return Neighbour{{.name = allocation->name,
                    .bytes = allocation->region.bytes,
                    .freed = allocation->freed,
                    .made_by = allocation->made_by},
                   allocation->region.begin};
}

// A shared or local address as an offset into its own memory, negative if the index was.
std::uint64_t own_offset(const Warp& warp, Space space, std::uint64_t address) {
  if (space != Space::shared && space != Space::local) return address;
  const auto low = static_cast<std::uint32_t>(address);
  const bool remote =
      space == Space::shared && warp.cluster().shape().blocks > 1 && rank_of(low, 0) < warp.cluster().shape().blocks;
  return remote ? low & shared_offset_mask : static_cast<std::uint64_t>(static_cast<std::int32_t>(low));
}

facts::FaultyAccess faulty_access(const Warp& warp, const Site& site, int lane, Space space, std::uint64_t address) {
  facts::FaultyAccess access{thread_of(warp, lane), site.kind, space, own_offset(warp, space, address)};
  if (const auto neighbour = nearest(warp, space, access.address)) {
    access.buffer = neighbour->buffer;
    access.offset = static_cast<std::int64_t>(access.address - neighbour->begin);
  }
  return access;
}

}  // namespace

facts::Thread thread_of(const Warp& warp, int lane) { return {warp.thread_index(lane), warp.block().index()}; }

void fail_out_of_bounds(const Warp& warp, const Site& site, int lane, Space space, std::uint64_t address,
                        std::uint64_t bytes) {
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
