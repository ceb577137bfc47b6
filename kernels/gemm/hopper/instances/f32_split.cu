#include "gemm/hopper/direct_epilogue.cuh"
#include "gemm/hopper/kernel.cuh"
#include "gemm/hopper/split_mainloop.cuh"

namespace bankshot::kernels::hopper {

Instance f32_split() {
  return instance_of<Policies<float, find_config(Family::split, 128), SplitMainloop, DirectEpilogue>>();
}

}  // namespace bankshot::kernels::hopper
