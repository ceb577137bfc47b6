__device__ int offset = 7;

// Reverses a warp's values, through one bank.
__device__ float staged(float value) {
  __shared__ float stage[32][32];
  stage[threadIdx.x][0] = value;
  __syncthreads();
  return stage[31 - threadIdx.x][0];
}
