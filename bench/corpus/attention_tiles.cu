// Attention with mma.sync, for heads of 64 halves. V is stored transposed, tile by tile.
#include "corpus.cuh"
#include "warp_matrices.cuh"

template <int Pitch>
__global__ void __launch_bounds__(128)
    attend(const half* q, const half* k, const half* v, float* out, int length, bool causal) {
  __shared__ __align__(16) half keys[64][Pitch], values[64][Pitch];
  const int lane = threadIdx.x % 32, head = blockIdx.y * length * 64, top = threadIdx.x / 32 * 16;
  const auto stage = [](half(&tile)[64][Pitch], const half* from) {
    for (int i = threadIdx.x; i < 512; i += 128)
      reinterpret_cast<uint4&>(tile[i / 8][i % 8 * 8]) = reinterpret_cast<const uint4*>(from)[i];
  };
  const auto multiply = [&](float(&sums)[8][4], const uint32_t(&left)[4][4], half(&tile)[64][Pitch]) {
    for (int d = 0; d < 4; ++d)
      for (int j = 0; j < 4; ++j) {
        uint32_t right[4];
        load_matrices(right, &tile[j * 16 + lane % 16][d * 16 + lane / 16 * 8]);
        mma(sums[2 * j], left[d], right[0], right[2]), mma(sums[2 * j + 1], left[d], right[1], right[3]);
      }
  };
  uint32_t queries[4][4], weights[4][4];
  stage(keys, q + head + blockIdx.x * 4096);
  __syncthreads();
  for (int d = 0; d < 4; ++d) load_matrices(queries[d], &keys[top + lane % 16][d * 16 + lane / 16 * 8]);
  float o[8][4] = {}, peak[2] = {}, total[2] = {};
  for (int tile = 0; tile < (causal ? blockIdx.x + 1 : length / 64); ++tile) {
    __syncthreads();
    stage(keys, k + head + tile * 4096), stage(values, v + head + tile * 4096);
    __syncthreads();
    float scores[8][4] = {};
    multiply(scores, queries, keys);
    for (int row = 0; row < 2; ++row) {
      float higher = peak[row];
      for (int j = 0; j < 8; ++j) higher = fmaxf(higher, fmaxf(scores[j][2 * row], scores[j][2 * row + 1]));
      for (int distance = 1; distance < 4; distance *= 2)
        higher = fmaxf(higher, __shfl_xor_sync(whole_warp, higher, distance));
      const float fade = exp2f(peak[row] - higher);
      peak[row] = higher, total[row] *= fade;
      for (int j = 0; j < 8; ++j) {
        const float first = exp2f(scores[j][2 * row] - higher), second = exp2f(scores[j][2 * row + 1] - higher);
        total[row] += first + second, o[j][2 * row] *= fade, o[j][2 * row + 1] *= fade;
        reinterpret_cast<half2&>(weights[j / 2][j % 2 * 2 + row]) = __floats2half2_rn(first, second);
      }
    }
    multiply(o, weights, values);
  }
  for (int i = 0; i < 32; ++i)
    out[head + (blockIdx.x * 64 + top + lane / 4 + i / 2 % 2 * 8) * 64 + i / 4 * 8 + lane % 4 * 2 + i % 2] =
        o[i / 4][i % 4] / total[i / 2 % 2];
}

int main() {
  for (const auto [heads, length] : {std::pair{12, 512}, {32, 2048}}) {
    const int size = heads * length * 64;
    half *q = random_numbers<half>(size), *k = random_numbers<half>(size), *v = random_numbers<half>(size);
    float* out = room_for(size);
    for (const bool causal : {false, true}) {
      variants();
      attend<64><<<dim3(length / 64, heads), 128>>>(q, k, v, out, length, causal);
      attend<72><<<dim3(length / 64, heads), 128>>>(q, k, v, out, length, causal);
    }
  }
  return finish();
}
