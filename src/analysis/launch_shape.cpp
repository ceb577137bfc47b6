#include "analysis/launch_shape.hpp"

#include "model/facts/utilisation.hpp"

namespace bankshot::analysis {
namespace {

constexpr std::uint64_t least_blocks = 8;  // a smaller launch is a single step, such as setting a flag
constexpr double cycles_to_start_a_block = 64;

void report_small_blocks(Sheet& sheet) {
  const LaunchConfig& config = sheet.launch.config;
  const std::uint64_t threads = config.block.volume(), lanes = (threads + warp_size - 1) / warp_size * warp_size;
  if (config.grid.volume() < least_blocks || 3 * threads > 2 * lanes) return;
  const double idle = 1 - static_cast<double>(threads) / static_cast<double>(lanes);
  sheet.add(FindingKind::launch_shape, facts::SmallBlocks{threads, lanes, config.grid.volume()},
            idle * static_cast<double>(sheet.record.warp_instructions) / issues_per_cycle);
}

void report_repeats(Sheet& sheet, const facts::UnusedAxis& unused) {
  sheet.add(FindingKind::redundant_work, unused,
            (1 - 1.0 / unused.extent) * static_cast<double>(sheet.record.warp_instructions) / issues_per_cycle);
}

}  // namespace

void LaunchShape::on_issue(const WarpAccess& access, std::uint32_t /*width*/, std::uint64_t /*times*/) {
  stores_ |= access.space == Space::global && access.site->kind == AccessKind::store;
  atomics_ |= access.site->kind == AccessKind::atomic;
}

void LaunchShape::on_block(const BlockWork& work) {
  ++(work.touched_global ? working_blocks_ : idle_blocks_);
  if (!work.touched_global) idle_instructions_ += work.warp_instructions;
}

void LaunchShape::merge(const LaunchShape& other) {
  working_blocks_ += other.working_blocks_;
  idle_blocks_ += other.idle_blocks_;
  idle_instructions_ += other.idle_instructions_;
  stores_ |= other.stores_;
  atomics_ |= other.atomics_;
}

void LaunchShape::report(Sheet& sheet) const {
  if (!sheet.record.completed) return;
  report_idle_blocks(sheet);
  report_small_blocks(sheet);
  report_unused_dimensions(sheet);
}

void LaunchShape::report_idle_blocks(Sheet& sheet) const {
  // Blocks that compute, and only have nothing to report, are not idle: those that are leave within a few instructions.
  constexpr std::uint64_t most_idle_instructions = 64;
  const std::uint64_t threads = sheet.launch.config.block.volume(), blocks = sheet.launch.config.grid.volume();
  const std::uint64_t working = sheet.scaled(working_blocks_), idle = sheet.scaled(idle_blocks_);
  if (working == 0 || idle < least_blocks || idle < 3 * working) return;
  if (sheet.scaled(idle_instructions_) / idle > most_idle_instructions * (sheet.warps() / blocks)) return;
  // A fixed grid over a small input is no mistake while the device holds it all at once.
  const bool undivided = 2 * blocks >= working * threads && blocks <= 2 * working * threads;
  if (!undivided && sheet.record.balance.waves <= 1) return;

  sheet.add(FindingKind::launch_shape, facts::IdleBlocks{idle, working, blocks, sheet.launch.config.block.x, undivided},
            static_cast<double>(idle) * cycles_to_start_a_block);
}

void LaunchShape::report_unused_dimensions(Sheet& sheet) const {
  if (!stores_ || atomics_) return;
  const KernelInfo& kernel = sheet.launch.kernel;
  const LaunchConfig& config = sheet.launch.config;
  for (int axis = 0; axis < 3; ++axis) {
    if (config.block[axis] > 1 && !kernel.reads_thread_index[axis] && !kernel.reads_lane_index)
      report_repeats(sheet, {.of_grid = false, .axis = axis, .extent = config.block[axis]});
    if (config.grid[axis] > 1 && !kernel.reads_block_index[axis] && config.cluster.volume() == 1)
      report_repeats(sheet, {.of_grid = true, .axis = axis, .extent = config.grid[axis]});
  }
}

}  // namespace bankshot::analysis
