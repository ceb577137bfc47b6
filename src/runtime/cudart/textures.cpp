// Arrays and texture objects, in one and two dimensions.

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "model/error.hpp"
#include "runtime/cudart/arrays.hpp"
#include "runtime/cudart/call.hpp"
#include "runtime/properties.hpp"

using namespace bankshot;
using namespace bankshot::runtime;

namespace {

// CUDA 12's cudaResourceDesc ends here.
constexpr std::size_t resource_bytes = offsetof(cudaResourceDesc, res) + sizeof(cudaResourceDesc{}.res.pitch2D);

std::size_t limit(Context& context, cudaDeviceAttr id) { return device_attribute(context.device.profile(), id); }

// The fields of a texture that describe one texel.
Texture texel_of(const cudaChannelFormatDesc& description) {
  if (description.f > cudaChannelFormatKindNone)
    throw Error("textures in packed, planar or block-compressed formats are not supported");
  const int bits = description.x;
  const int channels = description.y == 0 ? 1 : description.z == 0 ? 2 : 4;
  const bool uniform = description.y == (channels > 1 ? bits : 0) && description.z == (channels > 2 ? bits : 0) &&
                       description.w == description.z;
  const bool known_width = bits == 32 || bits == 16 || (bits == 8 && description.f != cudaChannelFormatKindFloat);
  require(uniform && known_width && description.f != cudaChannelFormatKindNone, cudaErrorInvalidChannelDescriptor);
  return {.channel = static_cast<Texture::Channel>(description.f), .channel_bits = bits, .channels = channels};
}

std::size_t bytes_of(const Texture& texel) { return texel.channels * texel.channel_bits / 8; }

Texture texture_over(const cudaChannelFormatDesc& description, const cudaPitchedPtr& rows) {
  Texture texture = texel_of(description);
  texture.address = address_of(rows.ptr);
  texture.width = rows.xsize / bytes_of(texture);
  texture.height = rows.ysize;
  texture.pitch_bytes = rows.pitch;
  return texture;
}

Texture texture_over(Context& context, const cudaResourceDesc& resource) {
  if (resource.resType == cudaResourceTypeArray) {
    const Array& array = arrays()[resource.res.array.array];
    return texture_over(array.format, array.rows);
  }

  Texture texture;
  if (resource.resType == cudaResourceTypeLinear) {
    const auto& [start, description, bytes] = resource.res.linear;
    texture = texture_over(description, {start, bytes, bytes, 1});
    texture.linear_memory = true;
  } else {
    require(resource.resType == cudaResourceTypePitch2D);
    const auto& [start, description, width, height, pitch] = resource.res.pitch2D;
    const std::size_t row_bytes = width * bytes_of(texel_of(description));
    require(row_bytes <= pitch && pitch % limit(context, cudaDevAttrTexturePitchAlignment) == 0);
    texture = texture_over(description, {start, pitch, row_bytes, height});
  }
  require(texture.address != 0 && texture.address % limit(context, cudaDevAttrTextureAlignment) == 0);
  return texture;
}

void set_sampling(Texture& texture, const cudaTextureDesc& sampling) {
  if (sampling.sRGB != 0) throw Error("sRGB textures are not supported");
  const bool integers = texture.channel != Texture::Channel::floating;
  texture.normalized_read = sampling.readMode == cudaReadModeNormalizedFloat && integers;
  require(sampling.readMode != cudaReadModeNormalizedFloat || texture.channel_bits < 32, cudaErrorInvalidNormSetting);
  texture.linear_filter = sampling.filterMode == cudaFilterModeLinear;
  require(!texture.linear_filter || !integers || texture.normalized_read, cudaErrorInvalidFilterSetting);
  texture.normalized_coordinates = sampling.normalizedCoords != 0;
  std::ranges::copy(sampling.borderColor, texture.border.begin());
  for (int axis = 0; axis < 2; ++axis) {
    // Wrapping and mirroring need normalised coordinates, and clamp without them.
    const cudaTextureAddressMode mode = sampling.addressMode[axis];
    require(mode <= cudaAddressModeBorder);
    if (texture.normalized_coordinates || mode == cudaAddressModeBorder)
      texture.addressing[axis] = static_cast<Texture::Addressing>(mode);
  }
}

const TextureObject& texture_object(cudaTextureObject_t handle) {
  require(textures().contains(handle));
  return textures().at(handle);
}

}  // namespace

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t cudaDeviceGetTexture1DLinearMaxWidth(size_t* texels, const cudaChannelFormatDesc* /*description*/,
                                                 int device) {
  return call([&](Context& context) {
    require_device(device);
    pointee(texels) = limit(context, cudaDevAttrMaxTexture1DLinearWidth);
  });
}

cudaError_t cudaMalloc3DArray(cudaArray_t* result, const cudaChannelFormatDesc* description, cudaExtent extent,
                              unsigned flags) {
  return call([&](Context& context) {
    if (extent.depth != 0) throw Error("3D, layered and cubemap arrays are not supported, only 1D and 2D ones");
    const std::size_t row_bytes = extent.width * bytes_of(texel_of(pointee(description)));
    const std::size_t rows = std::max<std::size_t>(extent.height, 1);
    require(result != nullptr && extent.width != 0 && extent.width <= limit(context, cudaDevAttrMaxTexture2DWidth) &&
            rows <= limit(context, cudaDevAttrMaxTexture2DHeight));
    void* memory = context.allocations.allocate(row_bytes * rows, MemoryKind::device, "cudaMallocArray");
    *result =
        const_cast<cudaArray_t>(arrays().add({*description, extent, flags, {memory, row_bytes, row_bytes, rows}}));
  });
}

cudaError_t cudaMallocArray(cudaArray_t* result, const cudaChannelFormatDesc* description, size_t width, size_t height,
                            unsigned flags) {
  return cudaMalloc3DArray(result, description, {width, height, 0}, flags);
}

cudaError_t cudaFreeArray(cudaArray_t array) {
  return call([&](Context& context) {
    if (array == nullptr) return;
    context.allocations.free_device(arrays()[array].rows.ptr);
    arrays().remove(array);
  });
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* description, cudaExtent* extent, unsigned* flags,
                             cudaArray_t handle) {
  return call([&](Context&) {
    const Array& array = arrays()[handle];
    if (description != nullptr) *description = array.format;
    if (extent != nullptr) *extent = array.extent;
    if (flags != nullptr) *flags = array.flags;
  });
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* description, cudaArray_const_t array) {
  return call([&](Context&) { pointee(description) = arrays()[array].format; });
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* result, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* sampling, const cudaResourceViewDesc* view) {
  return call([&](Context& context) {
    if (view != nullptr) throw Error("textures with a cudaResourceViewDesc are not supported");
    require(result != nullptr);
    Texture texture = texture_over(context, pointee(resource));
    set_sampling(texture, pointee(sampling));
    *result = context.device.create_texture(texture);
    TextureObject& object = textures()[*result] = {{}, *sampling};
    std::memcpy(&object.resource, resource, resource_bytes);
  });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture) {
  return call([&](Context& context) {
    if (textures().erase(texture) == 1) context.device.destroy_texture(texture);
  });
}

cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc* resource, cudaTextureObject_t texture) {
  return call([&](Context&) { std::memcpy(&pointee(resource), &texture_object(texture).resource, resource_bytes); });
}

cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc* sampling, cudaTextureObject_t texture) {
  return call([&](Context&) { pointee(sampling) = texture_object(texture).sampling; });
}
