// Kernels that each have one plain bound.
#include <string>

__constant__ float table[32];

__global__ void nothing() {}

__global__ void scale(float4* data) {
  float4& own = data[blockIdx.x * blockDim.x + threadIdx.x];
  own = {2 * own.x, 2 * own.y, 2 * own.z, 2 * own.w};
}

__global__ void columns(float* out, int turns) {
  __shared__ float tile[32][32];
  for (int y = 0; y < 32; ++y) tile[y][threadIdx.x] = y;
  __syncwarp();
  float sum = 0;
  for (int turn = 0; turn < turns; ++turn) sum += tile[threadIdx.x][turn % 32];
  out[blockIdx.x * 32 + threadIdx.x] = sum;
}

__global__ void total(float* sum) { atomicAdd(sum, threadIdx.x); }

__global__ void look_up(float* out, int turns) {
  float sum = 0;
  for (int turn = 0; turn < turns; ++turn) sum += table[(threadIdx.x + turn) % 32];
  out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

template <class T>
__global__ void iterate(T* out, int turns) {
  T x = threadIdx.x;
  for (int turn = 0; turn < turns; ++turn) x = x * x + T(0.25);
  out[blockIdx.x * blockDim.x + threadIdx.x] = x;
}

// The loop's first statement is a product that ptxas fuses.
__global__ void relax(float* data, int turns) {
  float x = data[threadIdx.x];
  for (int turn = 0; turn < turns; ++turn) x = 0.99F * x + 0.01F * (1 - x * x);
  data[threadIdx.x] = x;
}

int main(int, char** argv) {
  const std::string choice = argv[1];
  float* data = nullptr;
  cudaMalloc(&data, 16 << 20);
  cudaMemset(data, 0, 16 << 20);
  if (choice == "each") nothing<<<1, 32>>>();
  if (choice == "each" || choice == "once") scale<<<4096, 256>>>(reinterpret_cast<float4*>(data));
  if (choice == "each") {
    columns<<<4096, 32>>>(data, 256);
    total<<<264, 256>>>(data);
    look_up<<<1024, 256>>>(data, 64);
    iterate<<<1056, 256>>>(reinterpret_cast<double*>(data), 1000);
    iterate<<<1, 32>>>(data, 5000);
  }
  if (choice == "fused") relax<<<1, 32>>>(data, 1000);
  if (choice == "long")
    for (const int turns : {5000, 500000}) iterate<<<1, 32>>>(data, turns);
  if (choice == "repeated")
    for (int launch = 0; launch <= 100; ++launch) iterate<<<1, 32>>>(data, launch < 100 ? 100 : 200);
  return cudaDeviceSynchronize();
}
