#include "driver/copies.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "driver/context.hpp"
#include "driver/describe.hpp"
#include "driver/machine_memory.hpp"
#include "driver/operands.hpp"

namespace bankshot::driver {
namespace {

using Problem = facts::FailedCall::Problem;

// A box that starts in an allocation must end in it. One that does not is the program's own memory, if that is allowed.
std::optional<Problem> problem_with(const machine::GlobalMemory& memory, const Rows& rows, Extent extent) {
  if (rows.data == nullptr) return Problem::null_pointer;
  const bool shaped = rows.origin.x + extent.x <= rows.pitch &&
                      (rows.origin.z + extent.z == 1 || rows.origin.y + extent.y <= rows.rows_per_layer) &&
                      1.0 * rows.pitch * (extent.y - 1) * extent.z < 0x1p62;
  if (!shaped) return Problem::wider_than_pitch;
  const Region span = span_of(rows, extent);
  if (const Region region = memory.region_at(span.begin); region.bytes != 0)
    return region.holds(span.begin, span.bytes) ? std::nullopt : std::optional(Problem::past_the_end);
  const auto near = memory.nearest(span.begin);
  if (near && near->kind != MemoryKind::registered)
    return near->region.holds(span.begin, 1) ? Problem::freed : Problem::past_the_end;
  return rows.on_device ? std::optional(Problem::not_on_device) : std::nullopt;
}

void check(Context& context, facts::Deed::Kind call, const Rows& rows, Extent extent, bool is_source) {
  const machine::GlobalMemory& memory = context.device.memory();
  if (const auto problem = problem_with(memory, rows, extent))
    context.checks.fail_call({call, *problem, is_source, span_of(memory, span_of(rows, extent))});
}

enum class Place : std::uint8_t { pageable, shared_with_host, device };

Place place_of(Context& context, const void* pointer) {
  const auto allocation = context.device.memory().find(address_of(pointer));
  if (!allocation) return Place::pageable;
  return context.allocations.is_shared_with_host(*allocation) ? Place::shared_with_host : Place::device;
}

// The program may change its own memory as soon as the call returns.
void stage_source(Copy& copy) {
  const Region span = span_of(copy.from, copy.extent);
  const auto* first = static_cast<const std::byte*>(pointer_to(span.begin));
  copy.staging = std::make_shared<std::vector<std::byte>>(first, first + span.bytes);
  copy.from = {copy.staging->data(), copy.from.pitch, copy.from.rows_per_layer};
}

}  // namespace

Region span_of(const Rows& rows, Extent extent) {
  const std::uint64_t begin = address_of(rows.row(0, 0));
  return {begin, address_of(rows.row(extent.y - 1, extent.z - 1)) - begin + extent.x};
}

Copy make_copy(Context& context, Rows to, Rows from, Extent extent) {
  if (!extent.empty()) {
    check(context, facts::Deed::Kind::copy, to, extent, false);
    check(context, facts::Deed::Kind::copy, from, extent, true);
  }
  return {to, from, extent, HostStack::here()};
}

Copy make_copy(Context& context, void* to, const void* from, std::size_t bytes, Direction direction) {
  return make_copy(context, {.data = to, .pitch = bytes, .on_device = direction.to_device},
                   {.data = const_cast<void*>(from), .pitch = bytes, .on_device = direction.from_device},
                   {bytes, 1, 1});
}

Fill make_fill(Context& context, Fill fill) {
  require(fill.element_bytes == 1 || fill.element_bytes == 2 || fill.element_bytes == 4);
  const Extent extent{fill.width * fill.element_bytes, fill.height, 1};
  if (extent.empty()) return fill;
  if (fill.height == 1) fill.pitch = extent.x;
  require((address_of(fill.to) | fill.pitch) % fill.element_bytes == 0 && extent.x / fill.element_bytes == fill.width);
  check(context, facts::Deed::Kind::fill, {fill.to, fill.pitch, fill.height, {}, true}, extent, false);
  fill.call = HostStack::here();
  return fill;
}

void issue(Context& context, CUstream stream, Copy copy, bool blocking) {
  if (Capture* capture = context.streams.capture_for(stream)) {
    if (blocking) capture->fail(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    context.submit(stream, std::move(copy));
    return;
  }
  if (blocking) context.flush_output();
  if (copy.extent.empty()) return;
  const Place to = place_of(context, copy.to.row(0, 0)), from = place_of(context, copy.from.row(0, 0));
  // A copy within the device never makes the host wait, and one to the program's own memory always does.
  const bool waits = to == Place::pageable || (blocking && (to != Place::device || from != Place::device));
  if (!waits && from == Place::pageable && !context.streams.is_idle(stream)) stage_source(copy);
  const TaskRef task = context.submit(stream, std::move(copy));
  if (waits) context.wait_for({task});
}

void issue(Context& context, CUstream stream, Fill fill, bool blocking) {
  const bool waits = blocking && place_of(context, fill.to) == Place::shared_with_host;
  const TaskRef task = context.submit(stream, std::move(fill));
  if (waits && task != nullptr) context.wait_for({task});
}

void run_copy(Operands& operands, const Copy& copy) {
  const auto [width, height, depth] = copy.extent;
  for (std::size_t z = 0; z < depth && !copy.extent.empty(); ++z) {
    operands.copy({copy.to.row(0, z), width, height, copy.to.pitch},
                  {copy.from.row(0, z), width, height, copy.from.pitch});
    for (std::size_t y = 0; y < height; ++y) std::memmove(copy.to.row(y, z), copy.from.row(y, z), width);
  }
}

void run_fill(Operands& operands, const Fill& fill) {
  const std::size_t bytes = fill.width * fill.element_bytes;
  operands.write("its destination", {fill.to, bytes, fill.height, fill.pitch});
  for (std::size_t y = 0; y < fill.height && bytes != 0; ++y) {
    auto* row = static_cast<std::byte*>(fill.to) + y * fill.pitch;
    if (fill.value == 0) {
      operands.memory().clear({address_of(row), bytes});
      continue;
    }
    require_room_for({address_of(row), bytes});
    if (fill.element_bytes == 1) std::memset(row, static_cast<int>(fill.value), bytes);
    if (fill.element_bytes == 2) std::fill_n(reinterpret_cast<std::uint16_t*>(row), fill.width, fill.value);
    if (fill.element_bytes == 4) std::fill_n(reinterpret_cast<std::uint32_t*>(row), fill.width, fill.value);
  }
}

}  // namespace bankshot::driver
