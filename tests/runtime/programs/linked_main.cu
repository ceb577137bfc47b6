// With linked_library.cu, needs -rdc=true.

#include <cstdio>

extern __device__ int offset;
__device__ float staged(float value);

__global__ void shift(float* values) { values[threadIdx.x] = staged(values[threadIdx.x]) + offset; }

int main() {
  float* values = nullptr;
  cudaMallocManaged(&values, 32 * sizeof(float));
  for (int i = 0; i < 32; ++i) values[i] = i;
  const int hundred = 100;
  cudaMemcpyToSymbol(offset, &hundred, sizeof hundred);
  shift<<<1, 32>>>(values);
  cudaDeviceSynchronize();
  cudaFuncAttributes attributes{};
  cudaFuncGetAttributes(&attributes, shift);
  std::printf("%g %zu\n", values[1], attributes.sharedSizeBytes);
}
