// The gate as a pass of its own, for the products whose kernel cannot apply it.
#include "common/elements.cuh"
#include "common/launch.hpp"
#include "gemm/activations.cuh"
#include "gemm/launchers.hpp"
#include "instructions/sync.cuh"

namespace bankshot::kernels {
namespace {

constexpr int threads = 256;

template <class T>
__global__ void __launch_bounds__(threads) apply_gates(const __grid_constant__ GatePass pass) {
  let_next_kernel_start();
  const uint64_t element = uint64_t{blockIdx.x} * threads + threadIdx.x;
  const int64_t row_in_batch = element / pass.cols, col = element % pass.cols;
  const int64_t matrix = row_in_batch / pass.rows, row = row_in_batch % pass.rows;
  wait_for_previous_kernel();
  if (matrix >= pass.batch) return;

  const float* gate = pass.product + row_in_batch * 2 * pass.cols + col;
  float activated = *gate;
  activate<1>(&activated, pass.activation);
  const int64_t offset = pass.d.layout == BANKSHOT_ROW_MAJOR ? row * pass.d.ld + col : col * pass.d.ld + row;
  static_cast<T*>(const_cast<void*>(pass.d.data))[matrix * pass.d.batch_stride + offset] =
      static_cast<T>(activated * gate[pass.cols]);
}

}  // namespace

void launch_gate(const GatePass& pass, int dtype, const Device& device, cudaStream_t stream) {
  const Launch launch{.blocks = ceil_div(pass.batch * pass.rows * pass.cols, threads),
                      .threads = threads,
                      .starts_early = device.is_hopper(),
                      .stream = stream};
  with_type(dtype, [&]<class T>(T) { enqueue(apply_gates<T>, launch, pass); });
}

}  // namespace bankshot::kernels
