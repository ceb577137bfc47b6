// Ways of using the runtime, chosen by name. The tests find lines by the comments at their ends.

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <string>
#include <thread>

#include <cuda.h>

// Declared here, so that no library's headers are needed.
extern "C" int cufftPlan1d(int* plan, int size, int type, int batches);
extern "C" int cublasCreate_v2(void** handle);
extern "C" int cublasSgemm_v2(void* handle, int transpose_a, int transpose_b, int m, int n, int k, const float* alpha,
                              const float* a, int lda, const float* b, int ldb, const float* beta, float* c, int ldc);

__global__ void increment(float* value) { *value += 1; }
__global__ void greet() { printf("hello\n"); }
__global__ void wait_for(const volatile float* flag) {
  while (*flag == 0) continue;
}
__global__ void endless(volatile float* value) {
  while (true) *value = *value + 1;
}

int main(int /*argc*/, char** argv) {
  const std::string name = argv[1];
  float* data = nullptr;
  cudaMallocManaged(&data, 100 * sizeof(float));

  if (name == "unchecked-launch") {
    increment<<<1, 2048>>>(data);  // too many threads
    increment<<<1, 1>>>(data);
  } else if (name == "shared-without-opting-in") {
    void* arguments[] = {static_cast<void*>(&data)};
    cudaLaunchKernel(increment, 1, 1, arguments, 100000);  // too much shared memory
  } else if (name == "destroyed-stream") {
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    cudaStreamDestroy(stream);
    increment<<<1, 1, 0, stream>>>(data);  // destroyed stream
  } else if (name == "wait-for-host") {
    wait_for<<<1, 1>>>(data);
    *data = 1;
  } else if (name == "runtime-call") {
    cudaIpcMemHandle_t handle;
    std::printf("before\n");
    cudaIpcGetMemHandle(&handle, data);  // runtime call
  } else if (name == "driver-call") {
    CUmodule module;
    cuModuleLoad(&module, "absent");  // driver call
  } else if (name == "vendor-call") {
    int plan = 0;
    cufftPlan1d(&plan, 8, 0, 1);  // vendor call
  } else if (name == "volume") {
    cudaArray_t array;
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaMalloc3DArray(&array, &format, {4, 4, 4});  // volume
  } else if (name == "short-matrix") {
    void* handle = nullptr;
    const float one = 1;
    cublasCreate_v2(&handle);
    cublasSgemm_v2(handle, 0, 0, 10, 10, 11, &one, data, 10, data, 11, &one, data, 10);  // short matrix
  } else if (name == "per-thread-capture") {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal);
    increment<<<1, 1>>>(data);
    cudaStreamEndCapture(nullptr, &graph);
    cudaGraphInstantiate(&executable, graph);
    for (int i = 0; i < 3; ++i) cudaGraphLaunch(executable, nullptr);
  } else if (name == "fork") {
    if (fork() == 0) return std::puts(cudaGetErrorName(cudaMalloc(&data, 4))) == EOF;
    wait(nullptr);
    increment<<<1, 1>>>(data);
  } else if (name == "no-wait") {
    greet<<<1, 1>>>();
    return 0;
  } else if (name == "interrupt") {
    std::thread([data] {
      while (*static_cast<volatile float*>(data) == 0) std::this_thread::yield();
      kill(getpid(), SIGINT);
    }).detach();
    endless<<<1, 1>>>(data);
  }
  cudaDeviceSynchronize();
  std::printf("%g\n", *data);
}
