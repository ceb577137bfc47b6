#include "repair/registers.hpp"

#include <algorithm>

#include "repair/project.hpp"
#include "source/launches.hpp"

namespace bankshot::repair {
namespace {

constexpr int most_threads = 1024;

// Each of the four schedulers has 512 registers a lane, and deals them out in eights.
std::int64_t largest_block(const LaunchRecord& launch) {
  constexpr int schedulers = 4, registers = 512, step = 8;
  const int taken = std::max((launch.occupancy.registers + step - 1) / step * step, step);
  return std::min(registers / taken * schedulers * warp_size, most_threads);
}

bool adapts_to_block(const source::Node& kernel, const source::Code& code) {
  const auto asks_size = [](const source::Node& node) {
    return node.is("gnu_asm_expression") ? node.text().find("%ntid") != std::string_view::npos
                                         : node.text() == "blockDim" || node.text() == "this_thread_block";
  };
  return kernel.any_below(asks_size) ||
         std::ranges::any_of(code.reachable_from(kernel),
                             [&](const source::Node* other) { return other->any_below(asks_size); });
}

}  // namespace

bool loses_large_blocks(const LaunchRecord& before, const LaunchRecord& after, const source::Code& code) {
  if (largest_block(after) >= largest_block(before)) return false;
  const source::Node* kernel = definition_of(before, code);
  if (kernel == nullptr) return true;
  if (kernel->any_below([](const source::Node& node) { return node.is("launch_bounds"); })) return false;
  source::Values values(code, kernel, before.kernel);
  const auto block = launches_of(values).block;
  // One that never asks how large its block is, and cannot take the largest, is written for the block that it ran in.
  if (!block) return largest_block(before) == most_threads || adapts_to_block(*kernel, code);
  return (*block)[0].apply("*", (*block)[1]).apply("*", (*block)[2]).high > largest_block(after);
}

}  // namespace bankshot::repair
