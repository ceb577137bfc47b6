#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "machine/global_memory.hpp"
#include "model/device.hpp"
#include "model/device_code.hpp"
#include "model/execution.hpp"
#include "model/footprint.hpp"
#include "model/kernel_info.hpp"
#include "model/launch_record.hpp"
#include "model/run_options.hpp"
#include "model/texture.hpp"

namespace bankshot::engine {

class Module;
class Kernel;

using bankshot::Limits;
using bankshot::Outcome;
using bankshot::Standing;

// How long a launch must be stuck before it is called deadlocked: enough for a wait with a time-out to give up.
inline constexpr std::chrono::seconds patience{1};

struct LaunchResult {
  Outcome outcome = Outcome::completed;
  LaunchRecord record{};
  std::string printed{};     // by printf, for the program's stdout
  std::string complaints{};  // by failed assertions, for its stderr
  Footprint footprint{};
};

struct Progress {
  std::string_view kernel;
  std::uint64_t blocks_done;
  std::uint64_t blocks;
};

class Device;

// A kernel that has been started. It may have to wait for the host or for another launch, so it is run in stretches.
class Launch {
 public:
  // The caller has checked `config` against the device's limits, and laid `parameters` out as KernelInfo::parameters
  // says.
  Launch(Device& device, Kernel& kernel, const LaunchConfig& config, std::span<const std::byte> parameters);
  ~Launch();

  // Runs until the kernel ends, or polls memory that only something outside it could change.
  Standing advance();
  // A kernel that has not ended is deadlocked.
  LaunchResult finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// A GPU on the CPU. Apart from memory() and interrupt(), calls must not overlap. Malformed or unsupported code throws
// Error.
class Device {
 public:
  explicit Device(RunOptions options);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  const DeviceProfile& profile() const;
  machine::GlobalMemory& memory();
  Limits& limits();
  // The first of these bytes that nothing has written, if that is being looked for.
  std::optional<std::uint64_t> first_unwritten(Region bytes) const;

  // Several units are linked into one module, as with -rdc=true. Modules and their kernels live as long as the device.
  Module& load(std::vector<DeviceCode> units);
  static int target(const Module& module);  // the newest that any of its PTX is for: 90
  static std::vector<std::string> kernel_symbols(const Module& module);
  // Decodes the kernel on first use. Null if the module has none of that name.
  static Kernel* find_kernel(Module& module, std::string_view symbol);
  static const KernelInfo& info(const Kernel& kernel);
  static std::optional<Region> find_variable(const Module& module, std::string_view symbol);
  // Gives every variable its initial value again, as cudaDeviceReset does.
  static void reset_variables(Module& module);

  std::uint64_t create_texture(const Texture& texture);
  bool destroy_texture(std::uint64_t handle);

  // Runs a Launch to its end, with nothing else going on.
  LaunchResult launch(Kernel& kernel, const LaunchConfig& config, std::span<const std::byte> parameters);

  // Called a few times a second during a long launch, on the thread that launched it.
  void on_progress(std::function<void(const Progress&)> report);
  // Ends the running launch, and any later one, with Outcome::interrupted. Safe in a signal handler.
  void interrupt() { interrupted_ = true; }

 private:
  friend class Launch;
  struct State;
  std::unique_ptr<State> state_;
  std::atomic<bool> interrupted_ = false;
};

}  // namespace bankshot::engine
