// The update step of k-means, a depth buffer, and appending to a queue.
#include "../corpus.cuh"

template <bool Private>
__global__ void centroids(const float4* points, float* sums, int count, int clusters) {
  __shared__ float own[4 * 256];
  float* to = Private ? own : sums;
  if (Private) {
    for (int i = threadIdx.x; i < 4 * clusters; i += blockDim.x) own[i] = 0;
    __syncthreads();
  }
  for (int i = thread_number(); i < count; i += thread_count()) {
    const float4 point = points[i];
    float* sum = to + 4 * (scramble(i) % clusters);
    atomicAdd(sum, point.x), atomicAdd(sum + 1, point.y), atomicAdd(sum + 2, point.z), atomicAdd(sum + 3, 1.0f);
  }
  if (!Private) return;
  __syncthreads();
  for (int i = threadIdx.x; i < 4 * clusters; i += blockDim.x) atomicAdd(sums + i, own[i]);
}

__global__ void nearest(const float* depths, unsigned* buffer, unsigned pixels) {
  atomicMin(buffer + scramble(thread_number()) % pixels, __float_as_uint(depths[thread_number()]));
}

template <bool ByBlock>
__global__ void append(const float* in, float* queue, int* length) {
  __shared__ int count, start;
  const float x = in[thread_number()];
  if (!ByBlock) {
    if (x > 0.6f) queue[atomicAdd(length, 1)] = x;
    return;
  }
  if (threadIdx.x == 0) count = 0;
  __syncthreads();
  const int place = x > 0.6f ? atomicAdd(&count, 1) : 0;
  __syncthreads();
  if (threadIdx.x == 0) start = atomicAdd(length, count);
  __syncthreads();
  if (x > 0.6f) queue[start + place] = x;
}

int main() {
  float *in = random_numbers(4 * mebi), *out = random_numbers(4 * mebi);
  for (const int clusters : {16, 256}) {
    variants();
    centroids<false><<<1056, 256>>>(reinterpret_cast<float4*>(in), out, mebi / 2, clusters);
    centroids<true><<<1056, 256>>>(reinterpret_cast<float4*>(in), out, mebi / 2, clusters);
  }
  for (const unsigned pixels : {4096, 1920 * 1080}) {
    variants();
    nearest<<<4 * mebi / 256, 256>>>(in, reinterpret_cast<unsigned*>(out), pixels);
  }
  int* lengths = array_of<int>(64, [](size_t) { return 0; });
  variants();
  append<false><<<4 * mebi / 512, 512>>>(in, out, lengths);
  append<true><<<4 * mebi / 512, 512>>>(in, out, lengths + 32);
  return finish();
}
