// The descriptors that TMA reads.

#include <array>
#include <cstring>

#include "model/error.hpp"
#include "model/tensor_map.hpp"
#include "runtime/libcuda/call.hpp"

using namespace bankshot;
using namespace bankshot::runtime;

namespace {

// By CUtensorMapDataType.
constexpr std::array<std::uint8_t, 13> element_bytes{1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
constexpr std::uint64_t granule = 16;  // of addresses, strides and rows of a box

bool is_aligned(const void* pointer) { return address_of(pointer) % granule == 0; }

// All but the box.
TensorMap describe_tensor(const Context& context, CUtensorMapDataType type, cuuint32_t rank, void* address,
                          const cuuint64_t* extent, const cuuint64_t* stride, const cuuint32_t* element_stride,
                          CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                          CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  require(context.device.profile().has_tensor_maps(), CUDA_ERROR_NOT_SUPPORTED);
  require(is_aligned(address) && type < element_bytes.size() && rank >= 1 && rank <= TensorMap::max_rank);
  require(extent != nullptr && element_stride != nullptr && (stride != nullptr || rank == 1));
  require(swizzle <= CU_TENSOR_MAP_SWIZZLE_128B && promotion <= CU_TENSOR_MAP_L2_PROMOTION_L2_256B);
  require(fill == CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE || type >= CU_TENSOR_MAP_DATA_TYPE_FLOAT16);
  require(interleave == CU_TENSOR_MAP_INTERLEAVE_NONE || rank >= 3);
  if (interleave != CU_TENSOR_MAP_INTERLEAVE_NONE) throw Error("interleaved tensor maps are not supported");

  TensorMap map{.element = static_cast<TensorMap::Element>(type),
                .element_bytes = element_bytes[type],
                .rank = static_cast<std::uint8_t>(rank),
                .fill_nan = fill != CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
                .swizzle_bytes = static_cast<std::uint8_t>(swizzle == CU_TENSOR_MAP_SWIZZLE_NONE ? 0 : 16 << swizzle),
                .address = address_of(address)};
  for (cuuint32_t axis = 0; axis < rank; ++axis) {
    require(extent[axis] >= 1 && extent[axis] <= std::uint64_t{1} << 32);
    require(axis == 0 || (stride[axis - 1] % granule == 0 && stride[axis - 1] < std::uint64_t{1} << 40));
    require(element_stride[axis] >= 1 && element_stride[axis] <= 8);
    map.extent[axis] = extent[axis];
    map.stride_bytes[axis] = axis == 0 ? map.element_bytes : stride[axis - 1];
    map.element_stride[axis] = element_stride[axis];
  }
  return map;
}

void encode(const Context& context, const TensorMap& map, std::uint64_t box_elements, CUtensorMap* result) {
  const std::uint64_t row_bytes = map.box[0] * map.element_bytes;
  require(row_bytes % granule == 0 && (map.swizzle_bytes == 0 || row_bytes <= map.swizzle_bytes));
  require(result != nullptr &&
          box_elements * map.element_bytes <= context.device.profile().shared_bytes_per_multiprocessor);
  std::memset(result, 0, sizeof *result);
  std::memcpy(result, &map, sizeof map);
}

}  // namespace

CUresult cuTensorMapEncodeTiled(CUtensorMap* result, CUtensorMapDataType type, cuuint32_t rank, void* address,
                                const cuuint64_t* extent, const cuuint64_t* stride, const cuuint32_t* box,
                                const cuuint32_t* element_stride, CUtensorMapInterleave interleave,
                                CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
                                CUtensorMapFloatOOBfill fill) {
  return in_context([&](Context& context) {
    TensorMap map = describe_tensor(context, type, rank, address, extent, stride, element_stride, interleave, swizzle,
                                    promotion, fill);
    std::uint64_t elements = 1;
    for (cuuint32_t axis = 0; axis < rank; ++axis) {
      require(box != nullptr && box[axis] >= 1 && box[axis] <= TensorMap::max_box);
      elements *= (box[axis] + element_stride[axis] - 1) / element_stride[axis];
      map.box[axis] = box[axis];
    }
    encode(context, map, elements, result);
  });
}

CUresult cuTensorMapEncodeIm2col(CUtensorMap* result, CUtensorMapDataType type, cuuint32_t rank, void* address,
                                 const cuuint64_t* extent, const cuuint64_t* stride, const int* lower_corner,
                                 const int* upper_corner, cuuint32_t channels, cuuint32_t pixels,
                                 const cuuint32_t* element_stride, CUtensorMapInterleave interleave,
                                 CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
                                 CUtensorMapFloatOOBfill fill) {
  return in_context([&](Context& context) {
    TensorMap map = describe_tensor(context, type, rank, address, extent, stride, element_stride, interleave, swizzle,
                                    promotion, fill);
    require(rank >= 3 && lower_corner != nullptr && upper_corner != nullptr);
    require(channels >= 1 && channels <= TensorMap::max_box && pixels >= 1 && pixels <= TensorMap::max_pixels);
    const int limit = 1 << (16 / (rank - 2) - 1);  // the spatial axes share 16 bits
    for (cuuint32_t axis = 0; axis < rank - 2; ++axis) {
      for (const int corner : {lower_corner[axis], upper_corner[axis]}) require(corner >= -limit && corner < limit);
      require(static_cast<std::int64_t>(extent[axis + 1]) + upper_corner[axis] > lower_corner[axis]);
      map.lower_corner[axis] = lower_corner[axis];
      map.upper_corner[axis] = upper_corner[axis];
    }
    map.im2col = true;
    map.box[0] = channels;
    map.box[1] = pixels;
    encode(context, map, std::uint64_t{channels} * pixels, result);
  });
}

CUresult cuTensorMapReplaceAddress(CUtensorMap* encoded, void* address) {
  return in_context([&](Context&) {
    auto& map = reinterpret_cast<TensorMap&>(pointee(encoded));
    require(map.magic == TensorMap::valid_magic && is_aligned(address));
    map.address = address_of(address);
  });
}
