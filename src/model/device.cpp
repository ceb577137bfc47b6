#include "model/device.hpp"

#include <array>
#include <cctype>

#include "model/error.hpp"
#include "model/text.hpp"

namespace bankshot {
namespace {

// The H100's figures were read from the card; the others are NVIDIA's published ones, at boost clocks.
constexpr std::array profiles{
    DeviceProfile{.name = "H100",
                  .product = "NVIDIA H100 80GB HBM3",
                  .architecture = "sm_90a",
                  .validated = true,
                  .compute_capability = 90,
                  .multiprocessors = 132,
                  .max_threads_per_multiprocessor = 2048,
                  .max_blocks_per_multiprocessor = 32,
                  .shared_bytes_per_multiprocessor = 228 << 10,
                  .max_shared_bytes_per_block = 227 << 10,
                  .reserved_shared_bytes_per_block = 1024,
                  .l2_bytes = 50 << 20,
                  .memory_bytes = 85'017'493'504,
                  .clock_khz = 1980000,
                  .l1_bytes = 256 << 10,
                  .dram_bytes_per_second = 3352e9,
                  .fp32_flops_per_clock = 256,
                  .tensor_flops_per_clock = 4096},
    DeviceProfile{.name = "A100",
                  .product = "NVIDIA A100-SXM4-80GB",
                  .architecture = "sm_80",
                  .validated = false,
                  .compute_capability = 80,
                  .multiprocessors = 108,
                  .max_threads_per_multiprocessor = 2048,
                  .max_blocks_per_multiprocessor = 32,
                  .shared_bytes_per_multiprocessor = 164 << 10,
                  .max_shared_bytes_per_block = 163 << 10,
                  .reserved_shared_bytes_per_block = 1024,
                  .l2_bytes = 40 << 20,
                  .memory_bytes = std::uint64_t{80} << 30,
                  .clock_khz = 1410000,
                  .l1_bytes = 192 << 10,
                  .dram_bytes_per_second = 2039e9,
                  .fp32_flops_per_clock = 128,
                  .tensor_flops_per_clock = 2048},
    DeviceProfile{.name = "RTX 3060",
                  .product = "NVIDIA GeForce RTX 3060",
                  .architecture = "sm_86",
                  .validated = false,
                  .compute_capability = 86,
                  .multiprocessors = 28,
                  .max_threads_per_multiprocessor = 1536,
                  .max_blocks_per_multiprocessor = 16,
                  .shared_bytes_per_multiprocessor = 100 << 10,
                  .max_shared_bytes_per_block = 99 << 10,
                  .reserved_shared_bytes_per_block = 1024,
                  .l2_bytes = 3 << 20,
                  .memory_bytes = std::uint64_t{12} << 30,
                  .clock_khz = 1777000,
                  .l1_bytes = 128 << 10,
                  .dram_bytes_per_second = 360e9,
                  .fp32_flops_per_clock = 256,
                  .tensor_flops_per_clock = 512},
    DeviceProfile{.name = "RTX A4000",
                  .product = "NVIDIA RTX A4000",
                  .architecture = "sm_86",
                  .validated = false,
                  .compute_capability = 86,
                  .multiprocessors = 48,
                  .max_threads_per_multiprocessor = 1536,
                  .max_blocks_per_multiprocessor = 16,
                  .shared_bytes_per_multiprocessor = 100 << 10,
                  .max_shared_bytes_per_block = 99 << 10,
                  .reserved_shared_bytes_per_block = 1024,
                  .l2_bytes = 4 << 20,
                  .memory_bytes = std::uint64_t{16} << 30,
                  .clock_khz = 1560000,
                  .l1_bytes = 128 << 10,
                  .dram_bytes_per_second = 448e9,
                  .fp32_flops_per_clock = 256,
                  .tensor_flops_per_clock = 1024},
    DeviceProfile{.name = "RTX 4090",
                  .product = "NVIDIA GeForce RTX 4090",
                  .architecture = "sm_89",
                  .validated = false,
                  .compute_capability = 89,
                  .multiprocessors = 128,
                  .max_threads_per_multiprocessor = 1536,
                  .max_blocks_per_multiprocessor = 24,
                  .shared_bytes_per_multiprocessor = 100 << 10,
                  .max_shared_bytes_per_block = 99 << 10,
                  .reserved_shared_bytes_per_block = 1024,
                  .l2_bytes = 72 << 20,
                  .memory_bytes = std::uint64_t{24} << 30,
                  .clock_khz = 2520000,
                  .l1_bytes = 128 << 10,
                  .dram_bytes_per_second = 1008e9,
                  .fp32_flops_per_clock = 256,
                  .tensor_flops_per_clock = 512},
    DeviceProfile{.name = "T4",
                  .product = "Tesla T4",
                  .architecture = "sm_75",
                  .validated = false,
                  .compute_capability = 75,
                  .multiprocessors = 40,
                  .max_threads_per_multiprocessor = 1024,
                  .max_blocks_per_multiprocessor = 16,
                  .shared_bytes_per_multiprocessor = 64 << 10,
                  .max_shared_bytes_per_block = 64 << 10,
                  .reserved_shared_bytes_per_block = 0,
                  .l2_bytes = 4 << 20,
                  .memory_bytes = std::uint64_t{16} << 30,
                  .clock_khz = 1590000,
                  .l1_bytes = 96 << 10,
                  .dram_bytes_per_second = 320e9,
                  .fp32_flops_per_clock = 128,
                  .tensor_flops_per_clock = 1024},
};

std::string spelling_of(std::string_view name) {
  std::string plain;
  for (const unsigned char letter : name)
    if (std::isalnum(letter) != 0) plain += static_cast<char>(std::tolower(letter));
  return plain.starts_with("rtx") ? plain.substr(3) : plain;
}

}  // namespace

std::span<const DeviceProfile> device_profiles() { return profiles; }

const DeviceProfile& device_named(std::string_view name) {
  std::string known;
  for (const DeviceProfile& profile : profiles) {
    if (spelling_of(profile.name) == spelling_of(name)) return profile;
    known += format("{}{}", known.empty() ? "" : ", ", profile.name);
  }
  throw Error(format("unknown device `{}`; the known ones are {}", name, known));
}

}  // namespace bankshot
