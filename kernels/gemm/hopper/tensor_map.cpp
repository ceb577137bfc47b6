#include "gemm/hopper/tensor_map.hpp"

#include <array>

#include "common/status.hpp"

namespace bankshot::kernels::hopper {
namespace {

// Asked of the runtime, so that nothing links libcuda and the library loads on a machine with no driver.
template <class Function>
Function* driver_function(const char* name) {
  void* function = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault, nullptr));
  require(function != nullptr, BANKSHOT_NO_DEVICE);
  return reinterpret_cast<Function*>(function);
}

// The driver wants a current context, which the runtime gives a thread only at its first call that needs one.
void ensure_context() {
  static const auto get_current = driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  CUcontext context = nullptr;
  if (get_current(&context) == CUDA_SUCCESS && context != nullptr) return;
  int device = 0;
  check(cudaGetDevice(&device));
  check(cudaSetDevice(device));
}

// A stride of 0 means a single entry.
struct Axis {
  int extent;
  int64_t stride;
};

CUtensorMap encode(const void* data, int inner, std::initializer_list<Axis> outer_axes, int box_inner, int box_outer) {
  static const auto encoder = driver_function<decltype(cuTensorMapEncodeTiled)>("cuTensorMapEncodeTiled");
  std::array<cuuint64_t, 4> extents{static_cast<cuuint64_t>(inner)}, strides{};
  cuuint32_t rank = 1;
  for (const auto& [extent, stride] : outer_axes) {
    strides[rank - 1] = stride != 0 ? stride * 2 : round_up(int64_t{inner} * 2, vector_bytes);
    extents[rank++] = stride != 0 ? extent : 1;
  }
  const cuuint32_t box[] = {static_cast<cuuint32_t>(box_inner), static_cast<cuuint32_t>(box_outer), 1, 1};
  const cuuint32_t element_strides[] = {1, 1, 1, 1};
  CUtensorMap map;
  ensure_context();
  const CUresult result = encoder(&map, CU_TENSOR_MAP_DATA_TYPE_UINT16, rank, const_cast<void*>(data), extents.data(),
                                  strides.data(), box, element_strides, CU_TENSOR_MAP_INTERLEAVE_NONE,
                                  box_inner == 64 ? CU_TENSOR_MAP_SWIZZLE_128B : CU_TENSOR_MAP_SWIZZLE_64B,
                                  CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  require(result == CUDA_SUCCESS, BANKSHOT_CUDA_ERROR);
  return map;
}

}  // namespace

CUtensorMap make_tensor_map(const TensorShape& shape, int box_inner, int box_outer) {
  return encode(shape.data, shape.inner, {{shape.outer, shape.ld}, {shape.batch, shape.batch_stride}}, box_inner,
                box_outer);
}

CUtensorMap make_sectioned_map(const TensorShape& shape, int section, int box_inner, int box_outer) {
  const Axis rows{shape.outer, shape.ld}, sections{shape.inner / section, section},
      batch{shape.batch, shape.batch_stride};
  return encode(shape.data, section, {rows, sections, batch}, box_inner, box_outer);
}

}  // namespace bankshot::kernels::hopper
