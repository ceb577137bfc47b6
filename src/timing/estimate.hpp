#pragma once

#include "model/time_record.hpp"
#include "timing/workload.hpp"

namespace bankshot::timing {

// The time of the whole grid, from replays of its busiest multiprocessor.
TimeRecord estimate(const Workload& workload);

}  // namespace bankshot::timing
