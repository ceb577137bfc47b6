#include <algorithm>
#include <array>
#include <chrono>
#include <optional>
#include <vector>

#include "analysis/launch_analysis.hpp"
#include "engine/analyses.hpp"
#include "engine/device_state.hpp"
#include "inspect/signature.hpp"
#include "machine/scheduler.hpp"
#include "model/occupancy.hpp"

namespace bankshot::engine {
namespace {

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

// Where cooperative groups count the blocks that have come to grid.sync(): its size, then the counter.
std::uint64_t allocate_barrier(machine::GlobalMemory& memory) {
  using Workspace = std::array<std::uint32_t, 2>;
  void* workspace = memory.allocate(sizeof(Workspace), machine::MemoryKind::internal, "the grid's barrier");
  if (workspace != nullptr) *static_cast<Workspace*>(workspace) = {sizeof(Workspace), 0};
  return reinterpret_cast<std::uint64_t>(workspace);
}

// Adds its lifetime to a total.
class Stopwatch {
 public:
  explicit Stopwatch(double& seconds) : seconds_(seconds) {}
  ~Stopwatch() { seconds_ += std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  double& seconds_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace

struct Launch::State {
  State(Device& owner, Kernel& launched, const LaunchConfig& launch, std::span<const std::byte> arguments)
      : device(*owner.state_), kernel(launched), config(launch), parameters(arguments.begin(), arguments.end()) {
    const Stopwatch stopwatch(seconds);
    parameters.resize(kernel.parameters.size());
    ++device.device.launches;
    device.device.clock.launch_start = device.device.clock.latest + 1;
    if (config.cooperative) grid.cooperative_workspace = allocate_barrier(device.device.memory);
    auto list = analyses_of(launch_facts, kernel, grid, parameters, device.written, analysed, footprint);
    if (device.inspector) list.push_back(device.inspector->watch(launch_facts, grid, parameters, analysed));
    analyses.emplace(launch_facts, std::move(list));
    run.emplace(
        grid,
        machine::Schedule{
            .observers = analyses->observers(),
            .add_sync_observers = [this](std::size_t thread) { return analyses->add_sync_observers(thread); },
            .sample = launch_facts.sample,
            .max_resident_clusters = resident_clusters(grid),
            .timeout_seconds = device.options.timeout_seconds,
            .interrupted = owner.interrupted_,
            .report_progress = [this](std::uint64_t done) { device.report_progress({about.name, done, blocks}); }});
  }

  ~State() {
    if (config.cooperative) device.device.memory.release(reinterpret_cast<void*>(grid.cooperative_workspace));
  }

  LaunchResult collect() {
    const Stopwatch stopwatch(seconds);
    machine::GridResult ending = run->finish();
    LaunchResult result{.outcome = ending.fault ? ending.fault->outcome : Outcome::completed,
                        .printed = std::move(ending.output.printed),
                        .complaints = std::move(ending.output.complaints)};
    LaunchRecord& record = result.record;
    record.kernel = about.name;
    record.symbol = about.symbol;
    record.source = about.source;
    record.grid = config.grid;
    record.block = config.block;
    record.analysed = analysed;
    record.completed = !ending.fault;
    record.blocks_run = blocks;
    analyses->finish(record);
    device.given_nans.settle(record, grid, parameters, footprint);
    if (ending.fault) device.written.assume_all_written();
    if (ending.fault && ending.fault->finding) record.findings.insert(record.findings.begin(), *ending.fault->finding);
    // The command line names the tiles of dynamic shared memory, whose places may depend on the arguments.
    if (record.answer.empty() && config.dynamic_shared_bytes != 0 && !record.findings.empty())
      record.answer = pack(inquiry::Answer{.arguments = inspect::integer_arguments(about, parameters),
                                           .shared_arrays = grid.shared_arrays});
    result.footprint = std::move(footprint);
    return result;
  }

  Device::State& device;
  Kernel& kernel;
  const KernelInfo& about = Device::info(kernel);
  const LaunchConfig config;
  std::vector<std::byte> parameters;
  machine::Grid grid{device.device, *kernel.program, config};
  const bool analysed = device.filter.take(about);
  const std::uint64_t clusters = clusters_to_run(grid, device.options);
  const std::uint64_t blocks = clusters * grid.shape.blocks;
  double seconds = 0;

  const analysis::Launch launch_facts{.device = device.device.profile,
                                      .kernel = about,
                                      .config = config,
                                      .options = device.options,
                                      .shape = grid.shape,
                                      .sample = {clusters, grid.clusters().volume()},
                                      .cpu_threads = std::min<std::size_t>(device.threads, clusters)};
  Footprint footprint;
  std::optional<analysis::LaunchAnalysis> analyses;
  std::optional<machine::GridRun> run;
};

Launch::Launch(Device& device, Kernel& kernel, const LaunchConfig& config, std::span<const std::byte> parameters)
    : state_(std::make_unique<State>(device, kernel, config, parameters)) {}

Launch::~Launch() = default;

Standing Launch::advance() {
  const Stopwatch stopwatch(state_->seconds);
  // Another launch of the same kernel may have run since.
  std::ranges::copy(state_->parameters, state_->kernel.parameters.begin());
  state_->device.written.refresh();
  return state_->run->advance();
}

LaunchResult Launch::finish() {
  LaunchResult result = state_->collect();
  result.record.seconds = state_->seconds;
  return result;
}

}  // namespace bankshot::engine
