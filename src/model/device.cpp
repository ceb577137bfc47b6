#include "model/device.hpp"

#include <array>

#include "model/error.hpp"
#include "model/text.hpp"

namespace bankshot {
namespace {

constexpr std::array profiles{
    DeviceProfile{.name = "H100",
                  .product = "NVIDIA H100 80GB HBM3",
                  .architecture = "sm_90a",
                  .validated = true,
                  .compute_capability = 90,
                  .multiprocessors = 132,
                  .max_threads_per_multiprocessor = 2048,
                  .max_blocks_per_multiprocessor = 32,
                  .shared_bytes_per_multiprocessor = 233472,
                  .max_shared_bytes_per_block = 232448,
                  .reserved_shared_bytes_per_block = 1024,
                  .l2_bytes = 50 << 20,
                  .memory_bytes = std::uint64_t{80} << 30,
                  .clock_khz = 1980000},
};

}  // namespace

std::span<const DeviceProfile> device_profiles() { return profiles; }

const DeviceProfile& device_named(std::string_view name) {
  std::string known;
  for (const DeviceProfile& profile : profiles) {
    if (profile.name == name) return profile;
    known += format("{}{}", known.empty() ? "" : ", ", profile.name);
  }
  throw Error(format("unknown device `{}`; the known ones are {}", name, known));
}

}  // namespace bankshot
