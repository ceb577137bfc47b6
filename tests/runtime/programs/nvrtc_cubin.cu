// Compiles a kernel to a cubin with NVRTC, as NVIDIA's samples do.

#include <cuda.h>
#include <nvrtc.h>

#include <cstdio>
#include <string>

int main() {
  nvrtcProgram program;
  const char* architecture = "-arch=sm_90";
  nvrtcCreateProgram(&program, R"(extern "C" __global__ void answer(int* x) { *x = 42; })", nullptr, 0, nullptr,
                     nullptr);
  nvrtcCompileProgram(program, 1, &architecture);
  size_t bytes = 0;
  nvrtcGetCUBINSize(program, &bytes);
  std::string cubin(bytes, '\0');
  nvrtcGetCUBIN(program, cubin.data());

  int* x = nullptr;
  cudaMallocManaged(&x, sizeof *x);
  CUmodule module;
  CUfunction function;
  void* arguments[] = {&x};
  cuModuleLoadData(&module, cubin.data());
  cuModuleGetFunction(&function, module, "answer");
  cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
  cudaDeviceSynchronize();
  std::printf("%d\n", *x);
}
