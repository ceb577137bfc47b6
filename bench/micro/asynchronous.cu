// The latencies and rates of TMA, cp.async, mbarriers and wgmma, in cycles.
#include "../corpus/hopper.cuh"
#include "measure.cuh"

constexpr int turns = 256;

__global__ void bulk_copies(const char* data, int bytes, int in_flight, int blocks_apart, int within) {
  extern __shared__ __align__(1024) char memory[];
  __shared__ Mbarrier landed;
  landed.initialise(1);
  const Stopwatch stopwatch;
  for (int turn = 0; turn < turns; ++turn) {
    landed.expect(bytes * in_flight);
    for (int copy = 0; copy < in_flight; ++copy)
      bulk_load(memory + copy * bytes, data + ((blockIdx.x * blocks_apart + turn) * in_flight + copy) * bytes % within,
                bytes, landed);
    landed.wait(turn);
  }
}

// As in a product of matrices: the blocks form rows of `width`, and each reads its row's stream and its column's.
__global__ void shared_streams(const char* data, int width) {
  extern __shared__ __align__(1024) char memory[];
  __shared__ Mbarrier landed[8];
  for (Mbarrier& barrier : landed) barrier.initialise(1);
  const int row = blockIdx.x / width, column = width == 1 ? gridDim.x + row : gridDim.x + blockIdx.x % width;
  const Stopwatch stopwatch;
  for (int turn = 0; turn < turns + 8; ++turn) {
    Mbarrier& barrier = landed[turn % 8];
    if (turn >= 8) barrier.wait(turn / 8 - 1);
    if (turn >= turns) continue;
    barrier.expect(16384);
    bulk_load(memory + turn % 8 * 16384, data + (row * 8 + turn % 8) * 8192, 8192, barrier);
    bulk_load(memory + turn % 8 * 16384 + 8192, data + (column * 8 + turn % 8) * 8192, 8192, barrier);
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
  char* data = zeroed<char>(1 << 30);
  check(cudaFuncSetAttribute(bulk_copies, cudaFuncAttributeMaxDynamicSharedMemorySize, 128 << 10));
  for (const int blocks : {1, multiprocessors()})
    for (const auto [bytes, in_flight] : {std::pair{128, 1}, {128, 32}, {4096, 1}, {16384, 1}, {16384, 8}})
      std::printf("%d bulk copies of %d bytes from L2, %d blocks\t%.0f\n", in_flight, bytes, blocks,
                  cycles_of([&, bytes = bytes, in_flight = in_flight] {
                    bulk_copies<<<blocks, 1, 128 << 10>>>(data, bytes, in_flight, 7, 16 << 20);
                  }) / turns);
  for (const int bytes : {128, 1024, 4096, 8192, 16384})
    std::printf("bulk copy of %d bytes from DRAM\t%.0f\n", bytes,
                cycles_of(
                    [&] {
                      cudaMemset(data + (768 << 20), 0, 256 << 20);
                      bulk_copies<<<multiprocessors(), 1, 128 << 10>>>(data, bytes, 1, turns, 1 << 30);
                    },
                    1) /
                    turns);
  check(cudaFuncSetAttribute(shared_streams, cudaFuncAttributeMaxDynamicSharedMemorySize, 128 << 10));
  for (const int width : {1, 8, 16, 32, 64})
    std::printf("16384 bytes from L2, shared in rows of %d blocks\t%.0f\n", width,
                cycles_of([&] { shared_streams<<<multiprocessors(), 1, 128 << 10>>>(data, width); }) / turns);
  std::printf("cp.async from L2\t%.0f\n", cycles_of([&] { small_copies<<<1, 32>>>(data); }) / turns);
  std::printf("mbarrier phase\t%.0f\n", cycles_of([&] { mbarrier_phases<<<1, 1>>>(); }) / turns);
  measure_wgmma<32>(reinterpret_cast<float*>(data));
  measure_wgmma<64>(reinterpret_cast<float*>(data));
  measure_wgmma<128>(reinterpret_cast<float*>(data));
  measure_wgmma<256>(reinterpret_cast<float*>(data));
}
