// NVIDIA's side of a GEMM comparison. All of it accumulates in fp32 (no TF32), the reductions of split-K included.
#pragma once

#include "gemm_case.hpp"
#include "timing.hpp"

namespace bankshot::bench {

void cublas_gemm(const GemmShape& shape, const Array& a, const Array& b, const Array& d);

struct Peer {
  const char* name;
  Contender run;
};

// The fastest, by measurement, of cuBLAS and the candidates that cuBLASLt's heuristic offers.
Peer fastest_peer(const GemmCase& gemm);

}  // namespace bankshot::bench
