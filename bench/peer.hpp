// NVIDIA's side of a GEMM comparison. All of it accumulates in fp32 (no TF32), the reductions of split-K included.
#pragma once

#include "gemm_case.hpp"
#include "timing.hpp"

namespace bankshot::bench {

// The product, and the residual if the shape has one.
void cublas_gemm(const GemmShape& shape, const void* a, const void* b, void* d);

struct Peer {
  const char* name;
  Contender run;
};

// What a framework calls: cuBLAS, or with a bias the first candidate of cuBLASLt's heuristic.
Peer default_peer(const GemmCase& gemm);

// The fastest, by measurement, of cuBLAS and the candidates that cuBLASLt's heuristic offers.
Peer fastest_peer(const GemmCase& gemm);

}  // namespace bankshot::bench
