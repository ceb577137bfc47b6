#pragma once

#include "model/device.hpp"
#include "runtime/abi.hpp"

// What a profile does not say is as on an H100.
namespace bankshot::runtime {

int device_attribute(const DeviceProfile& device, cudaDeviceAttr id);
// In CUDA 12 the structure has eight more fields, among the others.
void fill_properties(const DeviceProfile& device, cudaDeviceProp& properties, bool cuda12);

}  // namespace bankshot::runtime
