// One fp16 GEMM of the kernel library, for the CPU benchmark. usage: library_gemm auto|mma SIZE
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "bankshot/bankshot.hpp"

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const int size = std::atoi(argv[2]);
  std::vector<half> host(size * size, half(1.0F));
  const std::size_t bytes = host.size() * sizeof(half);
  half *ones = nullptr, *product = nullptr;
  cudaMalloc(&ones, bytes);
  cudaMalloc(&product, bytes);
  cudaMemcpy(ones, host.data(), bytes, cudaMemcpyHostToDevice);

  bankshot::GemmArgs<half> gemm;
  gemm.m = gemm.n = gemm.k = size;
  gemm.a = bankshot::row_major(ones, size);
  gemm.b = bankshot::col_major(ones, size);
  gemm.d = bankshot::row_major(product, size);
  gemm.path = std::string(argv[1]) == "mma" ? bankshot::GemmPath::mma : bankshot::GemmPath::automatic;
  const bool launched = bankshot::gemm(gemm).ok();
  cudaMemcpy(host.data(), product, bytes, cudaMemcpyDeviceToHost);
  const bool ok = launched && static_cast<float>(host.back()) == static_cast<float>(size);
  std::puts(ok ? "ok" : "WRONG");
  return ok ? 0 : 1;
}
