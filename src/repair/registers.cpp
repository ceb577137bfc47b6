#include "repair/registers.hpp"

#include <algorithm>

#include "repair/project.hpp"
#include "source/launches.hpp"

namespace bankshot::repair {
namespace {

// Each of the four schedulers has 512 registers a lane, and deals them out in eights.
std::int64_t largest_block(const LaunchRecord& launch) {
  constexpr int schedulers = 4, registers = 512, step = 8, most_threads = 1024;
  const int taken = std::max((launch.occupancy.registers + step - 1) / step * step, step);
  return std::min(registers / taken * schedulers * warp_size, most_threads);
}

}  // namespace

bool loses_large_blocks(const LaunchRecord& before, const LaunchRecord& after, const source::Code& code) {
  if (largest_block(after) >= largest_block(before)) return false;
  const source::Node* kernel = definition_of(before, code);
  if (kernel == nullptr) return true;
  if (kernel->any_below([](const source::Node& node) { return node.is("launch_bounds"); })) return false;
  source::Values values(code, kernel, before.kernel);
  const auto block = launches_of(values).block;
  return !block || (*block)[0].apply("*", (*block)[1]).apply("*", (*block)[2]).high > largest_block(after);
}

}  // namespace bankshot::repair
