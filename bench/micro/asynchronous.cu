// The latencies and rates of TMA, cp.async, mbarriers and wgmma, in cycles.
#include "../corpus/hopper.cuh"
#include "measure.cuh"

constexpr int turns = 256;

__global__ void bulk_copies(const char* data, int bytes, int in_flight) {
  extern __shared__ __align__(1024) char memory[];
  __shared__ Mbarrier landed;
  landed.initialise(1);
  const Stopwatch stopwatch;
  for (int turn = 0; turn < turns; ++turn) {
    landed.expect(bytes * in_flight);
    for (int copy = 0; copy < in_flight; ++copy)
      bulk_load(memory + copy * bytes, data + ((blockIdx.x * 7 + turn) * in_flight + copy) * bytes % (16 << 20), bytes,
                landed);
    landed.wait(turn);
  }
}

__global__ void small_copies(const char* data) {
  __shared__ uint4 memory[32];
  const Stopwatch stopwatch;
  for (int turn = 0; turn < turns; ++turn) {
    copy_16_bytes(memory + threadIdx.x, data + turn * 4224 + threadIdx.x * 16);
    asm volatile("cp.async.wait_all;" ::: "memory");
  }
}

__global__ void mbarrier_phases() {
  __shared__ Mbarrier barrier;
  barrier.initialise(1);
  const Stopwatch stopwatch;
  for (int turn = 0; turn < turns; ++turn) {
    barrier.arrive();
    barrier.wait(turn);
  }
}

// Batches of `Batch` products of 64 x N x 16, each waited for.
template <int N, int Batch>
__global__ void __launch_bounds__(256) products(float* out) {
  extern __shared__ __align__(1024) char memory[];
  float sums[N / 2] = {};
  {
    const Stopwatch stopwatch;
    for (int turn = 0; turn < turns; ++turn) {
      begin_wgmmas();
#pragma unroll
      for (int k = 0; k < Batch; ++k)
        wgmma(sums, descriptor(memory + k % 4 * 32), descriptor(memory + 8192 + k % 4 * 32));
      finish_wgmmas<0>(sums);
    }
  }
  for (const float sum : sums) out[threadIdx.x] += sum;
}

template <int N>
void measure_wgmma(float* out) {
  std::printf("wgmma n%d latency\t%.0f\n", N, cycles_of([&] { products<N, 1><<<1, 128, 48 << 10>>>(out); }) / turns);
  std::printf("wgmma n%d, 4 in a row\t%.0f\n", N,
              cycles_of([&] { products<N, 4><<<1, 128, 48 << 10>>>(out); }) / turns);
  std::printf("wgmma n%d interval\t%.1f\n", N,
              cycles_of([&] { products<N, 16><<<1, 256, 48 << 10>>>(out); }) / turns / 32);
}

int main() {
  char* data = zeroed<char>(32 << 20);
  check(cudaFuncSetAttribute(bulk_copies, cudaFuncAttributeMaxDynamicSharedMemorySize, 128 << 10));
  for (const int blocks : {1, multiprocessors()})
    for (const auto [bytes, in_flight] : {std::pair{128, 1}, {128, 32}, {4096, 1}, {16384, 1}, {16384, 8}})
      std::printf("%d bulk copies of %d bytes from L2, %d blocks\t%.0f\n", in_flight, bytes, blocks,
                  cycles_of([&, bytes = bytes, in_flight = in_flight] {
                    bulk_copies<<<blocks, 1, 128 << 10>>>(data, bytes, in_flight);
                  }) / turns);
  std::printf("cp.async from L2\t%.0f\n", cycles_of([&] { small_copies<<<1, 32>>>(data); }) / turns);
  std::printf("mbarrier phase\t%.0f\n", cycles_of([&] { mbarrier_phases<<<1, 1>>>(); }) / turns);
  measure_wgmma<32>(reinterpret_cast<float*>(data));
  measure_wgmma<64>(reinterpret_cast<float*>(data));
  measure_wgmma<128>(reinterpret_cast<float*>(data));
  measure_wgmma<256>(reinterpret_cast<float*>(data));
}
