#include "gemm/hopper/tensor_map.hpp"

#include "common/status.hpp"

namespace bankshot::kernels::hopper {
namespace {

// Asked of the runtime, so that nothing links libcuda and the library loads on a machine with no driver.
auto find_encoder() {
  void* function = nullptr;
  check(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000, cudaEnableDefault, nullptr));
  require(function != nullptr, BANKSHOT_NO_DEVICE);
  return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(function);
}

}  // namespace

CUtensorMap make_tensor_map(const TensorShape& shape, int box_inner, int box_outer) {
  static const auto encode = find_encoder();
  const auto stride_bytes = [&](int64_t stride) -> cuuint64_t {
    return stride != 0 ? stride * 2 : round_up(int64_t{shape.inner} * 2, vector_bytes);
  };
  const cuuint64_t extents[] = {static_cast<cuuint64_t>(shape.inner), static_cast<cuuint64_t>(shape.outer),
                                static_cast<cuuint64_t>(shape.batch_stride != 0 ? shape.batch : 1)};
  const cuuint64_t strides[] = {stride_bytes(shape.ld), stride_bytes(shape.batch_stride)};
  const cuuint32_t box[] = {static_cast<cuuint32_t>(box_inner), static_cast<cuuint32_t>(box_outer), 1};
  const cuuint32_t element_strides[] = {1, 1, 1};
  CUtensorMap map;
  const CUresult result = encode(&map, CU_TENSOR_MAP_DATA_TYPE_UINT16, 3, const_cast<void*>(shape.data), extents,
                                 strides, box, element_strides, CU_TENSOR_MAP_INTERLEAVE_NONE,
                                 box_inner == 64 ? CU_TENSOR_MAP_SWIZZLE_128B : CU_TENSOR_MAP_SWIZZLE_64B,
                                 CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  require(result == CUDA_SUCCESS, BANKSHOT_CUDA_ERROR);
  return map;
}

}  // namespace bankshot::kernels::hopper
