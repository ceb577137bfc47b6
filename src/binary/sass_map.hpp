#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "binary/ptx_outline.hpp"
#include "model/device_code.hpp"
#include "model/kernel_info.hpp"
#include "model/run_options.hpp"

namespace bankshot::binary {

// What ptxas made of the accesses in one unit's PTX. It knows nothing when the unit has no cubin or no line
// information, or when nvdisasm cannot be run: the counts are then the PTX's, and estimates.
class SassMap {
 public:
  // Runs nvdisasm, unless the cache has its output. Throws Error if the cubin is malformed.
  SassMap(const DeviceCode& code, const RunOptions& options);
  SassMap(const SassMap&) = delete;
  SassMap& operator=(const SassMap&) = delete;
  ~SassMap() = default;

  // Sets the lowering of the kernel's sites that are in `unit`, and adds to its unrolled loops and its spills.
  void annotate(KernelInfo& kernel, int unit) const;

 private:
  std::string listing_;
  std::unordered_map<std::string_view, std::string_view> functions_;
  std::optional<PtxOutline> outline_;
  std::string quoted_text_name_;  // as the listing refers to the unit's PTX
};

}  // namespace bankshot::binary
