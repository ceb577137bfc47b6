#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>

#include "engine/device.hpp"
#include "engine/module.hpp"
#include "inspect/given_nans.hpp"
#include "inspect/inspector.hpp"
#include "machine/grid.hpp"
#include "model/launch_filter.hpp"
#include "values/written_memory.hpp"

namespace bankshot::engine {

// What the device and its launches share.
struct Device::State {
  explicit State(RunOptions run_options);

  const RunOptions options;
  const int threads;
  values::WrittenMemory written;
  std::optional<inspect::Inspector> inspector;  // under RunOptions::inquiry
  inspect::GivenNans given_nans;
  machine::DeviceState device{device_named(options.device)};
  LaunchFilter filter{options};
  std::deque<Module> modules;
  std::function<void(const Progress&)> report_progress = [](const Progress&) {};
  std::uint64_t textures_made = 0;
};

}  // namespace bankshot::engine
