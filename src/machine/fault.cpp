#include "machine/fault.hpp"

#include <algorithm>

#include "machine/addresses.hpp"
#include "machine/cluster.hpp"
#include "model/text.hpp"

namespace bankshot::machine {
namespace {

std::string_view verb(const Site& site) {
  if (site.kind == AccessKind::atomic || site.kind == AccessKind::mbarrier) return "update";
  return writes(site.kind) ? "write" : "read";
}

struct Neighbour {
  std::string name;
  Region region;
  bool freed = false;
};

std::uint64_t distance(const Region& region, std::int64_t address) {
  const std::int64_t from_begin = address - static_cast<std::int64_t>(region.begin);
  return from_begin < 0 ? -from_begin : std::max<std::int64_t>(0, from_begin - static_cast<std::int64_t>(region.bytes));
}

// What a stray access was most likely meant for.
std::optional<Neighbour> nearest(const Warp& warp, Space space, std::uint64_t address) {
  const Grid& grid = warp.grid();
  if (space == Space::local) return Neighbour{"the thread's local memory", warp.stack()};
  if (space == Space::shared) {
    const auto array = std::ranges::min_element(grid.shared_arrays, {}, [&](const SharedArray& candidate) {
      return distance({candidate.address, candidate.bytes}, static_cast<std::int64_t>(address));
    });
    if (array == grid.shared_arrays.end()) return std::nullopt;
    return Neighbour{format("{}shared array `{}`", array->dynamic ? "dynamic " : "", array->name),
                     {array->address, array->bytes}};
  }
  const auto allocation = grid.device.memory.nearest(address);
  if (!allocation) return std::nullopt;
  return Neighbour{allocation->name, allocation->region, allocation->freed};
}

// A shared or local address as an offset into its own memory, negative if the index was.
std::uint64_t own_offset(const Warp& warp, Space space, std::uint64_t address) {
  if (space != Space::shared && space != Space::local) return address;
  const auto low = static_cast<std::uint32_t>(address);
  const bool remote =
      space == Space::shared && warp.cluster().shape().blocks > 1 && rank_of(low, 0) < warp.cluster().shape().blocks;
  return remote ? low & shared_offset_mask : static_cast<std::uint64_t>(static_cast<std::int32_t>(low));
}

std::string describe_offset(const Neighbour& neighbour, std::uint64_t address) {
  const auto offset = static_cast<std::int64_t>(address - neighbour.region.begin);
  return format("at offset {}{} of {}, which has {}", offset < 0 ? "-" : "", with_commas(std::abs(offset)),
                neighbour.name, counted(neighbour.region.bytes, "byte"));
}

}  // namespace

std::string describe_thread(const Warp& warp, int lane) {
  return format("thread {} of block {}", to_string(warp.thread_index(lane)), to_string(warp.block().index()));
}

void fail_out_of_bounds(const Warp& warp, const Site& site, int lane, Space space, std::uint64_t address,
                        std::uint64_t bytes) {
  address = own_offset(warp, space, address);
  Finding finding{.kind = FindingKind::out_of_bounds, .source = site.source};
  const std::string access =
      format("{} tries to {} {}", describe_thread(warp, lane), verb(site), counted(bytes, "byte"));
  const auto neighbour = nearest(warp, space, address);
  if (!neighbour) {
    finding.message = format("{} by {} at 0x{:x}, where there is no {} memory", verb(site), describe_thread(warp, lane),
                             address, space == Space::shared ? "shared" : "device");
    finding.cause = access;
    finding.advice = "check that the pointer was set, and that it is not a pointer to host memory";
  } else if (neighbour->freed) {
    finding.message =
        format("{} of {} after it was freed, by {}", verb(site), neighbour->name, describe_thread(warp, lane));
    finding.cause = format("{} {}", access, describe_offset(*neighbour, address));
    finding.advice = "free the memory only after the last kernel that uses it";
  } else {
    const bool before = static_cast<std::int64_t>(address - neighbour->region.begin) < 0;
    finding.message = format("{} {} of {} by {}", verb(site), before ? "before the start" : "past the end",
                             neighbour->name, describe_thread(warp, lane));
    finding.cause = format("{} {}", access, describe_offset(*neighbour, address));
    finding.advice = space == Space::shared && neighbour->name.starts_with("dynamic")
                         ? "check the index, and the shared memory size that the launch gives"
                         : "check the index against the size, at the edges of the grid too";
  }
  throw Fault{Outcome::illegal_address, std::move(finding)};
}

void fail_misaligned(const Warp& warp, const Site& site, int lane, Space space, std::uint64_t address,
                     std::uint64_t alignment) {
  address = own_offset(warp, space, address);
  const auto neighbour = nearest(warp, space, address);
  throw Fault{
      Outcome::misaligned_address,
      Finding{
          .kind = FindingKind::misaligned,
          .source = site.source,
          .message = format("{} of {} by {} is not aligned to {} bytes", verb(site),
                            neighbour ? neighbour->name : "memory", describe_thread(warp, lane), alignment),
          .cause = format("`{}` {} is {} past a multiple of {}", site.opcode,
                          neighbour ? describe_offset(*neighbour, address) + "," : format("at 0x{:x}", address),
                          counted(address % alignment, "byte"), alignment),
          .advice = format("keep the start and the pitch of the data multiples of {} bytes, or use a narrower access",
                           alignment)}};
}

void fail_illegal(const Warp& warp, const Site& site, int lane, const std::string& problem) {
  throw Fault{Outcome::illegal_instruction, Finding{.kind = FindingKind::out_of_bounds,
                                                    .source = site.source,
                                                    .message = format("{} {}", describe_thread(warp, lane), problem),
                                                    .cause = format("a GPU faults on this `{}`", site.opcode)}};
}

void fail_unsupported(const Site& site, const std::string& message) {
  throw Fault{Outcome::unsupported,
              Finding{.kind = FindingKind::unsupported, .source = site.source, .message = message}};
}

}  // namespace bankshot::machine
