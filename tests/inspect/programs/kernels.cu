// Small kernels to trace and show. The argument names one; a comment marks each line that a test asks about.
// Element i of `a` is i % 61, and of `b` i % 7.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

#include <cstdint>
#include <string>

#include "../../../examples/support/tma.cuh"

template <bool Transposed>
__global__ void product(const float* a, const float* b, float* c, int m, int n, int k) {
  const int row = blockIdx.y * 16 + threadIdx.y, column = blockIdx.x * 16 + threadIdx.x;
  float sum = 0;
  for (int i = 0; i < k; ++i) sum += a[row * k + i] * b[Transposed ? column * k + i : i * n + column];  // product
  if (row < m - 1) c[row * n + column] = sum;
}

__global__ void tiled(const float* a, const float* b, float* c, int n, float alpha) {
  __shared__ float a_tile[16][16], b_tile[16][16];
  const int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, column = blockIdx.x * 16 + x;
  float sum = 0;
  for (int first = 0; first < n; first += 16) {
    a_tile[y][x] = a[row * n + first + x];  // fills a_tile
    b_tile[y][x] = b[(first + y) * n + column];
    __syncthreads();
    for (int i = 0; i < 16; ++i) sum += a_tile[y][i] * b_tile[i][x];
    __syncthreads();
  }
  c[row * n + column] = alpha * sum;
}

template <bool Forgets>
__global__ void transpose(const float* a, float* c) {
  __shared__ float tile[32][32];
  const int x = threadIdx.x, y = threadIdx.y;
  tile[y][x ^ y] = a[y * 32 + x];  // swizzles
  __syncthreads();
  c[y * 32 + x] = tile[x][Forgets ? y : y ^ x];  // transposes
}

__device__ __noinline__ float warp_sum(float value) {
  for (int distance = 16; distance > 0; distance /= 2) value += __shfl_down_sync(~0U, value, distance);
  return value;
}

__global__ void total(const float* a, float* c) {
  const float sum = warp_sum(a[blockIdx.x * 64 + threadIdx.x]);
  if (threadIdx.x % 32 == 0) atomicAdd(c, sum);
}

__global__ void doubled(const float* c, float* twice) { twice[threadIdx.x] = c[threadIdx.x] * 2; }

struct Record {
  float logarithm;
  int rank;
};

__global__ void records(const float* a, Record* c) { c[0] = {logf(a[0]), static_cast<int>(a[6]) + 1}; }

// Pairs are unpacked, go through a local array, and are packed the other way round.
__global__ void repacked(const __nv_bfloat16* a, __nv_bfloat16* c, int one) {
  const uint2 four = reinterpret_cast<const uint2*>(a)[threadIdx.x];
  const uint32_t halves[] = {four.x & 0xffff, four.x >> 16, four.y & 0xffff, four.y >> 16};
  reinterpret_cast<uint32_t*>(c)[threadIdx.x] = halves[3 * one] | halves[one - 1] << 16;
}

template <int M, int N>
__global__ void fragments(const half* a, const half* b, float* c, int n) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, M, N, 16, half, row_major> left;
  fragment<matrix_b, M, N, 16, half, row_major> right;
  fragment<accumulator, M, N, 16, float> sums;
  fill_fragment(sums, 0);
  for (int first = 0; first < n; first += 16) {
    load_matrix_sync(left, a + first, n);
    load_matrix_sync(right, b + first * n, n);
    mma_sync(sums, left, right, sums);  // wmma
  }
  store_matrix_sync(c, sums, n, mem_row_major);
}

// Two stages, each with a tile of keys and then one of values, whose rows the launch sizes.
__global__ void carved(const float* a, float* c, int width, bool races) {
  extern __shared__ float pool[];
  float sum = 0;
  for (int turn = 0; turn < 4; ++turn) {
    const int stage = turn % 2;
    float* keys = pool + stage * 64 * width;
    float* values = keys + 32 * width;
    for (int row = 0; row < 32; row += 2) {
      const int at = (row + threadIdx.x / 32) * width + threadIdx.x % 32;
      keys[at] = 1;
      asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(shared_address(values + at)),
                   "l"(a + turn * 1024 + at));
    }
    asm volatile("cp.async.wait_all;" ::: "memory");
    if (!races) __syncthreads();
    sum += values[threadIdx.x % 32 * width + 3] * keys[threadIdx.x];  // carved
  }
  c[threadIdx.x] = sum;
}

struct Storage {
  alignas(1024) half a[64][64];
  half b[8][64];
  Arrival arrival;
};

// The tensor maps swizzle by 128 bytes.
__global__ void warpgroup(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b, float* c, int n,
                          uint64_t mode) {
  extern __shared__ __align__(1024) char memory[];
  Storage& tiles = reinterpret_cast<Storage&>(memory);
  if (threadIdx.x == 0) {
    tiles.arrival.initialise();
    tiles.arrival.expect(sizeof tiles.a + sizeof tiles.b);
    tma_load(tiles.a, a, 0, 0, tiles.arrival);  // TMA
    tma_load(tiles.b, b, 8, 0, tiles.arrival);
  }
  __syncthreads();
  tiles.arrival.wait(0);
  float4 sums = {};
  const auto descriptor = [&](const half* corner) { return shared_address(corner) / 16 | 64ULL << 32 | mode << 62; };
  asm volatile("wgmma.fence.sync.aligned;");
  for (int first = 0; first < 64; first += 16)
    asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;"  // wgmma
                 : "+f"(sums.x), "+f"(sums.y), "+f"(sums.z), "+f"(sums.w)
                 : "l"(descriptor(&tiles.a[0][first])), "l"(descriptor(&tiles.b[0][first])));
  asm volatile("wgmma.commit_group.sync.aligned;");
  asm volatile("wgmma.wait_group.sync.aligned 0;" : "+f"(sums.x), "+f"(sums.y), "+f"(sums.z), "+f"(sums.w)::"memory");
  float* corner = c + (threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4) * n + threadIdx.x % 4 * 2;
  reinterpret_cast<float2&>(corner[0]) = {sums.x, sums.y};
  reinterpret_cast<float2&>(corner[8 * n]) = {sums.z, sums.w};
}

// The tile starts at no multiple of the swizzle's period.
template <bool Skews, bool Forgets>
__global__ void shifted(const float* a, float* c, int offset) {
  extern __shared__ float pool[];  // NOLINT(readability-redundant-declaration)
  float* tile = pool + offset;
  const int x = threadIdx.x, y = threadIdx.y, column = Skews ? (x + y) % 32 : x ^ y;
  tile[y * 32 + column] = a[y * 32 + x];  // shifted
  __syncthreads();
  c[y * 32 + x] = tile[x * 32 + (Forgets ? y : column)];
}

template <typename T, int Rows, int Columns = 32>
struct Pair {
  T first[Rows][Columns], second[Rows][Columns];
};

__device__ char* aligned(void* pointer, uintptr_t to) {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  return reinterpret_cast<char*>((address + to - 1) / to * to);
}

// Each store has a conflict.
__global__ void rounded(const float* a, float* c, int n) {
  extern __shared__ char memory[];  // NOLINT(readability-redundant-declaration)
  using Tiles = Pair<float, 32>;
  float* table = (float*)memory;
  float* masked = (float*)(((size_t)(table + n) + 127) & ~size_t(127));
  auto& pair = *reinterpret_cast<Tiles*>(aligned(masked + 1024, 1024));
  float* last = (float*)&pair + 2048;
  float* unknown = last + static_cast<int>(a[32]);
  const int at = threadIdx.x * 32;
  masked[at] = a[at];
  pair.second[threadIdx.x][0] = a[at];
  unknown[at] = a[at];
  __syncthreads();
  c[threadIdx.x] = masked[32] + pair.second[1][0] + unknown[32];
}

// Two stages, which are filled before the first wait. Each turn should read stage `turn % 2` of both.
__global__ void wrong_stage(const float* a, const float* b, float* c) {
  __shared__ float stages[2][32];
  const auto fill = [&](int turn) {
    const float* from = a + turn * 32 + threadIdx.x;
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(shared_address(&stages[turn % 2][threadIdx.x])),
                 "l"(from), "r"(turn < 4 ? 4 : 0));  // pipelined
    asm volatile("cp.async.commit_group;");
  };
  fill(0), fill(1);
  float sum = 0;
  for (int turn = 0; turn < 4; ++turn) {
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
    for (int i = 0; i < 32; ++i) sum += stages[0][i] * b[turn * 32 + i];
    __syncthreads();
    fill(turn + 2);
  }
  asm volatile("cp.async.wait_all;" ::: "memory");
  c[threadIdx.x] = sum;
}

// Two calls fill the stages of a tile that is not aligned as TMA's swizzle needs.
__global__ void misaligned(const __grid_constant__ CUtensorMap a, uint4* c) {
  extern __shared__ __align__(1024) char memory[];  // NOLINT(readability-redundant-declaration)
  Arrival& arrival = reinterpret_cast<Arrival&>(memory);
  half* tile = reinterpret_cast<half*>(memory + 128);
  const auto fill = [&](int stage) {
    tma_load(tile + stage * 2048, a, stage * 32, 0, arrival);  // inlined twice
  };
  if (threadIdx.x == 0) {
    arrival.initialise();
    arrival.expect(8192);
    fill(0);
    fill(1);
  }
  __syncthreads();
  arrival.wait(0);
  const int row = threadIdx.x / 8, chunk = threadIdx.x % 8;
  c[threadIdx.x] = reinterpret_cast<uint4&>(tile[row * 64 + (chunk ^ row % 8) * 8]);
}

#define KERNEL(name, ...) __global__ void name##_kernel(const float* in, __VA_ARGS__)

KERNEL(odd, float* out, float scale) {
  out[0] = powf(in[5] - 9, 1.5F);
  out[1] = in[1] * scale;
  out[2] = in[2] * in[3] + 0 * in[4];
  half sum = 0;
  for (int i = 0; i < 32; ++i) sum += __float2half(in[i] * 1000);
  out[3] = in[3] / __half2float(sum);
  for (int i = 0; i < 4; ++i) atomicAdd(out + 4, in[1] * 1e38F);
}

template <typename T>
T* filled(int count, int period) {
  T* array;
  cudaMallocManaged(&array, count * sizeof(T));
  for (int i = 0; i < count; ++i) array[i] = static_cast<float>(i % period);
  return array;
}

int main(int argc, char** argv) {
  const std::string name = argv[1];
  float *a = filled<float>(4096, 61), *b = filled<float>(4096, 7), *c = filled<float>(4096, 1);
  half *a16 = filled<half>(4096, 61), *b16 = filled<half>(4096, 7);
  const dim3 square(16, 16);
  if (name == "product") product<false><<<dim3(2, 3), square>>>(a, b, c, 48, 32, 64);
  if (name == "transposed") product<true><<<dim3(2, 3), square>>>(a, b, c, 48, 32, 64);
  if (name == "tiled") tiled<<<dim3(4, 4), square>>>(a, b, c, 64, 0.5F);
  if (name == "transpose") transpose<false><<<1, dim3(32, 32)>>>(a, c);
  if (name == "forgets") transpose<true><<<1, dim3(32, 32)>>>(a, c);
  if (name == "repacked") repacked<<<1, 32>>>(filled<__nv_bfloat16>(128, 61), filled<__nv_bfloat16>(64, 1), 1);
  if (name == "records") records<<<1, 1>>>(a, reinterpret_cast<Record*>(c));
  if (name == "m16n16") fragments<16, 16><<<1, 32>>>(a16, b16, c, 64);
  if (name == "m32n8") fragments<32, 8><<<1, 32>>>(a16, b16, c, 64);
  if (name == "m8n32") fragments<8, 32><<<1, 32>>>(a16, b16, c, 64);
  if (name == "carved" || name == "races") carved<<<1, 64, 4 * 4096>>>(a, c, 32, name == "races");
  if (name == "short_launch") carved<<<1, 64, 4096>>>(a, c, 32, false);
  if (name == "stride") product<false><<<dim3(2, 3), square>>>(a, b, c, 48, 48, 64);
  if (name == "square") product<false><<<dim3(4, 4), square>>>(a, a, c, 64, 64, 64);
  if (name == "shifted") shifted<false, false><<<1, dim3(32, 32), 8192>>>(a, c, 40);
  if (name == "shifted_forgets") shifted<false, true><<<1, dim3(32, 32), 8192>>>(a, c, 40);
  if (name == "skew") shifted<true, false><<<1, dim3(32, 32), 8192>>>(a, c, 40);
  if (name == "skew_forgets") shifted<true, true><<<1, dim3(32, 32), 8192>>>(a, c, 40);
  if (name == "rounded") rounded<<<1, 32, 20480>>>(a, c, 10);
  if (name == "wrong_stage") wrong_stage<<<1, 32>>>(a, b, c);
  if (name == "misaligned")
    misaligned<<<1, 512, 128 + 8192>>>(
        tensor_map(CU_TENSOR_MAP_DATA_TYPE_FLOAT16, a16, 64, 64, 32, 64, CU_TENSOR_MAP_SWIZZLE_128B),
        reinterpret_cast<uint4*>(c));
  if (name == "odd") odd_kernel<<<1, 1>>>(a, c, NAN);
  if (name == "given_nan") c[5] = NAN;
  if (name == "total") total<<<4, 64>>>(a, c);
  if (name == "total" || name == "given_nan") doubled<<<1, 32>>>(c, b);
  if (name == "wgmma_nan") a16[3 * 64] = INFINITY, b16[8 * 64] = 0;
  if (name.rfind("wgmma", 0) == 0) {
    const auto map = [](half* matrix, int rows) {
      return tensor_map(CU_TENSOR_MAP_DATA_TYPE_FLOAT16, matrix, 64, 64, rows, 64, CU_TENSOR_MAP_SWIZZLE_128B);
    };
    warpgroup<<<1, 128, sizeof(Storage)>>>(map(a16, 64), map(b16, 8), c, 64, name == "wgmma_64" ? 2 : 1);
  }
  return cudaDeviceSynchronize() != cudaSuccess || argc > 2;
}
