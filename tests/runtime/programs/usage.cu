// Ways of using the runtime, chosen by name. The tests find lines by the comments at their ends.

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <string>
#include <thread>

#include <cuda.h>

// Declared here, so that no library's headers are needed.
extern "C" int cufftPlan1d(int* plan, int size, int type, int batches);
extern "C" int cudnnCreate(int** handle);
// These two go by other names here, since the linter sees cuRAND's header.
int create_generator(void** generator, int type) asm("curandCreateGenerator");
int generate_uniform(void* generator, float* output, size_t count) asm("curandGenerateUniform");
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

struct LastWord {
  bool wanted = false;
  ~LastWord() {
    if (wanted) greet<<<1, 1>>>();
  }
} last_word;

int main(int /*argc*/, char** argv) {
  const std::string name = argv[1];
  float* data = nullptr;
  cudaMallocManaged(&data, 100 * sizeof(float));
  *data = 0;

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
    CUdeviceptr range = 0;
    cuMemAddressReserve(&range, 1 << 21, 0, 0, 0);  // driver call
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
  } else if (name == "child_aborts") {
    if (fork() == 0) std::abort();
    wait(nullptr);
  } else if (name == "fork") {
    if (fork() == 0) return std::puts(cudaGetErrorName(cudaMalloc(&data, 4))) == EOF;
    wait(nullptr);
    increment<<<1, 1>>>(data);
  } else if (name == "no-wait") {
    greet<<<1, 1>>>();
    return 0;
  } else if (name == "launch-at-exit") {
    increment<<<1, 1>>>(data);
    last_word.wanted = true;
    std::atexit([] { greet<<<1, 1>>>(); });
  } else if (name == "crash") {
    void* memory = nullptr;
    cudaMalloc(&memory, 4);
    *reinterpret_cast<volatile int*>(16 + name.size()) = 0;
  } else if (name == "clear-the-card") {
    void* memory = nullptr;
    rusage usage{};
    cudaMalloc(&memory, 70ULL << 30);
    cudaMemset(memory, 0, 70ULL << 30);
    getrusage(RUSAGE_SELF, &usage);
    std::puts(usage.ru_maxrss < 500 << 10 ? "small" : "large");
  } else if (name == "address-limit") {
    void* memory = nullptr;
    const rlimit limit{4ULL << 30, 4ULL << 30};
    setrlimit(RLIMIT_AS, &limit);
    cudaMalloc(&memory, 2ULL << 30);
    cudaMalloc(&memory, 2ULL << 30);  // past the limit
  } else if (name == "foreign-handle") {
    int* handle = nullptr;
    if (cudnnCreate(&handle) == 0) std::puts("made");
    return *handle;  // as the library would
  } else if (name == "random") {
    constexpr int pseudorandom = 100;
    void* generator = nullptr;
    create_generator(&generator, pseudorandom);
    generate_uniform(generator, data + 1, 99);
    cudaDeviceSynchronize();
    const auto [least, most] = std::minmax_element(data + 1, data + 100);
    if (*least > 0 && *most <= 1 && std::abs(std::accumulate(data + 1, data + 100, 0.0) - 49.5) < 10)
      std::puts("in range");
  } else if (name == "user-object") {
    static std::atomic<bool> destroyed = false;
    cudaUserObject_t object = nullptr;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    cudaUserObjectCreate(&object, nullptr, [](void*) { destroyed = true; }, 1, cudaUserObjectNoDestructorSync);
    cudaGraphCreate(&graph, 0);
    cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove);
    cudaGraphInstantiate(&executable, graph);
    cudaGraphDestroy(graph);
    if (cudaUserObjectRetain(object) == cudaSuccess && cudaUserObjectRelease(object) == cudaSuccess) std::puts("kept");
    cudaGraphExecDestroy(executable);
    while (!destroyed) std::this_thread::yield();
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
