// Code that reaches the driver while the program runs, and launches that repeat.
#include <cuda.h>

#include <cstdio>
#include <string>

namespace {

// As LLVM writes it: a parameter's address in 32 bits, and a .loc inside inline asm that is one line off.
constexpr const char* pick = R"(
.version 9.9
.target sm_90
.address_size 64
.visible .entry pick(.param .u64 out, .param .align 4 .b8 pair[8]) {
  .reg .b32 %a, %x, %y; .reg .b64 %p, %q;
  .loc 1 7 0
  mov.b32 %a, pair;
  ld.param.u32 %x, [%a];
  cvt.u64.u32 %q, %a;
  cvta.param.u64 %q, %q;
  ld.u32 %y, [%q + 4];
  mad.lo.u32 %x, %x, 10, %y;
  ld.param.u64 %p, [out];
  // begin inline asm
  .loc 1 8 0
  st.global.u32 [%p], %x;
  // end inline asm
  ret;
}
.file 1 "generator.py"
)";

constexpr const char* caller = R"(
.version 8.0
.target sm_90
.address_size 64
.extern .func (.param .b32 result) answer();
.visible .entry pick(.param .u64 out, .param .align 4 .b8 pair[8]) {
  .reg .b32 %x; .reg .b64 %p;
  { .param .b32 result; call (result), answer, (); ld.param.b32 %x, [result]; }
  ld.param.u64 %p, [out];
  st.global.u32 [%p], %x;
  ret;
}
)";

constexpr const char* callee = R"(
.version 8.0
.target sm_90
.address_size 64
.visible .func (.param .b32 result) answer() { st.param.b32 [result], 42; ret; }
)";

const void* linked() {
  CUlinkState link = nullptr;
  cuLinkCreate(0, nullptr, nullptr, &link);
  for (std::string ptx : {caller, callee})
    cuLinkAddData(link, CU_JIT_INPUT_PTX, ptx.data(), ptx.size() + 1, "", 0, nullptr, nullptr);
  void* image = nullptr;
  cuLinkComplete(link, &image, nullptr);
  return image;
}

__global__ void collatz(const int* start, int* out, bool accumulates) {
  unsigned value = *start + threadIdx.x;
  for (int step = 0; step < 20000; ++step) value = value % 2 == 0 ? value / 2 : 3 * value + 1;
  if (threadIdx.x == 0) *out = (accumulates ? *out : 0) + *start + (value > 0 ? 1 : 0);
}

}  // namespace

int main(int /*count*/, char** words) {
  const std::string mode = words[1];
  int* data = nullptr;
  cudaMallocManaged(&data, 2 * sizeof(int));
  data[0] = data[1] = 1;
  if (mode == "repeats" || mode == "accumulates") {
    for (int turn = 0; turn < 10; ++turn) {
      if (turn == 9) data[1] = 5;
      collatz<<<1, 64>>>(data + 1, data, mode == "accumulates");
      cudaDeviceSynchronize();
    }
  } else if (mode == "settles") {
    for (int turn = 0; turn < 12; ++turn) {
      if (turn < 6) data[0] = 0;
      collatz<<<1, 64>>>(data + 1, data, false);
      cudaDeviceSynchronize();
    }
  } else {
    CUmodule module = nullptr;
    CUfunction kernel = nullptr;
    if (mode == "file")
      cuModuleLoad(&module, words[2]);
    else
      cuModuleLoadData(&module, mode == "linked" ? linked() : pick);
    cuModuleGetFunction(&kernel, module, "pick");
    int2 pair{4, 2};
    void* arguments[] = {static_cast<void*>(&data), &pair};
    cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
    cudaDeviceSynchronize();
  }
  std::printf("%d\n", data[0]);
}
