#pragma once

#include <compare>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "model/device.hpp"

namespace bankshot {

// What device code was compiled for.
struct Architecture {
  int capability = 0;  // 90
  char suffix = '\0';  // 'a' for that capability alone, 'f' for its family

  // From "sm_90a", "compute_90a", "lto_90a" or "90a".
  static std::optional<Architecture> parse(std::string_view name);
  static Architecture of(const DeviceProfile& device);
  std::string number() const;  // "90a"

  bool cubin_runs_on(const DeviceProfile& device) const;
  bool ptx_runs_on(const DeviceProfile& device) const;

  auto operator<=>(const Architecture&) const = default;
};

// The card that someone who built for these architectures means: the H100 if one of them is its own, else the card of
// the newest. Null if no built-in device runs any.
const DeviceProfile* device_meant_by(std::span<const Architecture> architectures);

}  // namespace bankshot
