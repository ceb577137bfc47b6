// Elementwise sums: how wide the accesses are, and how many are in flight.
#include "corpus.cuh"

__global__ void add(const float* a, const float* b, float* c) {
  c[thread_number()] = a[thread_number()] + b[thread_number()];
}

__global__ void add_vectors(const float4* a, const float4* b, float4* c) {
  const float4 x = a[thread_number()], y = b[thread_number()];
  c[thread_number()] = {x.x + y.x, x.y + y.y, x.z + y.z, x.w + y.w};
}

__global__ void add_striding(const float* a, const float* b, float* c, int n) {
  for (int i = thread_number(); i < n; i += thread_count()) c[i] = a[i] + b[i];
}

__global__ void add_runs(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, int run) {
  for (int i = 0; i < run; ++i)
    c[thread_number() * run + i] = a[thread_number() * run + i] + b[thread_number() * run + i];
}

__global__ void brighten(const uint8_t* in, uint8_t* out) { out[thread_number()] = min(in[thread_number()] + 9, 255); }
__global__ void fill(float* out, float value) { out[thread_number()] = value; }
__global__ void scale(float* data, float factor) { data[thread_number()] *= factor; }

int main() {
  constexpr int most = 16 * mebi;
  float *a = random_numbers(most), *b = random_numbers(most), *c = room_for(most);
  for (const int n : {mebi, most}) {
    variants();
    add<<<n / 256, 256>>>(a, b, c);
    add<<<n / 64, 64>>>(a, b, c);
    add<<<n / 1024, 1024>>>(a, b, c);
    add_vectors<<<n / 1024, 256>>>(reinterpret_cast<float4*>(a), reinterpret_cast<float4*>(b),
                                   reinterpret_cast<float4*>(c));
    add_striding<<<132, 256>>>(a, b, c, n);
    add_striding<<<1056, 256>>>(a, b, c, n);
    add_runs<<<n / 16 / 256, 256>>>(a, b, c, 16);
  }
  variants();
  brighten<<<most / 256, 256>>>(reinterpret_cast<uint8_t*>(a), reinterpret_cast<uint8_t*>(c));
  variants();
  fill<<<most / 512, 512>>>(c, 1);
  variants();
  scale<<<most / 4 / 256, 256>>>(a, 2);
  return finish();
}
