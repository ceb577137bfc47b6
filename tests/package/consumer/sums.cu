// Fills every STRIDE-th element with a kernel of its own, then doubles the array with Bankshot's add.
// usage: sums STRIDE
#include <bankshot/bankshot.hpp>
#include <cstdlib>

constexpr int threads = 1 << 15;

__global__ void fill(float* values, int stride) {
  values[(blockIdx.x * blockDim.x + threadIdx.x) * stride] = 21;  // coalesced only when the stride is 1
}

int main(int /*argc*/, char** argv) {
  const int stride = std::atoi(argv[1]);
  const int count = threads * stride;
  float* values = nullptr;
  cudaMallocManaged(&values, count * sizeof(float));
  fill<<<threads / 128, 128>>>(values, stride);

  bankshot::AddArgs<float> sum{1, count};
  sum.a = sum.b = sum.out = bankshot::row_major(values, count);
  return bankshot::add(sum).ok() && cudaDeviceSynchronize() == cudaSuccess && values[0] == 42 ? 0 : 1;
}
