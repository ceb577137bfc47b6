// Moves each of Ascend's 37 types with each hint, under Bankshot's names and under Ascend's, and checks the bytes.

// CUDA 13 deprecates long4 and its kin.
#pragma nv_diag_suppress 1444
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#include <cstdio>
#include <vector>

#include "simt_api/asc_bf16.h"
#include "simt_api/asc_fp16.h"
#include "simt_api/device_functions.h"

constexpr int lanes = 32;
constexpr int ways = 4;

// The test reads these instructions back from the PTX, in this order.
template <class T>
__global__ void move(T* out, T* in) {
  const auto at = [](int way) { return way * lanes + threadIdx.x; };
  bankshot::stcg(out + at(0), bankshot::ldca(in + at(0)));
  bankshot::stwt(out + at(1), bankshot::ldcg(in + at(1)));
  asc_stcg(out + at(2), asc_ldca(in + at(2)));
  asc_stwt(out + at(3), asc_ldcg(in + at(3)));
}

// The form in which Ascend's manual writes a kernel.
__simt_vf__ __launch_bounds__(1024) inline void ascend_copy(__gm__ float* to, __gm__ float* from) {
  int i = threadIdx.x + blockIdx.x * blockDim.x;
  to[i] = asc_ldca(from + i);
}

// A hinted load sees the thread's own plain store before it, and a stored value converts to the address's type.
__global__ void in_program_order(float* out, float* in) {
  const int i = threadIdx.x;
  out[i] = in[i];
  const float seen = bankshot::ldcg(out + i);
  out[i] = 1;
  bankshot::stcg(out + i, 0);
  if (out[i] == 0) out[i] = seen;
}

// Whether `kernel` copies `count` elements and nothing on either side. They are aligned as T asks and no better.
template <class T>
bool copies(void (*kernel)(T*, T*), int blocks, int threads, size_t count) {
  const size_t margin = alignof(T), bytes = count * sizeof(T) + 2 * margin;
  std::vector<unsigned char> source(bytes), expected(bytes), result(bytes);
  for (size_t i = 0; i < bytes; ++i) source[i] = 1 + i * 37 % 251;
  for (size_t i = margin; i < bytes - margin; ++i) expected[i] = source[i];

  char *in = nullptr, *out = nullptr;
  cudaMalloc(&in, bytes);
  cudaMalloc(&out, bytes);
  cudaMemcpy(in, source.data(), bytes, cudaMemcpyHostToDevice);
  cudaMemset(out, 0, bytes);
  kernel<<<blocks, threads>>>(reinterpret_cast<T*>(out + margin), reinterpret_cast<T*>(in + margin));
  cudaMemcpy(result.data(), out, bytes, cudaMemcpyDeviceToHost);
  cudaFree(in);
  cudaFree(out);
  return result == expected;
}

template <class... Types>
int types_that_move() {
  return (copies<Types>(move<Types>, 1, lanes, ways * lanes) + ...);
}

int main() {
  const int moved =
      types_that_move<signed char, unsigned char, char2, uchar2, char4, uchar4, short, unsigned short, short2, ushort2,
                      short4, ushort4, int, unsigned, int2, uint2, int4, uint4, long, unsigned long, long2, ulong2,
                      long4, ulong4, long long, unsigned long long, longlong2, ulonglong2, longlong4, ulonglong4, float,
                      float2, float4, half, half2, bfloat16_t, bfloat16x2_t>();
  std::printf("%d of Ascend's types\n", moved);
  std::printf("%d other types\n", types_that_move<double, float3, char3>());
  if (copies(ascend_copy, 2, 1024, 2048)) std::puts("Ascend's form of kernel");
  if (copies(in_program_order, 1, lanes, lanes)) std::puts("program order");
}
