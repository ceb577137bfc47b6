// Things that programs do, chosen by the first argument. Each starts with one launch that has a bank conflict.
#include <cuda.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>

extern "C" int cufftPlan1d(void* plan, int size, int type, int batch);

__global__ void column(int* out) {
  __shared__ int tile[32][32];
  for (int y = 0; y < 32; ++y) tile[y][threadIdx.x] = y;
  __syncthreads();
  out[threadIdx.x] = tile[threadIdx.x][0];  // the conflict
}

__global__ void accepted(int* out) {
  __shared__ int tile[32][32];
  for (int y = 0; y < 32; ++y) tile[y][threadIdx.x] = y;
  __syncthreads();
  // bankshot: accept bank-conflict: it runs once
  out[threadIdx.x] = tile[threadIdx.x][0];
}

__global__ void fill(int* out) { out[blockIdx.x * blockDim.x + threadIdx.x] = 1; }

__global__ void endless(volatile int* counter) {
  while (true) *counter = *counter + 1;
}

__global__ void unknown_instruction(cudaSurfaceObject_t surface) { surf1Dwrite(1, surface, 0); }

int main(int argc, char** argv) {
  const std::string scenario = argc > 1 ? argv[1] : "";
  if (scenario == "fork" && fork() == 0) usleep(300'000);  // the child outlives its parent
  int* out = nullptr;
  cudaMalloc(&out, 1 << 20), cudaMemset(out, 0, 1 << 20);
  (scenario == "accepted" ? accepted : column)<<<1, 32>>>(out);
  cudaDeviceSynchronize();

  if (scenario == "echo") {
    for (int i = 2; i < argc; ++i) std::printf("[%s]", argv[i]);
    for (int c = std::getchar(); c != EOF; c = std::getchar()) std::putchar(c);
  } else if (scenario == "exit") {
    return std::atoi(argv[2]);
  } else if (scenario == "crash") {
    std::raise(SIGSEGV);
  } else if (scenario == "spawn") {
    if (fork() == 0) execl(argv[0], argv[0], nullptr);
    wait(nullptr);
  } else if (scenario == "bare-child") {
    clearenv();
    if (std::string(argv[2]) == "system") return std::system(argv[0]);
    if (fork() == 0) execle(argv[0], argv[0], nullptr, nullptr);
    wait(nullptr);
  } else if (scenario == "repeat") {
    for (int i = 0; i < std::atoi(argv[2]); ++i) fill<<<1024, 256>>>(out);
  } else if (scenario == "endless") {
    endless<<<1, 1>>>(out);
  } else if (scenario == "interrupt") {
    if (const pid_t bankshot = getppid(); fork() == 0) {
      usleep(500'000);
      kill(bankshot, SIGINT);
      _exit(0);
    }
    endless<<<1, 1>>>(out);
  } else if (scenario == "overrun") {
    fill<<<2048, 256>>>(out);
  } else if (scenario == "instruction") {
    unknown_instruction<<<1, 1>>>(0);
  } else if (scenario == "library") {
    cufftPlan1d(nullptr, 1, 0, 1);  // the refused call
  } else if (scenario == "driver") {
    return cuInit(0);
  }
  cudaDeviceSynchronize();
}
