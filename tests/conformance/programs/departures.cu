#include <cstdio>
#include <cstring>

__global__ void square(float x, float y) { printf("%a\n", x * x - y); }

__global__ void merge(unsigned x) {
  asm volatile("vadd.u32.u32.u32 %0.h1, %0, %0, %0;" : "+r"(x));
  printf("%u\n", x);
}

int main(int /*argc*/, char** argv) {
  if (std::strcmp(argv[1], "square") == 0)
    square<<<1, 1>>>(1 + 0x1p-12F, 1);
  else
    merge<<<1, 1>>>(1);
  return cudaDeviceSynchronize();
}
