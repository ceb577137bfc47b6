#pragma once

#include <string>

#include "driver/work.hpp"
#include "engine/device.hpp"

namespace bankshot::driver {

// A timing loop launches one kernel hundreds of times. Once a launch has been seen to leave all memory as it was, the
// same launch on the same memory need not run again. Memory must be open to the caller.
class Repeat {
 public:
  Repeat(engine::Device& device, const KernelLaunch& launch);

  // Before the launch: the result that it would have, or null if it has to run.
  const engine::LaunchResult* known_result();
  // After it has run from start to end with nothing in between.
  void remember(const engine::LaunchResult& result);

 private:
  const machine::GlobalMemory& memory_;
  std::string launch_;  // the kernel, its shape and its arguments
  std::string before_;  // the digest of memory; empty if it was not worth taking
};

}  // namespace bankshot::driver
