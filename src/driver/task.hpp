#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "driver/clock.hpp"
#include "driver/work.hpp"
#include "model/facts/streams.hpp"

namespace bankshot::driver {

struct Task;
using TaskRef = std::shared_ptr<Task>;
using Tasks = std::vector<TaskRef>;

// A piece of work that has been issued. Once it is done, all that remains is its place in the order and in time.
struct Task {
  Work work{};
  facts::StreamName stream{};
  Tasks after{};  // what is in front of it in its own stream comes first

  // Where this thread had begun to capture another stream, if the work went to a default stream meanwhile.
  std::shared_ptr<const HostStack> capture_missed{};

  bool done = false;
  Clock clock{};
  // Of a launch: its own tick, and those of the launches that may still run when it lets a dependent one start.
  std::vector<std::uint64_t> overlapping{};
  double end_seconds = 0;  // on the device's simulated clock

  std::uint64_t number = 0;  // in the order of issue
  std::size_t unmet = 0;     // of `after`
  Tasks dependents{};
};

}  // namespace bankshot::driver
