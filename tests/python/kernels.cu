template <typename T, int Stride>
__global__ void scale(const T* __restrict__ in, T* out, T factor, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = factor * in[i * Stride];
}
