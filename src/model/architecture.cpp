#include "model/architecture.hpp"

#include <algorithm>
#include <charconv>
#include <functional>
#include <vector>

namespace bankshot {

std::optional<Architecture> Architecture::parse(std::string_view name) {
  for (const std::string_view prefix : {"sm_", "compute_", "lto_"})
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  Architecture architecture;
  const char* const end = name.data() + name.size();
  const std::string_view suffix(std::from_chars(name.data(), name.data() + name.size(), architecture.capability).ptr,
                                end);
  if (architecture.capability <= 0 || (!suffix.empty() && suffix != "a" && suffix != "f")) return std::nullopt;
  if (!suffix.empty()) architecture.suffix = suffix.front();
  return architecture;
}

Architecture Architecture::of(const DeviceProfile& device) { return parse(device.architecture).value(); }

std::string Architecture::number() const {
  return std::to_string(capability) + (suffix == '\0' ? "" : std::string(1, suffix));
}

bool Architecture::cubin_runs_on(const DeviceProfile& device) const {
  return ptx_runs_on(device) && capability / 10 == device.compute_capability / 10;
}

bool Architecture::ptx_runs_on(const DeviceProfile& device) const {
  if (suffix == 'a') return capability == device.compute_capability;
  return capability <= device.compute_capability &&
         (suffix != 'f' || capability / 10 == device.compute_capability / 10);
}

const DeviceProfile* device_meant_by(std::span<const Architecture> architectures) {
  const std::span<const DeviceProfile> devices = device_profiles();
  if (std::ranges::count(architectures, devices.front().compute_capability, &Architecture::capability) != 0)
    return &devices.front();

  std::vector newest_first(architectures.begin(), architectures.end());
  std::ranges::sort(newest_first, std::greater());
  for (const Architecture& architecture : newest_first) {
    const auto own = std::ranges::find(devices, architecture.capability, &DeviceProfile::compute_capability);
    if (own != devices.end()) return &*own;
  }
  for (const Architecture& architecture : newest_first) {
    // Code that is older than every known card is a lowest common denominator, and means none in particular.
    const bool is_old =
        architecture.capability < std::ranges::min(devices, {}, &DeviceProfile::compute_capability).compute_capability;
    const auto able = std::ranges::find_if(devices, [&](const auto& device) {
      return architecture.ptx_runs_on(device) &&
             (is_old || device.compute_capability / 10 == architecture.capability / 10);
    });
    if (able != devices.end()) return &*able;
  }
  return nullptr;
}

}  // namespace bankshot
