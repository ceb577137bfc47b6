#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace bankshot {

struct DeviceProfile {
  std::string_view name;          // for --device: "H100"
  std::string_view product;       // what cudaGetDeviceProperties says
  std::string_view architecture;  // the default for --arch: "sm_90a"
  bool validated;                 // the counts were compared with the card's own
  int compute_capability;         // 90
  int multiprocessors;
  int max_threads_per_multiprocessor;
  int max_blocks_per_multiprocessor;
  std::uint32_t shared_bytes_per_multiprocessor;
  std::uint32_t max_shared_bytes_per_block;  // after opting in
  std::uint32_t reserved_shared_bytes_per_block;
  std::uint64_t l2_bytes;
  std::uint64_t memory_bytes;
  int clock_khz;
  std::uint32_t l1_bytes;  // per multiprocessor, shared memory included
  double dram_bytes_per_second;
  int fp32_flops_per_clock;    // per multiprocessor; an FMA is two
  int tensor_flops_per_clock;  // likewise: dense fp16 with fp32 accumulation
};

std::span<const DeviceProfile> device_profiles();

// Ignores case, spaces and a leading "RTX". Throws Error, listing the known names.
const DeviceProfile& device_named(std::string_view name);

}  // namespace bankshot
