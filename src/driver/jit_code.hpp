#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/device.hpp"
#include "model/device_code.hpp"

// Code that was compiled while the program ran comes as PTX alone or as a cubin alone. These find its other half.
namespace bankshot::driver {

// Stands between the units of linked PTX, which is thus plain text that a program may cache and load again.
inline constexpr std::string_view unit_separator = "\n// bankshot: next unit\n";

// A compiler has made `cubin` of `ptx`.
void keep_ptx(const void* cubin, std::string ptx);

// With the PTX that was kept for it, or else the copy that -lineinfo leaves in it. Empty if there is neither.
std::vector<DeviceCode> units_of_cubin(const void* cubin);
// With the cubin that ptxas makes for the device, if there is one unit and ptxas takes it.
std::vector<DeviceCode> units_of_ptx(std::string_view ptx, const DeviceProfile& device);

}  // namespace bankshot::driver
