// The descriptors that TMA reads.

#include <array>
#include <cstring>

#include "model/error.hpp"
#include "model/tensor_map.hpp"
#include "runtime/context.hpp"

using namespace bankshot;
using namespace bankshot::runtime;

namespace {

// By CUtensorMapDataType.
constexpr std::array<std::uint8_t, 13> element_bytes{1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
constexpr std::uint64_t granule = 16;  // of addresses, strides and rows of a box

bool is_aligned(const void* pointer) { return address_of(pointer) % granule == 0; }

}  // namespace

CUresult cuTensorMapEncodeTiled(CUtensorMap* result, CUtensorMapDataType type, cuuint32_t rank, void* address,
                                const cuuint64_t* extent, const cuuint64_t* stride, const cuuint32_t* box,
                                const cuuint32_t* element_stride, CUtensorMapInterleave interleave,
                                CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
                                CUtensorMapFloatOOBfill fill) {
  return driver_call([&](Context& context) {
    require(context.device.profile().compute_capability >= 90, cudaErrorNotSupported);
    require(result != nullptr && is_aligned(address));
    require(type < element_bytes.size() && rank >= 1 && rank <= TensorMap::max_rank);
    require(extent != nullptr && box != nullptr && element_stride != nullptr && (stride != nullptr || rank == 1));
    require(swizzle <= CU_TENSOR_MAP_SWIZZLE_128B && promotion <= CU_TENSOR_MAP_L2_PROMOTION_L2_256B);
    require(fill == CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE || type >= CU_TENSOR_MAP_DATA_TYPE_FLOAT16);
    require(interleave == CU_TENSOR_MAP_INTERLEAVE_NONE || rank >= 3);
    if (interleave != CU_TENSOR_MAP_INTERLEAVE_NONE) throw Error("interleaved tensor maps are not supported");

    TensorMap map{
        .element = static_cast<TensorMap::Element>(type),
        .element_bytes = element_bytes[type],
        .rank = static_cast<std::uint8_t>(rank),
        .fill_nan = fill != CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
        .address = address_of(address),
        .swizzle_bytes = static_cast<std::uint8_t>(swizzle == CU_TENSOR_MAP_SWIZZLE_NONE ? 0 : 16 << swizzle)};
    std::uint64_t box_bytes = map.element_bytes;
    for (cuuint32_t axis = 0; axis < rank; ++axis) {
      require(extent[axis] >= 1 && extent[axis] <= std::uint64_t{1} << 32);
      require(axis == 0 || (stride[axis - 1] % granule == 0 && stride[axis - 1] < std::uint64_t{1} << 40));
      require(box[axis] >= 1 && box[axis] <= 256 && element_stride[axis] >= 1 && element_stride[axis] <= 8);
      box_bytes *= (box[axis] + element_stride[axis] - 1) / element_stride[axis];
      map.extent[axis] = extent[axis];
      map.stride_bytes[axis] = axis == 0 ? map.element_bytes : stride[axis - 1];
      map.box[axis] = box[axis];
      map.element_stride[axis] = element_stride[axis];
    }
    const std::uint64_t row_bytes = box[0] * map.element_bytes;
    require(row_bytes % granule == 0 && (map.swizzle_bytes == 0 || row_bytes <= map.swizzle_bytes));
    require(box_bytes <= context.device.profile().shared_bytes_per_multiprocessor);
    std::memset(result, 0, sizeof *result);
    std::memcpy(result, &map, sizeof map);
  });
}

CUresult cuTensorMapReplaceAddress(CUtensorMap* encoded, void* address) {
  return driver_call([&](Context&) {
    auto& map = reinterpret_cast<TensorMap&>(pointee(encoded));
    require(map.magic == TensorMap::valid_magic && is_aligned(address));
    map.address = address_of(address);
  });
}
