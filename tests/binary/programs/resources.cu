// Kernels whose resources are known from their source.

extern "C" __global__ void plain(float* data) { *data = 1; }

extern "C" __global__ void with_shared(float* data) {
  __shared__ float values[100];
  values[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = values[99 - threadIdx.x];
}

extern "C" __global__ void with_local(float* data, int index) {
  float values[64] = {};
  for (int i = 0; i < index; ++i) values[i] = data[i];
  *data = values[threadIdx.x];
}
