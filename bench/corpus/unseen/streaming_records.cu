// Records against separate arrays, quantisation at several widths, and a rotary embedding.
#include "../corpus.cuh"

struct Body {
  float x, y, z, vx, vy, vz, mass;
};

__global__ void drift_records(Body* bodies, float dt) {
  Body& body = bodies[thread_number()];
  body.x += body.vx * dt, body.y += body.vy * dt, body.z += body.vz * dt;
}

__global__ void drift_arrays(float* fields, int n, float dt) {
  for (int axis = 0; axis < 3; ++axis)
    fields[axis * n + thread_number()] += fields[(axis + 3) * n + thread_number()] * dt;
}

template <int Run>
__global__ void quantise(const half* in, int8_t* out, float scale) {
  struct alignas(2 * Run) Halves {
    half at[Run];
  };
  struct alignas(Run) Bytes {
    int8_t at[Run];
  };
  const Halves from = reinterpret_cast<const Halves*>(in)[thread_number()];
  Bytes to;
  for (int i = 0; i < Run; ++i) to.at[i] = max(-127, min(127, __float2int_rn(__half2float(from.at[i]) * scale)));
  reinterpret_cast<Bytes*>(out)[thread_number()] = to;
}

__global__ void rotate_pairs(float2* heads, const float2* angles, int pairs, int positions) {
  const int i = thread_number();
  const float2 angle = angles[i / (pairs * 32) % positions * pairs + i % pairs], x = heads[i];
  heads[i] = {x.x * angle.x - x.y * angle.y, x.x * angle.y + x.y * angle.x};
}

__global__ void channels_last(const float* in, float* out, int channels, int pixels) {
  const int i = thread_number(), image = i / (channels * pixels), within = i % (channels * pixels);
  out[i] = in[(image * channels + within % channels) * pixels + within / channels];
}

int main() {
  constexpr int n = 2 * mebi, many = 16 * mebi;
  float *data = random_numbers(many), *out = room_for(many);
  variants();
  drift_records<<<n / 256, 256>>>(reinterpret_cast<Body*>(data), 0.01f);
  drift_arrays<<<n / 256, 256>>>(data, n, 0.01f);
  half* halves = random_numbers<half>(many);
  variants();
  quantise<1><<<many / 256, 256>>>(halves, reinterpret_cast<int8_t*>(out), 100);
  quantise<2><<<many / 512, 256>>>(halves, reinterpret_cast<int8_t*>(out), 100);
  quantise<8><<<many / 2048, 256>>>(halves, reinterpret_cast<int8_t*>(out), 100);
  variants();
  rotate_pairs<<<many / 2 / 128, 128>>>(reinterpret_cast<float2*>(data),
                                        reinterpret_cast<float2*>(random_numbers(mebi)), 64, 4096);
  variants();
  channels_last<<<many / 256, 256>>>(data, out, 64, 4096);
  variants();
  channels_last<<<n / 256, 256>>>(data, out, 4, 65536);
  return finish();
}
