// Attention over a sliding window, on tensor cores. docs/wrong-numbers.md debugs it: -DMENDED=0 puts in three slips
// that every author of such a kernel has made, and each higher number takes one out.
#include <cuda_fp16.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <vector>

#ifndef MENDED
#define MENDED 3
#endif

constexpr int dim = 64, tile = 64, window = 32;

// A row of a tile is eight chunks of 16 bytes, which are swizzled so that ldmatrix has no conflicts.
__device__ int swizzled(int row, int chunk) { return row * dim + (chunk ^ row % 8) * 8; }
__device__ int plain(int row, int chunk) { return row * dim + chunk * 8; }

template <bool Transposed>
__device__ void ldmatrix(uint32_t (&to)[4], const half* row) {
  const auto address = static_cast<uint32_t>(__cvta_generic_to_shared(row));
  if (Transposed)  // NOLINT(bugprone-branch-clone): the instructions differ
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(address));
  else
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(address));
}

// sums (16 x 8) += a (16 x 16) * b (16 x 8). A lane has two neighbours in one row, and two in the row eight below.
__device__ void mma(float (&sums)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

__device__ uint32_t pack(float low, float high) {
  const half2 pair = __floats2half2_rn(low, high);
  return reinterpret_cast<const uint32_t&>(pair);
}

__device__ void load_tile(half* to, const half* from) {
  for (int chunk = threadIdx.x; chunk < tile * 8; chunk += blockDim.x)
    reinterpret_cast<uint4&>(to[swizzled(chunk / 8, chunk % 8)]) = reinterpret_cast<const uint4*>(from)[chunk];
}

// A block takes 64 queries, and each of its four warps 16 of those.
__global__ void attention(const half* q, const half* k, const half* v, float* out) {
  extern __shared__ half memory[];
  half* queries = memory;
  half* keys = queries + tile * dim;
  half* values = keys + tile * dim;
  const int lane = threadIdx.x % 32, top = threadIdx.x / 32 * 16, query = blockIdx.x * tile + top + lane / 4;
  float sums[8][4] = {}, peak[2] = {-INFINITY, -INFINITY}, total[2] = {};
  load_tile(queries, q + blockIdx.x * tile * dim);

  for (int first = 0; first <= blockIdx.x * tile; first += tile) {
    load_tile(keys, k + first * dim);
    load_tile(values, v + first * dim);
    __syncthreads();

    float scores[8][4] = {};
    for (int step = 0; step < 4; ++step) {
      uint32_t a[4], b[4];
      const int chunk = 2 * step + lane / 16;
      ldmatrix<false>(a, queries + swizzled(top + lane % 16, chunk));
      for (int j = 0; j < 8; j += 2) {
        ldmatrix<false>(b, keys + (MENDED >= 2 ? swizzled(8 * j + lane % 16, chunk) : plain(8 * j + lane % 16, chunk)));
        for (int side = 0; side < 2; ++side) mma(scores[j + side], a, b[side], b[side + 2]);
      }
    }

    for (int row = 0; row < 2; ++row) {
      float next = peak[row];
      for (int j = 0; j < 16; ++j) {
        const unsigned distance = query + 8 * row - (first + j / 2 * 8 + lane % 4 * 2 + j % 2);
        float& score = scores[j / 2][2 * row + j % 2];
        score = distance < window ? score * 0.125F : -INFINITY;
        next = fmaxf(next, score);
      }
      for (int other = 1; other < 4; other *= 2) next = fmaxf(next, __shfl_xor_sync(~0U, next, other));
      const float shift = MENDED >= 1 && next == -INFINITY ? 0 : next;
      const float scale = __expf(peak[row] - shift);
      peak[row] = next;
      total[row] *= scale;
      for (int j = 0; j < 16; ++j) {
        float& score = scores[j / 2][2 * row + j % 2];
        score = __expf(score - shift);
        total[row] += score;
        sums[j / 2][2 * row + j % 2] *= scale;
      }
    }

    for (int step = 0; step < 4; ++step) {
      const float(&left)[4] = scores[2 * step], (&right)[4] = scores[2 * step + 1];
      const uint32_t a[4] = {pack(left[0], left[1]), pack(left[2], left[3]), pack(right[0], right[1]),
                             pack(right[2], right[3])};
      for (int j = 0; j < 8; j += 2) {
        uint32_t b[4];
        ldmatrix<MENDED >= 3>(b, values + swizzled(16 * step + lane % 16, j + lane / 16));
        for (int side = 0; side < 2; ++side) mma(sums[j + side], a, b[2 * side], b[2 * side + 1]);
      }
    }
    __syncthreads();
  }

  for (int row = 0; row < 2; ++row) {
    for (int other = 1; other < 4; other *= 2) total[row] += __shfl_xor_sync(~0U, total[row], other);
    for (int j = 0; j < 8; ++j)
      reinterpret_cast<float2&>(out[(query + 8 * row) * dim + 8 * j + lane % 4 * 2]) = {
          sums[j][2 * row] / total[row], sums[j][2 * row + 1] / total[row]};
  }
}

float reference(const half* q, const half* k, const half* v, int row, int column) {
  float total = 0, sum = 0;
  for (int key = std::max(0, row - window + 1); key <= row; ++key) {
    float score = 0;
    for (int i = 0; i < dim; ++i) score += __half2float(q[row * dim + i]) * __half2float(k[key * dim + i]);
    total += std::exp(score / 8);
    sum += std::exp(score / 8) * __half2float(v[key * dim + column]);
  }
  return sum / total;
}

int main() {
  constexpr int n = 128;
  half *q, *k, *v;
  float* out;
  uint32_t seed = 1;
  for (half** input : {&q, &k, &v}) {
    cudaMallocManaged(input, n * dim * sizeof(half));
    for (int i = 0; i < n * dim; ++i)
      (*input)[i] = static_cast<float>((seed = seed * 1664525 + 1013904223) >> 27) / 8 - 2;
  }
  cudaMallocManaged(&out, n * dim * sizeof(float));
  attention<<<n / tile, 128, 3 * tile * dim * sizeof(half)>>>(q, k, v, out);
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;

  int wrong = 0, not_numbers = 0;
  for (int i = 0; i < n * dim; ++i) {
    not_numbers += std::isnan(out[i]) ? 1 : 0;
    wrong += std::abs(out[i] - reference(q, k, v, i / dim, i % dim)) < 0.01F ? 0 : 1;
  }
  std::printf("%d of %d results are wrong, and %d are NaN\n", wrong, n * dim, not_numbers);
  for (void* array : std::vector<void*>{q, k, v, out}) cudaFree(array);
  return wrong == 0 ? 0 : 1;
}
