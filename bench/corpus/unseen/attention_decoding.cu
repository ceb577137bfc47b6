// One query against a cache of keys and values, and attention over a sliding window.
#include "../corpus.cuh"

constexpr int width = 64;

// A block takes `length` positions of one head: first a score for each thread, then a column for each.
__global__ void scores_then_values(const half* keys, const half* values, const float* query, float* out, int length) {
  extern __shared__ float scores[];
  const size_t first = size_t(blockIdx.x) * length * width;
  for (int i = threadIdx.x; i < length; i += blockDim.x) {
    float dot = 0;
    for (int k = 0; k < width; ++k) dot += query[k] * __half2float(keys[first + i * width + k]);
    scores[i] = __expf(dot / width);
  }
  __syncthreads();
  if (threadIdx.x >= width) return;
  float sum = 0, total = 0;
  for (int i = 0; i < length; ++i)
    sum += scores[i] * __half2float(values[first + i * width + threadIdx.x]), total += scores[i];
  out[blockIdx.x * width + threadIdx.x] = sum / total;
}

// Each warp takes a stretch of positions, with a running maximum.
__global__ void online(const half2* keys, const half2* values, const float2* query, float2* out, int length) {
  const int lane = threadIdx.x % 32;
  const size_t first = size_t(thread_number() / 32) * length * 32 + lane;
  const float2 q = query[lane];
  float2 sum{};
  float most = -1e30f, total = 0;
  for (int i = 0; i < length; ++i) {
    const float2 k = __half22float2(keys[first + i * 32]), v = __half22float2(values[first + i * 32]);
    const float score = warp_sum(q.x * k.x + q.y * k.y), next = fmaxf(most, score);
    const float fade = __expf(most - next), weight = __expf(score - next);
    sum = {sum.x * fade + weight * v.x, sum.y * fade + weight * v.y};
    total = total * fade + weight, most = next;
  }
  out[thread_number()] = {sum.x / total, sum.y / total};
}

template <int Pad>
__global__ void window(const float* rows, float* out) {
  __shared__ float tile[160][32 + Pad];
  for (int i = threadIdx.x; i < 160 * 32; i += 128) tile[i / 32][i % 32] = rows[blockIdx.x * 128 * 32 + i];
  __syncthreads();
  float sums[32] = {}, total = 0;
  for (int other = threadIdx.x; other < threadIdx.x + 32; ++other) {
    float dot = 0;
    for (int k = 0; k < 32; ++k) dot += tile[threadIdx.x][k] * tile[other][k];
    const float weight = expf(dot / 32);
    for (int k = 0; k < 32; ++k) sums[k] += weight * tile[other][k];
    total += weight;
  }
  for (int k = 0; k < 32; ++k) out[k * thread_count() + thread_number()] = sums[k] / total;
}

int main() {
  constexpr int heads = 256, length = 1024;
  half *keys = random_numbers<half>(heads * length * width), *values = random_numbers<half>(heads * length * width);
  float *rows = random_numbers(3 * mebi), *out = room_for(2 * mebi);
  variants();
  scores_then_values<<<heads, 256, length * 4>>>(keys, values, rows, out, length);
  scores_then_values<<<heads * 8, 128, length / 2>>>(keys, values, rows, out, length / 8);
  for (const int parts : {4, 32})
    online<<<heads * parts / 4, 128>>>(reinterpret_cast<half2*>(keys), reinterpret_cast<half2*>(values),
                                       reinterpret_cast<float2*>(rows), reinterpret_cast<float2*>(out), length / parts);
  variants();
  window<0><<<512, 128>>>(rows, out);
  window<1><<<512, 128>>>(rows, out);
  return finish();
}
