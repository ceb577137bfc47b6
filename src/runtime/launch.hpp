#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "model/device.hpp"
#include "runtime/modules.hpp"
#include "runtime/work.hpp"

namespace bankshot::runtime {

struct LaunchRequest {
  const void* host_stub = nullptr;
  dim3 grid{};
  dim3 block{};
  void** arguments = nullptr;
  std::size_t dynamic_shared_bytes = 0;
  std::optional<Dim3> cluster{};
  std::optional<int> shared_carveout{};
  bool cooperative = false;
  const void* return_address = nullptr;  // at the <<<>>>, if there is one
  bool graph_node = false;
};

LaunchRequest request_from(const cudaLaunchConfig_t& config, const void* host_stub, void** arguments);

// Copies the arguments. A launch that the device would reject is a finding, and fails the call.
KernelLaunch make_launch(Context& context, const LaunchRequest& request);

// Makes the launch and puts it into `stream`.
void submit_launch(Context& context, const LaunchRequest& request, cudaStream_t stream);

void run_kernel(Context& context, const KernelLaunch& launch);

}  // namespace bankshot::runtime
