#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <climits>

#include "common/arithmetic.hpp"
#include "common/status.hpp"

namespace bankshot::kernels {

struct Launch {
  int64_t blocks = 1;
  int threads = 1;
  int shared_bytes = 0;
  // The most that any launch of the kernel asks for. Threads share that setting, so it must not follow the launch.
  int shared_limit = shared_bytes;
  int cluster_blocks = 1;
  // Lets the kernel start while the one before it drains. It must then call wait_for_previous_kernel().
  bool starts_early = false;
  cudaStream_t stream = nullptr;
};

using LaunchAttributes = std::array<cudaLaunchAttribute, 2>;

// The result points into `attributes`.
inline cudaLaunchConfig_t configure(const void* kernel, const Launch& launch, LaunchAttributes& attributes) {
  require(launch.blocks <= INT_MAX, BANKSHOT_TOO_LARGE);
  if (launch.shared_limit > 0) {
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, launch.shared_limit));
  }
  unsigned count = 0;
  if (launch.cluster_blocks > 1) {
    attributes[count].id = cudaLaunchAttributeClusterDimension;
    attributes[count++].val.clusterDim = {static_cast<unsigned>(launch.cluster_blocks), 1, 1};
  }
  if (launch.starts_early) {
    attributes[count].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attributes[count++].val.programmaticStreamSerializationAllowed = 1;
  }
  return {dim3(launch.blocks), dim3(launch.threads), static_cast<size_t>(launch.shared_bytes),
          launch.stream,       attributes.data(),    count};
}

// Every kernel of the library takes one struct.
template <class Params>
void enqueue(void (*kernel)(Params), const Launch& launch, const Params& params) {
  const void* function = reinterpret_cast<const void*>(kernel);
  LaunchAttributes attributes{};
  const cudaLaunchConfig_t config = configure(function, launch, attributes);
  void* argument = const_cast<Params*>(&params);
  check(cudaLaunchKernelExC(&config, function, &argument));
}

}  // namespace bankshot::kernels
