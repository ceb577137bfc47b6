// For sm_100 and sm_120: an ordinary kernel, which gets 32-byte accesses there, and an instruction that is new.
#include <cstdio>

struct alignas(32) Wide {
  float values[8];
};

__global__ void ordinary(Wide* data) {
  __shared__ Wide staged[32];
  Wide own = data[threadIdx.x];
  own.values[7] += threadIdx.x;
  staged[threadIdx.x] = own;
  __syncthreads();
  data[threadIdx.x] = staged[31 - threadIdx.x];
}

__global__ void novel(unsigned long long* pair) { asm("add.f32x2 %0, %0, %0;" : "+l"(*pair)); }

int main(int argc, char** /*argv*/) {
  Wide *data = nullptr, first{};
  cudaMalloc(&data, 32 * sizeof(Wide)), cudaMemset(data, 0, 32 * sizeof(Wide));
  ordinary<<<1, 32>>>(data);
  cudaMemcpy(&first, data, sizeof first, cudaMemcpyDeviceToHost);
  std::printf("%g\n", first.values[7]);
  std::fflush(stdout);
  if (argc > 1) novel<<<1, 1>>>(reinterpret_cast<unsigned long long*>(data));
  cudaDeviceSynchronize(), cudaFree(data);
}
