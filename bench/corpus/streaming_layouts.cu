// The same bytes moved in different orders.
#include "corpus.cuh"

__global__ void transpose_directly(const float* in, float* out, int n, bool by_rows) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  out[by_rows ? x * n + y : y * n + x] = in[by_rows ? y * n + x : x * n + y];
}

template <int Pitch>
__global__ void transpose_tiles(const float* in, float* out, int n) {
  __shared__ float tile[32][Pitch];
  const int left = blockIdx.x * 32, top = blockIdx.y * 32;
  for (int y = threadIdx.y; y < 32; y += blockDim.y) tile[y][threadIdx.x] = in[(top + y) * n + left + threadIdx.x];
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += blockDim.y) out[(left + y) * n + top + threadIdx.x] = tile[threadIdx.x][y];
}

// Three of a particle's eight fields are moved by three others.
__global__ void move(float* fields, int between_particles, int between_fields) {
  float* own = fields + thread_number() * between_particles;
  const float x = own[3 * between_fields], y = own[4 * between_fields], z = own[5 * between_fields];
  own[0] += x, own[between_fields] += y, own[2 * between_fields] += z;
}

template <class Index>
__global__ void add_bias(const float* in, const float* bias, float* out, Index width, Index height, Index channels) {
  const Index i = thread_number();
  out[i] = in[i] + bias[i / width / height % channels] + bias[i % width];
}

int main() {
  float *in = random_numbers(16 * mebi), *out = room_for(16 * mebi), *bias = random_numbers(256);
  for (const int n : {1024, 4096}) {
    variants();
    for (const bool by_rows : {true, false})
      transpose_directly<<<dim3(n / 32, n / 8), dim3(32, 8)>>>(in, out, n, by_rows);
    transpose_tiles<32><<<dim3(n / 32, n / 32), dim3(32, 8)>>>(in, out, n);
    transpose_tiles<33><<<dim3(n / 32, n / 32), dim3(32, 8)>>>(in, out, n);
    transpose_tiles<34><<<dim3(n / 32, n / 32), dim3(32, 32)>>>(in, out, n);
  }
  variants();
  move<<<2 * mebi / 256, 256>>>(in, 8, 1);
  move<<<2 * mebi / 256, 256>>>(in, 1, 2 * mebi);
  variants();
  add_bias<int><<<8 * mebi / 256, 256>>>(in, bias, out, 56, 56, 96);
  add_bias<long long><<<8 * mebi / 256, 256>>>(in, bias, out, 56, 56, 96);
  return finish();
}
