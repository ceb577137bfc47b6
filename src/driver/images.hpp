#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/device.hpp"
#include "model/device_code.hpp"

namespace bankshot::driver {

// The device code in what a program hands to the driver.
struct Image {
  // The GPU would run a cubin for one architecture, and the only PTX is for another.
  struct Mismatch {
    std::string cubin, ptx;  // "sm_90", "compute_80"
  };

  std::vector<DeviceCode> units{};  // several with -rdc=true
  std::optional<Mismatch> mismatch{};
};

// Of a fatbin, nvcc's wrapper of one, a cubin or PTX text. Throws Error if there is no PTX that Bankshot could run in
// place of what the GPU would.
Image read_image(const void* image, const DeviceProfile& device);

}  // namespace bankshot::driver
