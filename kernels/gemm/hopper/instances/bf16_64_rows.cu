#include "gemm/hopper/kernel.cuh"
#include "gemm/hopper/mainloop.cuh"
#include "gemm/hopper/staged_epilogue.cuh"

namespace bankshot::kernels::hopper {

Instance bf16_64_rows() {
  return instance_of<Policies<__nv_bfloat16, find_config(Family::hopper, 64), Mainloop, StagedEpilogue>>();
}

}  // namespace bankshot::kernels::hopper
