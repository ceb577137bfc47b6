// Attention without tensor cores, for heads of 64 floats.
#include "corpus.cuh"

constexpr int width = 64;

__global__ void query_per_warp(const float* q, const float* k, const float* v, float* out, int length, bool causal) {
  const int row = thread_number() / 32, lane = threadIdx.x % 32, first = row / length * length;
  const float q0 = q[row * width + lane], q1 = q[row * width + lane + 32];
  float peak = -1e30f, total = 0, o0 = 0, o1 = 0;
  for (int key = first; key < (causal ? row + 1 : first + length); ++key) {
    const float score = warp_sum(q0 * k[key * width + lane] + q1 * k[key * width + lane + 32]);
    const float higher = fmaxf(peak, score), fade = __expf(peak - higher), weight = __expf(score - higher);
    o0 = o0 * fade + weight * v[key * width + lane], o1 = o1 * fade + weight * v[key * width + lane + 32];
    total = total * fade + weight, peak = higher;
  }
  out[row * width + lane] = o0 / total, out[row * width + lane + 32] = o1 / total;
}

__global__ void __launch_bounds__(64)
    query_per_thread(const float* q, const float* k, const float* v, float* out, int length) {
  __shared__ __align__(16) float keys[32][width], values[32][width];
  const int row = thread_number(), first = row / length * length;
  float query[width], o[width] = {}, total = 0;
  for (int d = 0; d < width; ++d) query[d] = q[row * width + d];
  for (int tile = first; tile < first + length; tile += 32) {
    __syncthreads();
    for (int j = 0; j < 32; ++j)
      keys[j][threadIdx.x] = k[(tile + j) * width + threadIdx.x],
      values[j][threadIdx.x] = v[(tile + j) * width + threadIdx.x];
    __syncthreads();
#pragma unroll 1
    for (int j = 0; j < 32; ++j) {
      float score = 0;
      for (int d = 0; d < width; ++d) score += query[d] * keys[j][d];
      const float weight = __expf(score / 8);
      total += weight;
      for (int d = 0; d < width; ++d) o[d] += weight * values[j][d];
    }
  }
  for (int d = 0; d < width; ++d) out[row * width + d] = o[d] / total;
}

int main() {
  for (const auto [heads, length] : {std::pair{8, 256}, {48, 512}}) {
    const int rows = heads * length;
    float *q = random_numbers(rows * width), *k = random_numbers(rows * width), *v = random_numbers(rows * width),
          *out = room_for(rows * width);
    variants();
    query_per_warp<<<rows / 4, 128>>>(q, k, v, out, length, false);
    query_per_thread<<<rows / 64, 64>>>(q, k, v, out, length);
    variants();
    query_per_warp<<<rows / 4, 128>>>(q, k, v, out, length, true);
  }
  return finish();
}
