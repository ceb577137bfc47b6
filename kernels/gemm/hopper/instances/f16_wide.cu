#include "gemm/hopper/direct_epilogue.cuh"
#include "gemm/hopper/kernel.cuh"
#include "gemm/hopper/mainloop.cuh"

namespace bankshot::kernels::hopper {

Instance f16_wide() {
  return instance_of<Policies<__half, find_config(Family::wide, 128), Mainloop, DirectEpilogue>>();
}

}  // namespace bankshot::kernels::hopper
