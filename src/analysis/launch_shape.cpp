#include "analysis/launch_shape.hpp"

#include <cmath>

#include "model/text.hpp"

namespace bankshot::analysis {
namespace {

constexpr std::uint64_t least_blocks = 8;  // a smaller launch is a single step, such as setting a flag
constexpr double cycles_to_start_a_block = 64;
constexpr std::string_view axes = "xyz";

void report_small_blocks(Sheet& sheet) {
  const LaunchConfig& config = sheet.launch.config;
  const std::uint64_t threads = config.block.volume(), lanes = (threads + warp_size - 1) / warp_size * warp_size;
  if (config.grid.volume() < least_blocks || 3 * threads > 2 * lanes) return;
  const double idle = 1 - static_cast<double>(threads) / static_cast<double>(lanes);
  sheet.add({.kind = FindingKind::launch_shape,
             .source = sheet.launch.kernel.source,
             .message = format("blocks of {} leave {:.0f}% of the lanes empty", counted(threads, "thread"), 100 * idle),
             .cause = format("a block takes whole warps of 32 lanes, and each of these {} blocks fills {} of its {}",
                             with_commas(config.grid.volume()), threads, lanes),
             .advice = "use 128 to 256 threads per block, a multiple of 32, and that many times fewer blocks",
             .cost = idle * static_cast<double>(sheet.record.warp_instructions) / issues_per_cycle});
}

void report_repeats(Sheet& sheet, std::string_view who, std::string_view extent, std::string_view index, int axis,
                    std::uint32_t repeats) {
  sheet.add(
      {.kind = FindingKind::redundant_work,
       .source = sheet.launch.kernel.source,
       .message = format("{} {} repeat each other's work: the kernel never reads {}.{}", with_commas(repeats), who,
                         index, axes[axis]),
       .cause = format("{}.{} is {}, and {} that differ only in {}.{} compute and write the same things", extent,
                       axes[axis], with_commas(repeats), who, index, axes[axis]),
       .advice = format("launch with {}.{} = 1, or use {}.{} in the index", extent, axes[axis], index, axes[axis]),
       .cost = (1 - 1.0 / repeats) * static_cast<double>(sheet.record.warp_instructions) / issues_per_cycle});
}

}  // namespace

void LaunchShape::on_issue(const WarpAccess& access) {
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

  sheet.add(
      {.kind = FindingKind::launch_shape,
       .source = sheet.launch.kernel.source,
       .message = format("{} of {} do nothing", with_commas(idle), counted(blocks, "block")),
       .cause = format("only {} touch memory{}", counted(working, "block"),
                       undivided ? ": the grid has a block for each element, as if it was not divided by the block size"
                                 : ", and the rest start only to exit"),
       .advice = format("size the grid as `(n + {}) / {}`: {} would do", sheet.launch.config.block.x - 1,
                        sheet.launch.config.block.x, counted(working, "block")),
       .cost = static_cast<double>(idle) * cycles_to_start_a_block});
}

void LaunchShape::report_unused_dimensions(Sheet& sheet) const {
  if (!stores_ || atomics_) return;
  const KernelInfo& kernel = sheet.launch.kernel;
  const LaunchConfig& config = sheet.launch.config;
  for (int axis = 0; axis < 3; ++axis) {
    if (config.block[axis] > 1 && !kernel.reads_thread_index[axis] && !kernel.reads_lane_index)
      report_repeats(sheet, "threads", "blockDim", "threadIdx", axis, config.block[axis]);
    if (config.grid[axis] > 1 && !kernel.reads_block_index[axis] && config.cluster.volume() == 1)
      report_repeats(sheet, "blocks", "gridDim", "blockIdx", axis, config.grid[axis]);
  }
}

}  // namespace bankshot::analysis
