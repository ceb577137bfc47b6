#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "driver/work.hpp"

namespace bankshot::driver {

class Context;

struct LaunchRequest {
  CUfunction function = nullptr;
  Dim3 grid{};
  Dim3 block{};
  std::size_t dynamic_shared_bytes = 0;
  void** arguments = nullptr;  // a pointer to each
  void** extra = nullptr;      // or CU_LAUNCH_PARAM_BUFFER_POINTER and its size

  std::optional<Dim3> cluster{};
  std::optional<int> shared_carveout{};
  bool cooperative = false;
  bool programmatic = false;
  std::vector<CUevent> events{};  // to record with it

  // Where the APIs differ.
  CUresult null_function = CUDA_ERROR_INVALID_HANDLE;
  CUresult bad_shape = CUDA_ERROR_INVALID_VALUE;
  std::optional<HostStack> call{};  // of the <<<>>>, which is not on the stack by the time that nvcc's stub launches

  void add_attributes(std::span<const CUlaunchAttribute> attributes);
};

// Copies the arguments. A launch that the device would reject is a finding, and fails the call.
KernelLaunch make_launch(Context& context, const LaunchRequest& request);

// Makes the launch and puts it into `stream`.
void submit_launch(Context& context, const LaunchRequest& request, CUstream stream);

}  // namespace bankshot::driver
