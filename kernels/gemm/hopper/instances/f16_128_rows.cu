#include "gemm/hopper/kernel.cuh"
#include "gemm/hopper/mainloop.cuh"
#include "gemm/hopper/staged_epilogue.cuh"

namespace bankshot::kernels::hopper {

Instance f16_128_rows() {
  return instance_of<Policies<__half, find_config(Family::hopper, 128), Mainloop, StagedEpilogue>>();
}

}  // namespace bankshot::kernels::hopper
