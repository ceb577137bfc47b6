#include "engine/device.hpp"

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <deque>

#include "analysis/launch_analysis.hpp"
#include "analysis/races.hpp"
#include "engine/module.hpp"
#include "engine/results_digest.hpp"
#include "machine/scheduler.hpp"
#include "model/launch_filter.hpp"
#include "model/occupancy.hpp"

namespace bankshot::engine {
namespace {

int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

std::uint64_t clusters_to_run(const machine::Grid& grid, const RunOptions& options) {
  const std::uint64_t all = grid.clusters().volume();
  // The blocks of a cooperative launch would wait for those left out.
  if (options.sample_blocks == 0 || grid.config.cooperative) return all;
  return std::clamp<std::uint64_t>(options.sample_blocks / grid.shape.blocks, 1, all);
}

std::uint64_t resident_clusters(const machine::Grid& grid) {
  const DeviceProfile& device = grid.device.profile;
  const int blocks = occupancy_of(device, demand_of(grid.program.info, grid.config)).blocks * device.multiprocessors;
  return std::max(1, blocks / grid.shape.blocks);
}

}  // namespace

struct Device::State {
  explicit State(RunOptions run_options)
      : options(std::move(run_options)), device(device_named(options.device)), filter(options) {}

  // Where cooperative groups count the blocks that have come to grid.sync(): its size, then the counter.
  std::uint64_t fresh_workspace() {
    using Workspace = std::array<std::uint32_t, 2>;
    if (workspace == nullptr)
      workspace = device.memory.allocate(sizeof(Workspace), machine::MemoryKind::internal, "the grid's barrier");
    if (workspace != nullptr) *static_cast<Workspace*>(workspace) = {sizeof(Workspace), 0};
    return reinterpret_cast<std::uint64_t>(workspace);
  }

  const RunOptions options;
  const int threads = options.threads > 0 ? options.threads : usable_cores();
  machine::DeviceState device;
  LaunchFilter filter;
  std::deque<Module> modules;
  std::function<void(const Progress&)> report_progress = [](const Progress&) {};
  std::uint64_t textures_made = 0;
  void* workspace = nullptr;
};

Device::Device(RunOptions options) : state_(std::make_unique<State>(std::move(options))) {}
Device::~Device() = default;

const DeviceProfile& Device::profile() const { return state_->device.profile; }
machine::GlobalMemory& Device::memory() { return state_->device.memory; }
Limits& Device::limits() { return state_->device.limits; }
void Device::on_progress(std::function<void(const Progress&)> report) { state_->report_progress = std::move(report); }

Module& Device::load(std::vector<DeviceCode> units) {
  return state_->modules.emplace_back(std::move(units), state_->device, state_->options);
}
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
  const auto start = std::chrono::steady_clock::now();
  const KernelInfo& about = info(kernel);
  std::ranges::copy(parameters.first(std::min(parameters.size(), kernel.parameters.size())), kernel.parameters.begin());
  ++state_->device.launches;
  machine::Grid grid(state_->device, *kernel.program, config);
  if (config.cooperative) grid.cooperative_workspace = state_->fresh_workspace();

  const bool analysed = state_->filter.take(about);
  const std::uint64_t clusters = clusters_to_run(grid, state_->options);
  const std::uint64_t blocks = clusters * grid.shape.blocks;
  analysis::LaunchAnalysis counts({profile(), about, config, state_->options});
  analysis::RaceAnalysis races(about, config, grid.shape);
  Observer nobody;
  std::vector<Observer*> observers(std::min<std::uint64_t>(state_->threads, clusters));
  for (Observer*& observer : observers) observer = analysed ? &counts.add_observer() : &nobody;

  machine::GridResult run = machine::run_grid(
      grid, {.observers = observers,
             .add_sync_observer = [&] { return analysed ? races.add_observer() : nullptr; },
             .clusters = clusters,
             .max_resident_clusters = resident_clusters(grid),
             .timeout_seconds = state_->options.timeout_seconds,
             .interrupted = interrupted_,
             .report_progress = [&](std::uint64_t done) { state_->report_progress({about.name, done, blocks}); }});

  LaunchResult result{.outcome = run.fault ? run.fault->outcome : Outcome::completed,
                      .printed = std::move(run.output.printed),
                      .complaints = std::move(run.output.complaints)};
  LaunchRecord& record = result.record;
  record.kernel = about.name;
  record.symbol = about.symbol;
  record.source = about.source;
  record.grid = config.grid;
  record.block = config.block;
  record.analysed = analysed;
  record.completed = !run.fault;
  record.blocks_run = blocks;
  if (analysed) counts.finish(record);

  std::vector<Finding> bugs = races.findings();
  if (run.fault && run.fault->finding) bugs.insert(bugs.begin(), *run.fault->finding);
  record.findings.insert(record.findings.begin(), bugs.begin(), bugs.end());
  record.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  if (state_->options.digest_results) record.results_digest = results_digest(memory(), result.printed);
  return result;
}

}  // namespace bankshot::engine
