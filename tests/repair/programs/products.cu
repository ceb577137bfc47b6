// An SGEMM, an HGEMM and attention, as they are first written: with plain rows in shared memory.
// by_hand.diff gives them the layouts that an expert would.
// usage: products [time]
#include "timed.cuh"

// Each thread keeps 8x8 results in registers.
template <int BM, int BN, int BK>
__global__ void __launch_bounds__(256) sgemm(const float* a, const float* b, float* c, int n) {
  __shared__ __align__(16) float a_tile[BK * BM];
  __shared__ __align__(16) float b_tile[BK * BN];
  const int t = threadIdx.x, down = t / 16, across = t % 16;
  a += blockIdx.y * BM * n;
  b += blockIdx.x * BN;
  float sums[8][8] = {};
  for (int k0 = 0; k0 < n; k0 += BK) {
    const float4 four = *reinterpret_cast<const float4*>(&a[t / 2 * n + k0 + t % 2 * 4]);
    a_tile[(t % 2 * 4 + 0) * BM + t / 2] = four.x;
    a_tile[(t % 2 * 4 + 1) * BM + t / 2] = four.y;
    a_tile[(t % 2 * 4 + 2) * BM + t / 2] = four.z;
    a_tile[(t % 2 * 4 + 3) * BM + t / 2] = four.w;
    *reinterpret_cast<float4*>(&b_tile[t / 32 * BN + t % 32 * 4]) =
        *reinterpret_cast<const float4*>(&b[(k0 + t / 32) * n + t % 32 * 4]);
    __syncthreads();
#pragma unroll
    for (int k = 0; k < BK; ++k) {
      float left[8], right[8];
#pragma unroll
      for (int i = 0; i < 8; ++i) left[i] = a_tile[k * BM + down * 8 + i];
#pragma unroll
      for (int j = 0; j < 8; ++j) right[j] = b_tile[k * BN + across * 8 + j];
#pragma unroll
      for (int i = 0; i < 64; ++i) sums[i / 8][i % 8] += left[i / 8] * right[i % 8];
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < 64; ++i)
    c[(blockIdx.y * BM + down * 8 + i / 8) * n + blockIdx.x * BN + across * 8 + i % 8] = sums[i / 8][i % 8];
}

__device__ void copy_async(half* to, const half* from) {
  const unsigned address = __cvta_generic_to_shared(to);
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(from));
}

__device__ void wait_for_copies() {
  asm volatile("cp.async.wait_all;" ::: "memory");
  __syncthreads();
}

__device__ void load_matrices(unsigned (&to)[4], const half* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(static_cast<unsigned>(__cvta_generic_to_shared(row))));
}

__device__ void load_transposed(unsigned (&to)[4], const half* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(static_cast<unsigned>(__cvta_generic_to_shared(row))));
}

__device__ void mma(float (&sum)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, "
      "%3};"
      : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

constexpr int side = 128, depth = 32;

// Eight warps take 64x32 results each, from two stages.
__global__ void __launch_bounds__(256) hgemm(const half* a, const half* b, float* c, int n) {
  __shared__ __align__(128) half a_stages[2 * side * depth];
  __shared__ __align__(128) half b_stages[2 * depth * side];
  const int t = threadIdx.x, lane = t % 32, top = t / 128 * 64, left = t / 32 % 4 * 32;
  a += blockIdx.y * side * n;
  b += blockIdx.x * side;
  const auto fetch = [&](int stage, int k0) {
    half* a_tile = a_stages + stage * side * depth;
    half* b_tile = b_stages + stage * depth * side;
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      copy_async(&a_tile[(i * 64 + t / 4) * depth + t % 4 * 8], &a[(i * 64 + t / 4) * n + k0 + t % 4 * 8]);
      copy_async(&b_tile[(i * 16 + t / 16) * side + t % 16 * 8], &b[(k0 + i * 16 + t / 16) * n + t % 16 * 8]);
    }
  };
  float sums[4][4][4] = {};
  fetch(0, 0);
  for (int k0 = 0, stage = 0; k0 < n; k0 += depth, stage ^= 1) {
    wait_for_copies();
    if (k0 + depth < n) fetch(stage ^ 1, k0 + depth);
    const half* a_tile = a_stages + stage * side * depth;
    const half* b_tile = b_stages + stage * depth * side;
#pragma unroll
    for (int k = 0; k < depth; k += 16) {
      unsigned rows[4][4], columns[2][4];
#pragma unroll
      for (int i = 0; i < 4; ++i)
        load_matrices(rows[i], &a_tile[(top + i * 16 + lane % 16) * depth + k + lane / 16 * 8]);
#pragma unroll
      for (int j = 0; j < 2; ++j)
        load_transposed(columns[j], &b_tile[(k + lane % 16) * side + left + j * 16 + lane / 16 * 8]);
#pragma unroll
      for (int i = 0; i < 16; ++i)
        mma(sums[i / 4][i % 4], rows[i / 4], columns[i % 4 / 2][i % 2 * 2], columns[i % 4 / 2][i % 2 * 2 + 1]);
    }
  }
  c += (blockIdx.y * side + top + lane / 4) * n + blockIdx.x * side + left + lane % 4 * 2;
#pragma unroll
  for (int i = 0; i < 64; ++i)
    c[(i / 16 * 16 + i % 4 / 2 * 8) * n + i / 4 % 4 * 8 + i % 2] = sums[i / 16][i / 4 % 4][i % 4];
}

constexpr int D = 128, Rows = 64, Keys = 32;
constexpr int attention_bytes = (Rows * D + 2 * Keys * D + Rows * Keys) * sizeof(half);

template <int Height, int Width>
__device__ void load_tile(half* tile, const half* from) {
#pragma unroll
  for (int i = 0; i < Height * Width / 8; i += 128) {
    const int row = (i + threadIdx.x) / (Width / 8), column = (i + threadIdx.x) % (Width / 8) * 8;
    copy_async(&tile[row * Width + column], &from[row * Width + column]);
  }
}

// The weights pass through shared memory, so there are tiles of two widths. The inputs are small enough for a softmax
// without a running maximum.
__global__ void __launch_bounds__(128) attention(const half* q, const half* k, const half* v, float* out, int length) {
  extern __shared__ __align__(128) half memory[];
  half* queries = memory;
  half* keys = queries + Rows * D;
  half* values = keys + Keys * D;
  half* weights = values + Keys * D;
  const int lane = threadIdx.x % 32, top = threadIdx.x / 32 * 16;
  const int head = blockIdx.y * length * D;
  load_tile<Rows, D>(queries, q + head + blockIdx.x * Rows * D);
  float sums[D / 8][4] = {}, totals[2] = {};
  for (int first = 0; first < length; first += Keys) {
    __syncthreads();
    load_tile<Keys, D>(keys, k + head + first * D);
    load_tile<Keys, D>(values, v + head + first * D);
    wait_for_copies();
    float scores[Keys / 8][4] = {};
    unsigned a[4], b[4];
#pragma unroll
    for (int d = 0; d < D; d += 16) {
      load_matrices(a, &queries[(top + lane % 16) * D + d + lane / 16 * 8]);
#pragma unroll
      for (int j = 0; j < Keys; j += 16) {
        load_matrices(b, &keys[(j + lane / 16 * 8 + lane % 8) * D + d + lane / 8 % 2 * 8]);
        mma(scores[j / 8], a, b[0], b[1]);
        mma(scores[j / 8 + 1], a, b[2], b[3]);
      }
    }
#pragma unroll
    for (int i = 0; i < Keys / 4; ++i) {
      const float one = __expf(scores[i / 2][i % 2 * 2] / 8), other = __expf(scores[i / 2][i % 2 * 2 + 1] / 8);
      totals[i % 2] += one + other;
      *reinterpret_cast<half2*>(&weights[(top + i % 2 * 8 + lane / 4) * Keys + i / 2 * 8 + lane % 4 * 2]) =
          __floats2half2_rn(one, other);
    }
    __syncwarp();
#pragma unroll
    for (int j = 0; j < Keys; j += 16) {
      load_matrices(a, &weights[(top + lane % 16) * Keys + j + lane / 16 * 8]);
#pragma unroll
      for (int d = 0; d < D; d += 16) {
        load_transposed(b, &values[(j + lane % 16) * D + d + lane / 16 * 8]);
        mma(sums[d / 8], a, b[0], b[1]);
        mma(sums[d / 8 + 1], a, b[2], b[3]);
      }
    }
  }
#pragma unroll
  for (int i = 0; i < 4; ++i) totals[i / 2] += __shfl_xor_sync(~0U, totals[i / 2], i % 2 + 1);
  out += head + (blockIdx.x * Rows + top + lane / 4) * D + lane % 4 * 2;
#pragma unroll
  for (int i = 0; i < D / 2; ++i) out[i % 4 / 2 * 8 * D + i / 4 * 8 + i % 2] = sums[i / 4][i % 4] / totals[i % 4 / 2];
}

int main(int argc, char** argv) {
  const bool timing = is_timing(argc, argv);
  const int n = timing ? 4096 : 128, length = timing ? 2048 : 128, heads = n * n / length / D;
  const size_t count = static_cast<size_t>(n) * n, bytes = count * sizeof(float);
  const float* floats = random_array<float>(count);
  const half* halves = random_array<half>(count);
  float* out = random_array<float>(count);
  const dim3 tiles(n / 128, n / 128), queries(length / Rows, heads);
  show("sgemm", timing, out, bytes, [&] { sgemm<128, 128, 8><<<tiles, 256>>>(floats, floats, out, n); });
  show("hgemm", timing, out, bytes, [&] { hgemm<<<tiles, 256>>>(halves, halves, out, n); });
  show("attention", timing, out, bytes,
       [&] { attention<<<queries, 128, attention_bytes>>>(halves, halves, halves, out, length); });
}
