#pragma once

#include <string>

namespace bankshot {

// The device code of one translation unit.
struct DeviceCode {
  std::string ptx{};
  std::string cubin{};  // the ELF image that ptxas made of that PTX; empty when the program has none
};

}  // namespace bankshot
