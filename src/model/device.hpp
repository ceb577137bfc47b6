#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace bankshot {

struct DeviceProfile {
  std::string name{};          // for --device: "H100"
  std::string product{};       // what cudaGetDeviceProperties says
  std::string architecture{};  // the default for --arch: "sm_90a"
  bool validated = false;      // the counts were compared with the card's own
  int compute_capability = 0;  // 90
  int multiprocessors = 0;
  int max_threads_per_multiprocessor = 0;
  int max_blocks_per_multiprocessor = 0;
  std::uint32_t shared_bytes_per_multiprocessor = 0;
  std::uint32_t max_shared_bytes_per_block = 0;  // after opting in
  std::uint32_t reserved_shared_bytes_per_block = 0;
  std::uint64_t l2_bytes = 0;
  std::uint64_t memory_bytes = 0;
  int clock_khz = 0;
  std::uint32_t l1_bytes = 0;  // per multiprocessor, shared memory included
  double dram_bytes_per_second = 0;
  int fp32_flops_per_clock = 0;    // per multiprocessor; an FMA is two
  int tensor_flops_per_clock = 0;  // likewise: dense fp16 with fp32 accumulation
  int fp32_per_fp64 = 0;           // how many times as fast single precision is
  int memory_bus_bits = 0;
  int memory_clock_khz = 0;  // with two transfers to a clock
  bool ecc = false;

  bool has_clusters() const { return compute_capability >= 90; }
  bool has_tensor_maps() const { return compute_capability >= 90; }
  bool has_persisting_l2() const { return compute_capability >= 80; }
};

// The built-in ones. Of those with one architecture, the first stands for it.
std::span<const DeviceProfile> device_profiles();

// A built-in profile, ignoring case, spaces and a leading "RTX"; or the one in a file whose name ends in ".json", which
// is from then on known by its own name too. Throws Error, listing the known names.
const DeviceProfile& device_named(std::string_view name);

bool names_a_profile_file(std::string_view name);

}  // namespace bankshot
