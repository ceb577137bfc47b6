#include "runtime/copies.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/context.hpp"

namespace bankshot::runtime {
namespace {

bool is_empty(cudaExtent extent) { return extent.width == 0 || extent.height == 0 || extent.depth == 0; }

std::byte* row_at(const cudaPitchedPtr& rows, cudaPos origin, std::size_t y, std::size_t z) {
  return static_cast<std::byte*>(rows.ptr) + ((origin.z + z) * rows.ysize + origin.y + y) * rows.pitch + origin.x;
}

// A box that starts in an allocation must end in it. One that does not is the program's own memory, if that is allowed.
void check_box(Context& context, const cudaPitchedPtr& rows, cudaPos origin, cudaExtent extent, bool on_device) {
  require(rows.ptr != nullptr);
  require(origin.x + extent.width <= rows.pitch,
          extent.height > 1 ? cudaErrorInvalidPitchValue : cudaErrorInvalidValue);
  require(origin.z + extent.depth == 1 || origin.y + extent.height <= rows.ysize);
  require(1.0 * rows.pitch * (extent.height - 1) * extent.depth < 0x1p62);
  const std::uint64_t begin = address_of(row_at(rows, origin, 0, 0));
  const std::uint64_t bytes =
      address_of(row_at(rows, origin, extent.height - 1, extent.depth - 1)) - begin + extent.width;
  const machine::GlobalMemory& memory = context.device.memory();
  if (const Region region = memory.region_at(begin); region.bytes != 0) return require(region.holds(begin, bytes));
  const auto freed = memory.nearest(begin);
  require(!on_device && !(freed && freed->kind != machine::MemoryKind::registered && freed->region.holds(begin, 1)));
}

void check_copy(Context& context, const Copy& copy) {
  require(copy.kind >= cudaMemcpyHostToHost && copy.kind <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  if (is_empty(copy.extent)) return;
  const bool within_device = copy.kind == cudaMemcpyDeviceToDevice;
  check_box(context, copy.dstPtr, copy.dstPos, copy.extent, within_device || copy.kind == cudaMemcpyHostToDevice);
  check_box(context, copy.srcPtr, copy.srcPos, copy.extent, within_device || copy.kind == cudaMemcpyDeviceToHost);
}

// Puts an array's memory in its place. Returns the size of a texel, or 0 if this side is no array.
std::size_t resolve_array(Context& context, cudaArray_t& handle, cudaPitchedPtr& rows, cudaPos& origin,
                          cudaExtent extent) {
  if (handle == nullptr) return 0;
  require(rows.ptr == nullptr);
  const Array& array = context.allocations.arrays[std::exchange(handle, nullptr)];
  require(origin.x + extent.width <= array.extent.width);
  const std::size_t texel = array.rows.xsize / array.extent.width;
  rows = array.rows;
  origin.x *= texel;
  return texel;
}

void* symbol_bytes(Context& context, const void* symbol, std::size_t bytes, std::size_t offset) {
  if (bytes == 0) return nullptr;
  const Region region = context.modules.variable(context.device, symbol);
  require(region.holds(region.begin + offset, bytes));
  return reinterpret_cast<void*>(region.begin + offset);
}

template <typename Element>
void fill_row(std::byte* row, std::size_t count, unsigned value) {
  std::fill_n(reinterpret_cast<Element*>(row), count, static_cast<Element>(value));
}

}  // namespace

Copy make_copy(Context& context, const cudaMemcpy3DParms& parameters) {
  Copy copy = parameters;
  const std::size_t to_texel = resolve_array(context, copy.dstArray, copy.dstPtr, copy.dstPos, copy.extent);
  const std::size_t from_texel = resolve_array(context, copy.srcArray, copy.srcPtr, copy.srcPos, copy.extent);
  require(to_texel == from_texel || to_texel == 0 || from_texel == 0);
  copy.extent.width *= std::max({to_texel, from_texel, std::size_t{1}});
  check_copy(context, copy);
  return copy;
}

Copy make_copy(Context& context, void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
               std::size_t width, std::size_t height, cudaMemcpyKind kind) {
  Copy copy{};
  copy.dstPtr = {to, to_pitch, width, height};
  copy.srcPtr = {const_cast<void*>(from), from_pitch, width, height};
  copy.extent = {width, height, 1};
  copy.kind = kind;
  return make_copy(context, copy);
}

Copy make_copy(Context& context, void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return make_copy(context, to, bytes, from, bytes, bytes, 1, kind);
}

void require_direction(cudaMemcpyKind kind, cudaMemcpyKind with_host) {
  require(kind == with_host || kind == cudaMemcpyDeviceToDevice || kind == cudaMemcpyDefault,
          cudaErrorInvalidMemcpyDirection);
}

Copy copy_to_symbol(Context& context, const void* symbol, const void* from, std::size_t bytes, std::size_t offset,
                    cudaMemcpyKind kind) {
  void* to = symbol_bytes(context, symbol, bytes, offset);
  require_direction(kind, cudaMemcpyHostToDevice);
  return make_copy(context, to, from, bytes, kind);
}

Copy copy_from_symbol(Context& context, void* to, const void* symbol, std::size_t bytes, std::size_t offset,
                      cudaMemcpyKind kind) {
  const void* from = symbol_bytes(context, symbol, bytes, offset);
  require_direction(kind, cudaMemcpyDeviceToHost);
  return make_copy(context, to, from, bytes, kind);
}

Fill make_fill(Context& context, const cudaMemsetParams& parameters) {
  Fill fill = parameters;
  require(fill.elementSize == 1 || fill.elementSize == 2 || fill.elementSize == 4);
  const cudaExtent extent{fill.width * fill.elementSize, fill.height, 1};
  if (is_empty(extent)) return fill;
  if (fill.height == 1) fill.pitch = extent.width;
  require(fill.width <= fill.pitch / fill.elementSize && (address_of(fill.dst) | fill.pitch) % fill.elementSize == 0);
  check_box(context, {fill.dst, fill.pitch, extent.width, fill.height}, {}, extent, true);
  return fill;
}

void run_copy(Context& context, const Copy& copy) {
  check_copy(context, copy);
  if (is_empty(copy.extent)) return;
  for (std::size_t z = 0; z < copy.extent.depth; ++z)
    for (std::size_t y = 0; y < copy.extent.height; ++y)
      std::memmove(row_at(copy.dstPtr, copy.dstPos, y, z), row_at(copy.srcPtr, copy.srcPos, y, z), copy.extent.width);
}

void run_fill(Context& context, const Fill& fill) {
  make_fill(context, fill);
  const auto fill_one = fill.elementSize == 1   ? fill_row<std::uint8_t>
                        : fill.elementSize == 2 ? fill_row<std::uint16_t>
                                                : fill_row<std::uint32_t>;
  for (std::size_t y = 0; y < fill.height && fill.width != 0; ++y)
    fill_one(static_cast<std::byte*>(fill.dst) + y * fill.pitch, fill.width, fill.value);
}

}  // namespace bankshot::runtime
