#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/architecture.hpp"

// Which of the codes that a build asks for a GPU would run. Only that one is compiled.
namespace bankshot::toolchain {

// One entry of the fatbin that nvcc would make.
struct Code {
  Architecture source{};  // sets __CUDA_ARCH__
  Architecture output{};
  bool is_cubin = false;  // or PTX, which the driver compiles
};

// The values of nvcc's -arch, -code and -gencode.
struct CodeFlags {
  std::string architecture{};
  std::string code{};
  std::vector<std::string> generated{};

  // None for `native`, `all` and `all-major`, which name no card. Throws Error.
  std::vector<Code> codes() const;
};

// PTX to interpret, and the machine code that the device would have made of it.
struct Target {
  Architecture ptx{};
  Architecture cubin{};

  std::string nvcc_flag() const;
};

// Throws Error if the device runs none of the codes.
Target target_for(const CodeFlags& flags, const DeviceProfile& device);

}  // namespace bankshot::toolchain
