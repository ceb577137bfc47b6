// Distances on a sphere, normal deviates, a direct Fourier transform and gamma correction, precise and fast.
#include "../corpus.cuh"

template <bool Fast>
__device__ float sine(float x) {
  return Fast ? __sinf(x) : sinf(x);
}
template <bool Fast>
__device__ float cosine(float x) {
  return Fast ? __cosf(x) : cosf(x);
}

template <bool Fast>
__global__ void haversine(const float2* places, float* out, int count) {
  const float2 from = places[thread_number()];
  float nearest = 10;
  for (int i = 0; i < count; ++i) {
    const float2 to = places[i];
    const float a = sine<Fast>((to.x - from.x) / 2), b = sine<Fast>((to.y - from.y) / 2);
    nearest = fminf(nearest, asinf(sqrtf(a * a + cosine<Fast>(from.x) * cosine<Fast>(to.x) * b * b)));
  }
  out[thread_number()] = nearest;
}

template <bool Fast>
__global__ void deviates(float* out, int count) {
  uint32_t state = thread_number();
  float sum = 0;
  for (int i = 0; i < count; ++i) {
    const float u = ((state = scramble(state + 1)) / 256 + 1) * 0x1p-24f,
                v = (state = scramble(state + 1)) / 256 * 0x1p-24f;
    sum += sqrtf(-2 * (Fast ? __logf(u) : logf(u))) * cosine<Fast>(6.2831853f * v);
  }
  out[thread_number()] = sum;
}

__global__ void fourier(const float* in, float2* out, int n) {
  float2 sum{};
  for (int i = 0; i < n; ++i) {
    float s, c;
    sincospif(2.0f * (i * threadIdx.x % n) / n, &s, &c);
    sum.x += in[blockIdx.x * n + i] * c, sum.y -= in[blockIdx.x * n + i] * s;
  }
  out[thread_number()] = sum;
}

template <bool Fast>
__global__ void gamma_curve(float* pixels, float power) {
  float& x = pixels[thread_number()];
  x = Fast ? __powf(x, power) : powf(x, power);
}

int main() {
  float *in = random_numbers(4 * mebi), *out = room_for(mebi);
  variants();
  haversine<false><<<1024, 256>>>(reinterpret_cast<float2*>(in), out, 64);
  haversine<true><<<1024, 256>>>(reinterpret_cast<float2*>(in), out, 64);
  variants();
  deviates<false><<<2048, 128>>>(out, 100);
  deviates<true><<<2048, 128>>>(out, 100);
  variants();
  fourier<<<1024, 128>>>(in, reinterpret_cast<float2*>(out), 128);
  variants();
  gamma_curve<false><<<4 * mebi / 256, 256>>>(in, 0.45f);
  gamma_curve<true><<<4 * mebi / 256, 256>>>(in, 0.45f);
  return finish();
}
