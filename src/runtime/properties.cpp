#include "runtime/properties.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>

namespace bankshot::runtime {
namespace {

// How cudaDeviceProp holds an attribute.
enum class Field : std::uint8_t { integer, size, cuda12_only, none };

struct Attribute {
  cudaDeviceAttr id;
  int value;
  Field field = Field::integer;
};

// What an H100 reports, in the order of cudaDeviceProp from sharedMemPerBlock on. Any other attribute is 0.
constexpr Attribute attributes[] = {
    {cudaDevAttrMaxSharedMemoryPerBlock, 49152, Field::size},
    {cudaDevAttrMaxRegistersPerBlock, 65536},
    {cudaDevAttrWarpSize, 32},
    {cudaDevAttrMaxPitch, 2147483647, Field::size},
    {cudaDevAttrMaxThreadsPerBlock, 1024},
    {cudaDevAttrMaxBlockDimX, 1024},
    {cudaDevAttrMaxBlockDimY, 1024},
    {cudaDevAttrMaxBlockDimZ, 64},
    {cudaDevAttrMaxGridDimX, 2147483647},
    {cudaDevAttrMaxGridDimY, 65535},
    {cudaDevAttrMaxGridDimZ, 65535},
    {cudaDevAttrClockRate, 1980000, Field::cuda12_only},
    {cudaDevAttrTotalConstantMemory, 65536, Field::size},
    {cudaDevAttrComputeCapabilityMajor, 9},
    {cudaDevAttrComputeCapabilityMinor, 0},
    {cudaDevAttrTextureAlignment, 512, Field::size},
    {cudaDevAttrTexturePitchAlignment, 32, Field::size},
    {cudaDevAttrGpuOverlap, 1, Field::cuda12_only},
    {cudaDevAttrMultiProcessorCount, 132},
    {cudaDevAttrKernelExecTimeout, 0, Field::cuda12_only},
    {cudaDevAttrIntegrated, 0},
    {cudaDevAttrCanMapHostMemory, 1},
    {cudaDevAttrComputeMode, 0, Field::cuda12_only},
    {cudaDevAttrMaxTexture1DWidth, 131072},
    {cudaDevAttrMaxTexture1DMipmappedWidth, 32768},
    {cudaDevAttrMaxTexture1DLinearWidth, 268435456, Field::cuda12_only},
    {cudaDevAttrMaxTexture2DWidth, 131072},
    {cudaDevAttrMaxTexture2DHeight, 65536},
    {cudaDevAttrMaxTexture2DMipmappedWidth, 32768},
    {cudaDevAttrMaxTexture2DMipmappedHeight, 32768},
    {cudaDevAttrMaxTexture2DLinearWidth, 131072},
    {cudaDevAttrMaxTexture2DLinearHeight, 65000},
    {cudaDevAttrMaxTexture2DLinearPitch, 2097120},
    {cudaDevAttrMaxTexture2DGatherWidth, 32768},
    {cudaDevAttrMaxTexture2DGatherHeight, 32768},
    {cudaDevAttrMaxTexture3DWidth, 16384},
    {cudaDevAttrMaxTexture3DHeight, 16384},
    {cudaDevAttrMaxTexture3DDepth, 16384},
    {cudaDevAttrMaxTexture3DWidthAlt, 8192},
    {cudaDevAttrMaxTexture3DHeightAlt, 8192},
    {cudaDevAttrMaxTexture3DDepthAlt, 32768},
    {cudaDevAttrMaxTextureCubemapWidth, 32768},
    {cudaDevAttrMaxTexture1DLayeredWidth, 32768},
    {cudaDevAttrMaxTexture1DLayeredLayers, 2048},
    {cudaDevAttrMaxTexture2DLayeredWidth, 32768},
    {cudaDevAttrMaxTexture2DLayeredHeight, 32768},
    {cudaDevAttrMaxTexture2DLayeredLayers, 2048},
    {cudaDevAttrMaxTextureCubemapLayeredWidth, 32768},
    {cudaDevAttrMaxTextureCubemapLayeredLayers, 2046},
    {cudaDevAttrMaxSurface1DWidth, 32768},
    {cudaDevAttrMaxSurface2DWidth, 131072},
    {cudaDevAttrMaxSurface2DHeight, 65536},
    {cudaDevAttrMaxSurface3DWidth, 16384},
    {cudaDevAttrMaxSurface3DHeight, 16384},
    {cudaDevAttrMaxSurface3DDepth, 16384},
    {cudaDevAttrMaxSurface1DLayeredWidth, 32768},
    {cudaDevAttrMaxSurface1DLayeredLayers, 2048},
    {cudaDevAttrMaxSurface2DLayeredWidth, 32768},
    {cudaDevAttrMaxSurface2DLayeredHeight, 32768},
    {cudaDevAttrMaxSurface2DLayeredLayers, 2048},
    {cudaDevAttrMaxSurfaceCubemapWidth, 32768},
    {cudaDevAttrMaxSurfaceCubemapLayeredWidth, 32768},
    {cudaDevAttrMaxSurfaceCubemapLayeredLayers, 2046},
    {cudaDevAttrSurfaceAlignment, 512, Field::size},
    {cudaDevAttrConcurrentKernels, 1},
    {cudaDevAttrEccEnabled, 1},
    {cudaDevAttrPciBusId, 0},
    {cudaDevAttrPciDeviceId, 6},
    {cudaDevAttrPciDomainId, 0},
    {cudaDevAttrTccDriver, 0},
    {cudaDevAttrAsyncEngineCount, 3},
    {cudaDevAttrUnifiedAddressing, 1},
    {cudaDevAttrMemoryClockRate, 2619000, Field::cuda12_only},
    {cudaDevAttrGlobalMemoryBusWidth, 5120},
    {cudaDevAttrL2CacheSize, 52428800},
    {cudaDevAttrMaxPersistingL2CacheSize, 32768000},
    {cudaDevAttrMaxThreadsPerMultiProcessor, 2048},
    {cudaDevAttrStreamPrioritiesSupported, 1},
    {cudaDevAttrGlobalL1CacheSupported, 1},
    {cudaDevAttrLocalL1CacheSupported, 1},
    {cudaDevAttrMaxSharedMemoryPerMultiprocessor, 233472, Field::size},
    {cudaDevAttrMaxRegistersPerMultiprocessor, 65536},
    {cudaDevAttrManagedMemory, 1},
    {cudaDevAttrIsMultiGpuBoard, 0},
    {cudaDevAttrMultiGpuBoardGroupID, 0},
    {cudaDevAttrHostNativeAtomicSupported, 0},
    {cudaDevAttrSingleToDoublePrecisionPerfRatio, 2, Field::cuda12_only},
    {cudaDevAttrPageableMemoryAccess, 0},
    {cudaDevAttrConcurrentManagedAccess, 1},
    {cudaDevAttrComputePreemptionSupported, 1},
    {cudaDevAttrCanUseHostPointerForRegisteredMem, 1},
    {cudaDevAttrCooperativeLaunch, 1},
    {cudaDevAttrReserved96, 1, Field::cuda12_only},
    {cudaDevAttrMaxSharedMemoryPerBlockOptin, 232448, Field::size},
    {cudaDevAttrPageableMemoryAccessUsesHostPageTables, 0},
    {cudaDevAttrDirectManagedMemAccessFromHost, 0},
    {cudaDevAttrMaxBlocksPerMultiprocessor, 32},
    {cudaDevAttrMaxAccessPolicyWindowSize, 134217728},
    {cudaDevAttrReservedSharedMemoryPerBlock, 1024, Field::size},
    {cudaDevAttrHostRegisterSupported, 1},
    {cudaDevAttrSparseCudaArraySupported, 1},
    {cudaDevAttrHostRegisterReadOnlySupported, 1},
    {cudaDevAttrTimelineSemaphoreInteropSupported, 1},
    {cudaDevAttrMemoryPoolsSupported, 1},
    {cudaDevAttrGPUDirectRDMASupported, 1},
    {cudaDevAttrGPUDirectRDMAFlushWritesOptions, 1},
    {cudaDevAttrGPUDirectRDMAWritesOrdering, 100},
    {cudaDevAttrMemoryPoolSupportedHandleTypes, 9},
    {cudaDevAttrDeferredMappingCudaArraySupported, 1},
    {cudaDevAttrIpcEventSupport, 1},
    {cudaDevAttrClusterLaunch, 1},
    {cudaDevAttrReserved129, 1},
    {cudaDevAttrNumaConfig, 0},
    {cudaDevAttrNumaId, -1},
    {cudaDevAttrMpsEnabled, 0},
    {cudaDevAttrHostNumaId, 0},
    {cudaDevAttrGpuPciDeviceId, 590352606},
    {cudaDevAttrGpuPciSubsystemId, 381751518},
    {cudaDevAttrHostNumaMultinodeIpcSupported, 0},
    {cudaDevAttrReserved122, 1, Field::none},
    {cudaDevAttrReserved123, 1, Field::none},
    {cudaDevAttrReserved124, 1, Field::none},
    {cudaDevAttrReserved128, 1, Field::none},
    {cudaDevAttrReserved141, 1, Field::none},
    {cudaDevAttrHostNumaMemoryPoolsSupported, 1, Field::none},
    {cudaDevAttrHostMemoryPoolsSupported, 1, Field::none},
    {cudaDevAttrReserved145, 1, Field::none},
};

constexpr std::size_t cuda12_properties_bytes = 1032;

}  // namespace

int device_attribute(const DeviceProfile& device, cudaDeviceAttr id) {
  require(id > 0 && id < cudaDevAttrMax);
  switch (id) {
    case cudaDevAttrComputeCapabilityMajor: return device.compute_capability / 10;
    case cudaDevAttrComputeCapabilityMinor: return device.compute_capability % 10;
    case cudaDevAttrMultiProcessorCount: return device.multiprocessors;
    case cudaDevAttrMaxThreadsPerMultiProcessor: return device.max_threads_per_multiprocessor;
    case cudaDevAttrMaxBlocksPerMultiprocessor: return device.max_blocks_per_multiprocessor;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor: return device.shared_bytes_per_multiprocessor;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: return device.max_shared_bytes_per_block;
    case cudaDevAttrReservedSharedMemoryPerBlock: return device.reserved_shared_bytes_per_block;
    case cudaDevAttrL2CacheSize: return device.l2_bytes;
    case cudaDevAttrGlobalMemoryBusWidth: return device.memory_bus_bits;
    case cudaDevAttrMemoryClockRate: return device.memory_clock_khz;
    case cudaDevAttrEccEnabled: return device.ecc;
    case cudaDevAttrSingleToDoublePrecisionPerfRatio: return device.fp32_per_fp64;
    case cudaDevAttrMaxAccessPolicyWindowSize:
      if (!device.has_persisting_l2()) return 0;
      break;
    case cudaDevAttrReserved127: return device.has_tensor_maps();  // CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED
    case cudaDevAttrMemSyncDomainCount: return device.has_clusters() ? 4 : 1;
    case cudaDevAttrMaxPersistingL2CacheSize: return device.has_persisting_l2() ? device.l2_bytes / 8 * 5 : 0;
    case cudaDevAttrClockRate: return device.clock_khz;
    case cudaDevAttrClusterLaunch: return device.has_clusters();
    default: break;
  }
  const auto* found = std::ranges::find(attributes, id, &Attribute::id);
  return found == std::end(attributes) ? 0 : found->value;
}

void fill_properties(const DeviceProfile& device, cudaDeviceProp& properties, bool cuda12) {
  auto* bytes = reinterpret_cast<std::byte*>(&properties);
  std::memset(bytes, 0, cuda12 ? cuda12_properties_bytes : sizeof properties);
  device.product.copy(properties.name, sizeof properties.name - 1);
  properties.totalGlobalMem = device.memory_bytes;

  std::size_t offset = offsetof(cudaDeviceProp, sharedMemPerBlock);
  const auto append = [&](auto value) {
    offset = (offset + sizeof value - 1) / sizeof value * sizeof value;
    std::memcpy(bytes + offset, &value, sizeof value);
    offset += sizeof value;
  };
  for (const auto& [id, h100_value, field] : attributes) {
    if (field == Field::size) append(static_cast<std::size_t>(device_attribute(device, id)));
    if (field == Field::integer || (field == Field::cuda12_only && cuda12)) append(device_attribute(device, id));
  }
}

}  // namespace bankshot::runtime
