// The latencies and rates of L1, L2 and DRAM, and of atomics, in cycles of a multiprocessor.
#include <cstdint>

#include "measure.cuh"

constexpr size_t mebibyte = 1 << 20;

// Each load's address depends on the one before, which read 0.
template <bool ThroughL1>
__global__ void chase(uint32_t* data, int steps, uint32_t stride, uint32_t mask) {
  uint32_t at = 0;
  if (ThroughL1)
    for (int step = 0; step < steps; ++step) at = (at + stride + __ldca(data + at)) & mask;
  const Stopwatch stopwatch;
  for (int step = 0; step < steps; ++step)
    at = (at + stride + (ThroughL1 ? __ldca(data + at) : __ldcg(data + at))) & mask;
  if (at == 1) data[0] = 1;
}

__global__ void chase_atomics(uint32_t* data, int steps) {
  uint32_t at = 0;
  const Stopwatch stopwatch;
  for (int step = 0; step < steps; ++step) at += 1056 + atomicOr(data + at, 0);
  if (at == 1) data[0] = 1;
}

__global__ void fence_after_store(uint32_t* data, int steps) {
  const Stopwatch stopwatch;
  for (int step = 0; step < steps; ++step) {
    data[step * 1056] = 0;
    __threadfence();
  }
}

// Each warp keeps `Depth` lines in flight, from places that it alone reads. The cycles of a turn are their latency.
template <int Depth>
__global__ void __launch_bounds__(1024) keep_in_flight(const uint32_t* data, int turns, uint32_t mask) {
  const uint32_t threads = gridDim.x * blockDim.x;
  uint32_t at = blockIdx.x * blockDim.x + threadIdx.x;
  const Stopwatch stopwatch;
#pragma unroll 1
  for (int turn = 0; turn < turns; ++turn) {
    uint32_t zero = 0;
    for (int load = 0; load < Depth; ++load) zero |= __ldcg(data + ((at + load * threads) & mask));
    at += Depth * threads + zero;
  }
  if (at == 1) longest_stretch = 0;
}

template <int Depth>
void measure_under_load(const uint32_t* data, std::initializer_list<int> warp_counts) {
  for (const size_t bytes : {8 * mebibyte, 1024 * mebibyte})
    for (const int warps : warp_counts) {
      const int turns = 8192 / warps / Depth;
      const auto launch = [&] { keep_in_flight<Depth><<<multiprocessors(), warps * 32>>>(data, turns, bytes / 4 - 1); };
      std::printf("latency with %d warps of %d lines in flight, within %zu\t%.0f\n", warps, Depth, bytes,
                  cycles_of(launch, 2) / turns);
    }
}

// Of each 16 loads, `Misses` are of lines that nothing has read.
template <int Misses>
__global__ void __launch_bounds__(1024) hit_and_miss(uint32_t* data) {
  const uint32_t *near = data + threadIdx.x % 32, *far = data + 1024 + threadIdx.x;
  const int zero = data[0];
  uint32_t sum = 0;
  const Stopwatch stopwatch;
#pragma unroll 1
  for (int turn = 0; turn < 256; ++turn, near += zero, far += Misses * 1024)
    for (int i = 0; i < 16; ++i) sum ^= __ldca(i < Misses ? far + i * 1024 : near + i * 32);
  if (sum == 1) data[0] = 0;
}

// Lanes are `stride` words apart. With no arithmetic between them, the requests alone take the time.
template <bool Local, bool Stores>
__global__ void __launch_bounds__(1024) request_nearby(uint32_t* data, int stride) {
  volatile uint32_t own[20];
  const int first = data[0];
  const uint32_t* place = data + threadIdx.x % 32 * stride;
  uint32_t sum = 0;
  for (int i = 0; i < 20; ++i) own[i] = 0;
  const Stopwatch stopwatch;
#pragma unroll 1
  for (int turn = 0; turn < 64; ++turn, place += first)
    for (int i = 0; i < 16; ++i) {
      if (Stores) own[(first + turn) % 4 + i] = turn;
      if (!Stores) sum ^= Local ? own[(first + turn) % 4 + i] : __ldca(place + i * 32);
    }
  if (sum + own[first] == 1) data[0] = 0;
}

enum class Way { through_l1, past_l1, store, add_float, add_integer };
constexpr int requests = 512;

// Each warp makes requests whose lanes are `stride` elements apart, at scrambled places among `mask` + 1 elements.
template <Way How, class T>
__global__ void __launch_bounds__(1024) request(T* data, uint32_t stride, uint32_t mask) {
  const uint32_t lane = threadIdx.x % 32, first = scramble(blockIdx.x * 32 + threadIdx.x / 32) * 32;
  uint32_t sum = 0;
  const Stopwatch stopwatch;
#pragma unroll 8
  for (uint32_t step = 0; step < requests; ++step) {
    T* place = data + ((first + step * 32 * 1031 + lane * stride) & mask);
    if constexpr (How == Way::store) {
      __stcg(place, T{});
    } else if constexpr (How == Way::add_float) {
      atomicAdd(reinterpret_cast<float*>(place), 0.0f * stride);
    } else if constexpr (How == Way::add_integer) {
      atomicAdd(place, sum);
    } else {
      const T value = How == Way::through_l1 ? __ldca(place) : __ldcg(place);
      if constexpr (sizeof(T) == 16)
        sum += value.x ^ value.y ^ value.z ^ value.w;
      else
        sum += value;
    }
  }
  if (sum == 1) data[0] = T{};
}

// Cycles from one request of a multiprocessor to its next.
template <Way How, class T = uint32_t>
void measure(const char* name, void* data, size_t bytes, std::initializer_list<int> strides) {
  for (const int blocks : {1, multiprocessors()})
    for (const int stride : strides) {
      if (How == Way::through_l1 && blocks > 1) continue;
      const auto launch = [&] { request<How><<<blocks, 1024>>>(static_cast<T*>(data), stride, bytes / sizeof(T) - 1); };
      std::printf("%s of %zu bytes, %zu apart, within %zu, %d blocks\t%.2f\n", name, sizeof(T), stride * sizeof(T),
                  bytes, blocks, cycles_of(launch, 2) / requests / 32);
    }
}

int main() {
  uint32_t* data = zeroed<uint32_t>(256 * mebibyte);
  constexpr int steps = 1024;
  std::printf("L1 latency\t%.0f\n", cycles_of([&] { chase<true><<<1, 1>>>(data, steps, 32, 1023); }) / steps);
  std::printf("L2 latency\t%.0f\n", cycles_of([&] { chase<false><<<1, 1>>>(data, steps, 1056, ~0U); }) / steps);
  std::printf("DRAM latency\t%.0f\n",
              cycles_of([&] { chase<false><<<1, 1>>>(data + 8 * mebibyte, steps, 1056, ~0U); }, 1) / steps);
  std::printf("DRAM latency, a new page each time\t%.0f\n",
              cycles_of([&] { chase<false><<<1, 1>>>(data + 16 * mebibyte, 256, 524320, ~0U); }, 1) / 256);
  std::printf("atomic latency\t%.0f\n", cycles_of([&] { chase_atomics<<<1, 1>>>(data, steps); }) / steps);
  std::printf("fence after a store\t%.0f\n", cycles_of([&] { fence_after_store<<<1, 1>>>(data, steps); }) / steps);

  measure_under_load<1>(data, {1, 2, 4, 8, 16, 32});
  measure_under_load<2>(data, {16, 24, 32});
  measure_under_load<4>(data, {1, 8, 20, 24, 32});
  measure_under_load<8>(data, {1, 24, 32});
  measure_under_load<16>(data, {1, 32});
  const auto nearby = [&](const char* name, auto kernel, int stride) {
    std::printf("%s\t%.2f\n", name,
                cycles_of([&] { kernel<<<multiprocessors(), 1024>>>(data, stride); }) / (64 * 16 * 32));
  };
  nearby("L1 load of one word", request_nearby<false, false>, 0);
  nearby("L1 load of one line", request_nearby<false, false>, 1);
  std::printf("16 L1 loads, 2 of them misses\t%.2f\n",
              cycles_of([&] { hit_and_miss<2><<<1, 1024>>>(data); }) / (256 * 32));
  std::printf("16 L1 loads, 4 of them misses\t%.2f\n",
              cycles_of([&] { hit_and_miss<4><<<1, 1024>>>(data); }) / (256 * 32));
  nearby("local load", request_nearby<true, false>, 1);
  nearby("local store", request_nearby<true, true>, 1);

  measure<Way::through_l1>("L1 load", data, 128 << 10, {0, 1, 2, 4, 8, 9, 16, 32, 33, 40, 129, 1024, 1025});
  measure<Way::through_l1, uint4>("L1 load", data, 128 << 10, {0, 1, 2, 8, 9, 256, 257});
  measure<Way::through_l1>("L1 miss", data, 16 * mebibyte, {1, 2, 8, 32, 1057});
  measure<Way::past_l1>("L2 load", data, 16 * mebibyte, {0, 1, 8, 16, 32, 1057});
  measure<Way::past_l1, uint4>("L2 load", data, 16 * mebibyte, {1});
  measure<Way::past_l1>("L2 load", data, 128, {1});
  measure<Way::past_l1>("DRAM load", data, 1024 * mebibyte, {1, 8, 16, 32, 100057});
  measure<Way::past_l1, uint4>("DRAM load", data, 1024 * mebibyte, {1});
  measure<Way::store>("L2 store", data, 16 * mebibyte, {0, 1, 2, 8, 32, 1057});
  measure<Way::store, uint4>("L2 store", data, 16 * mebibyte, {1, 2, 8});
  measure<Way::store>("DRAM store", data, 1024 * mebibyte, {1, 8, 100057});
  measure<Way::add_float>("float atomic", data, 16 * mebibyte, {0, 1, 8, 1057});
  measure<Way::add_integer>("integer atomic", data, 16 * mebibyte, {0, 1, 1057});
  for (const size_t bytes : {4, 32, 128, 256, 512, 1024, 4096, 16384}) {
    measure<Way::add_float>("float atomic", data, bytes, {1, 33});
    measure<Way::add_integer>("integer atomic", data, bytes, {1, 33});
  }
}
