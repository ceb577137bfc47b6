#include "engine/device.hpp"

#include <sched.h>

#include <algorithm>
#include <ranges>

#include "engine/device_state.hpp"

namespace bankshot::engine {
namespace {

int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace

Device::State::State(RunOptions run_options)
    : options(std::move(run_options)), threads(options.threads > 0 ? options.threads : usable_cores()) {
  if (options.looks_for(FindingKind::uninitialised)) device.memory.add_observer(written);
  if (!options.inquiry.empty()) device.memory.add_observer(inspector.emplace(options.inquiry));
}

Device::Device(RunOptions options) : state_(std::make_unique<State>(std::move(options))) {}
Device::~Device() = default;

const DeviceProfile& Device::profile() const { return state_->device.profile; }
machine::GlobalMemory& Device::memory() { return state_->device.memory; }
Limits& Device::limits() { return state_->device.limits; }
void Device::on_progress(std::function<void(const Progress&)> report) { state_->report_progress = std::move(report); }

std::optional<std::uint64_t> Device::first_unwritten(Region bytes) const {
  const auto written = state_->written.find(bytes.begin);
  if (!written || written->holds(bytes)) return std::nullopt;
  const auto is_written_until = [&](std::uint64_t length) { return written->holds({bytes.begin, length}); };
  const auto lengths = std::views::iota(std::uint64_t{1}, bytes.bytes + 1);
  return bytes.begin + *std::ranges::partition_point(lengths, is_written_until) - 1;
}

Module& Device::load(std::vector<DeviceCode> units) {
  return state_->modules.emplace_back(std::move(units), state_->device, state_->options);
}
int Device::target(const Module& module) { return module.target(); }
std::vector<std::string> Device::kernel_symbols(const Module& module) { return module.kernel_symbols(); }
Kernel* Device::find_kernel(Module& module, std::string_view symbol) { return module.find_kernel(symbol); }
const KernelInfo& Device::info(const Kernel& kernel) { return kernel.program->info; }
std::optional<Region> Device::find_variable(const Module& module, std::string_view symbol) {
  return module.find_variable(symbol);
}
void Device::reset_variables(Module& module) { module.initialise_variables(); }

std::uint64_t Device::create_texture(const Texture& texture) {
  state_->device.textures[++state_->textures_made] = texture;
  return state_->textures_made;
}

bool Device::destroy_texture(std::uint64_t handle) { return state_->device.textures.erase(handle) > 0; }

LaunchResult Device::launch(Kernel& kernel, const LaunchConfig& config, std::span<const std::byte> parameters) {
  using Clock = std::chrono::steady_clock;
  Launch launch(*this, kernel, config, parameters);
  for (Clock::time_point last_work = Clock::now();;) {
    const Standing standing = launch.advance();
    if (standing == Standing::waiting) last_work = Clock::now();
    if (standing == Standing::ended || Clock::now() - last_work > patience) return launch.finish();
  }
}

}  // namespace bankshot::engine
