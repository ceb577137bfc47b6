#include "runtime/cudart/copies.hpp"

#include <algorithm>
#include <utility>

#include "runtime/cudart/arrays.hpp"
#include "runtime/cudart/registry.hpp"

namespace bankshot::runtime {
namespace {

// Puts an array's memory in its place. Returns the size of a texel, or 0 if this side is no array.
std::size_t resolve_array(cudaArray_t handle, cudaPitchedPtr& rows, cudaPos& origin, cudaExtent extent) {
  if (handle == nullptr) return 0;
  require(rows.ptr == nullptr);
  const Array& array = arrays()[handle];
  require(origin.x + extent.width <= array.extent.width);
  const std::size_t texel = array.rows.xsize / array.extent.width;
  rows = array.rows;
  origin.x *= texel;
  return texel;
}

Rows rows_of(const cudaPitchedPtr& rows, cudaPos origin, bool on_device) {
  return {rows.ptr, rows.pitch, rows.ysize, {origin.x, origin.y, origin.z}, on_device};
}

void* symbol_bytes(Context& context, const void* symbol, std::size_t bytes, std::size_t offset) {
  if (bytes == 0) return nullptr;
  const Region region = Registry::get().variable(context, symbol);
  require(offset <= region.bytes);
  return pointer_to(region.begin + offset);
}

}  // namespace

Copy copy_of(Context& context, const cudaMemcpy3DParms& parameters) {
  auto [from_array, from_origin, from, to_array, to_origin, to, box, kind] = parameters;
  const std::size_t to_texel = resolve_array(to_array, to, to_origin, box);
  const std::size_t from_texel = resolve_array(from_array, from, from_origin, box);
  require(to_texel == from_texel || to_texel == 0 || from_texel == 0);
  require(kind >= cudaMemcpyHostToHost && kind <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  const Extent extent{box.width * std::max({to_texel, from_texel, std::size_t{1}}), box.height, box.depth};
  const bool within_device = kind == cudaMemcpyDeviceToDevice;
  try {
    return make_copy(context, rows_of(to, to_origin, within_device || kind == cudaMemcpyHostToDevice),
                     rows_of(from, from_origin, within_device || kind == cudaMemcpyDeviceToHost), extent);
  } catch (const Failure&) {
    const bool fits = to_origin.x + extent.x <= to.pitch && from_origin.x + extent.x <= from.pitch;
    require(fits || extent.y == 1, cudaErrorInvalidPitchValue);
    throw;
  }
}

Copy copy_of(Context& context, void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
             std::size_t width, std::size_t height, cudaMemcpyKind kind) {
  cudaMemcpy3DParms parameters{};
  parameters.dstPtr = {to, to_pitch, width, height};
  parameters.srcPtr = {const_cast<void*>(from), from_pitch, width, height};
  parameters.extent = {width, height, 1};
  parameters.kind = kind;
  return copy_of(context, parameters);
}

Copy copy_of(Context& context, void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return copy_of(context, to, bytes, from, bytes, bytes, 1, kind);
}

void require_direction(cudaMemcpyKind kind, cudaMemcpyKind with_host) {
  require(kind == with_host || kind == cudaMemcpyDeviceToDevice || kind == cudaMemcpyDefault,
          cudaErrorInvalidMemcpyDirection);
}

Copy copy_to_symbol(Context& context, const void* symbol, const void* from, std::size_t bytes, std::size_t offset,
                    cudaMemcpyKind kind) {
  void* to = symbol_bytes(context, symbol, bytes, offset);
  require_direction(kind, cudaMemcpyHostToDevice);
  return copy_of(context, to, from, bytes, kind);
}

Copy copy_from_symbol(Context& context, void* to, const void* symbol, std::size_t bytes, std::size_t offset,
                      cudaMemcpyKind kind) {
  const void* from = symbol_bytes(context, symbol, bytes, offset);
  require_direction(kind, cudaMemcpyDeviceToHost);
  return copy_of(context, to, from, bytes, kind);
}

cudaMemcpy3DParms parameters_of(const Copy& copy) {
  const auto origin = [](const Rows& rows) { return cudaPos{rows.origin.x, rows.origin.y, rows.origin.z}; };
  const auto pitched = [&](const Rows& rows) {
    return cudaPitchedPtr{rows.data, rows.pitch, copy.extent.x, rows.rows_per_layer};
  };
  const cudaMemcpyKind kind = copy.to.on_device
                                  ? (copy.from.on_device ? cudaMemcpyDeviceToDevice : cudaMemcpyHostToDevice)
                              : copy.from.on_device ? cudaMemcpyDeviceToHost
                                                    : cudaMemcpyDefault;
  return {nullptr,
          origin(copy.from),
          pitched(copy.from),
          nullptr,
          origin(copy.to),
          pitched(copy.to),
          {copy.extent.x, copy.extent.y, copy.extent.z},
          kind};
}

}  // namespace bankshot::runtime
