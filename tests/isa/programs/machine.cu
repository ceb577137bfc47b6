// Clocks, named barriers, and a kernel that cannot run beside some that can.
#include <cstdio>
#include <string>

__device__ unsigned long long nanoseconds() {
  unsigned long long now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

// The last block takes long to interpret, but would take a GPU less than a millisecond.
__global__ void wait_for_work(volatile int* data) {
  if (blockIdx.x + 1 == gridDim.x) {
    float sum = 1;
    for (int turn = 0; turn < 5'000; ++turn) sum = __sinf(sum) + 1;
    if (threadIdx.x == 0) data[1] = sum > 0;
    return;
  }
  for (const auto start = nanoseconds(); data[1] == 0;)
    if (nanoseconds() - start > 1'000'000) return (void)atomicAdd(const_cast<int*>(data), 1);
}

__global__ void time_out(volatile int* data) {
  const long long start = clock64();
  while (data[1] == 0 && clock64() - start < 5'000'000'000) continue;
  data[0] = (clock64() - start) / 1'000'000'000;
}

__global__ void delay(volatile int* data) {
  const auto start = nanoseconds();
  while (nanoseconds() - start < 30'000'000'000) continue;
  data[0] = (nanoseconds() - start) / 1'000'000'000;
}

__global__ void meet(volatile int* data) {
  atomicAdd(const_cast<int*>(data + 1), 1);
  for (const long long start = clock64(); data[1] < static_cast<int>(gridDim.x);)
    if (clock64() - start > 1'000'000) return (void)atomicAdd(const_cast<int*>(data), 1);
}

__global__ void any_barrier() { asm volatile("bar.sync %0, 64;" ::"r"(1 + threadIdx.x / 64)); }
__global__ void eighth_barrier() { asm volatile("bar.sync 7, 32;"); }

__global__ void __block_size__((32, 1, 1), (2, 1, 1)) tupled(volatile int* data) { data[0] = 1; }

int main(int /*argc*/, char** argv) {
  const std::string name = argv[1];
  constexpr int whole_multiprocessor = 120 << 10;
  int *data = nullptr, result = 0;
  cudaMalloc(&data, 8), cudaMemset(data, 0, 8);
  cudaFuncSetAttribute(meet, cudaFuncAttributeMaxDynamicSharedMemorySize, whole_multiprocessor);
  if (name == "wait_for_work") wait_for_work<<<4, 256>>>(data);
  if (name == "time_out") time_out<<<1, 1>>>(data);
  if (name == "delay") delay<<<1, 1>>>(data);
  if (name == "meet") meet<<<std::stoi(argv[2]), 1, whole_multiprocessor>>>(data);
  if (name == "tupled") tupled<<<1, 1>>>(data);
  cudaMemcpy(&result, data, 4, cudaMemcpyDeviceToHost);
  if (name == "any_barrier") cudaOccupancyMaxActiveBlocksPerMultiprocessor(&result, any_barrier, 128, 0);
  if (name == "eighth_barrier") cudaOccupancyMaxActiveBlocksPerMultiprocessor(&result, eighth_barrier, 32, 0);
  std::printf("%d\n", result);
  cudaFree(data);
}
