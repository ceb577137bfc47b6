// A median filter, the game of life, and a convolution with its weights in several places.
#include "../corpus.cuh"

constexpr int side = 2048;
__device__ int at(int x, int y) { return min(max(y, 0), side - 1) * side + min(max(x, 0), side - 1); }

template <bool Unrolled>
__global__ void median(const float* in, float* out) {
  const int x = thread_number(), y = blockIdx.y * blockDim.y + threadIdx.y;
  float window[9];
#pragma unroll
  for (int i = 0; i < 9; ++i) window[i] = in[at(x + i % 3 - 1, y + i / 3 - 1)];
#pragma unroll(Unrolled ? 5 : 1)
  for (int i = 0; i < 5; ++i)
#pragma unroll(Unrolled ? 8 : 1)
    for (int j = i + 1; j < 9; ++j) {
      const float low = fminf(window[i], window[j]);
      window[j] = fmaxf(window[i], window[j]), window[i] = low;
    }
  out[y * side + x] = window[4];
}

__global__ void life(const uint8_t* in, uint8_t* out) {
  const int x = thread_number(), y = blockIdx.y * blockDim.y + threadIdx.y;
  int around = -in[at(x, y)];
  for (int i = 0; i < 9; ++i) around += in[at(x + i % 3 - 1, y + i / 3 - 1)];
  out[y * side + x] = around == 3 || (around == 2 && in[at(x, y)]);
}

__constant__ float constant_taps[63];

template <bool Constant, bool Staged>
__global__ void convolve(const float* in, const float* taps, float* out, int count) {
  __shared__ float staged[256 + 64];
  if (Staged) {
    for (int i = threadIdx.x; i < 256 + count; i += 256) staged[i] = in[blockIdx.x * 256 + i];
    __syncthreads();
  }
  float sum = 0;
  for (int i = 0; i < count; ++i)
    sum += (Staged ? staged[threadIdx.x + i] : in[thread_number() + i]) * (Constant ? constant_taps[i] : taps[i]);
  out[thread_number()] = sum;
}

int main() {
  float *in = random_numbers(side * side + 64), *out = room_for(side * side), *taps = random_numbers(63);
  variants();
  median<false><<<dim3(side / 32, side / 8), dim3(32, 8)>>>(in, out);
  median<true><<<dim3(side / 32, side / 8), dim3(32, 8)>>>(in, out);
  median<true><<<dim3(side / 4, side / 64), dim3(4, 64)>>>(in, out);
  uint8_t* cells = array_of<uint8_t>(side * side, [](size_t i) { return scramble(i) % 3 == 0; });
  variants();
  life<<<dim3(side / 16, side / 16), dim3(16, 16)>>>(cells, reinterpret_cast<uint8_t*>(out));
  life<<<dim3(side / 32, side), 32>>>(cells, reinterpret_cast<uint8_t*>(out));
  variants();
  convolve<false, false><<<side * side / 256, 256>>>(in, taps, out, 63);
  convolve<true, false><<<side * side / 256, 256>>>(in, taps, out, 63);
  convolve<true, true><<<side * side / 256, 256>>>(in, taps, out, 63);
  return finish();
}
