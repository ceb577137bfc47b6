#pragma once

#include "model/time_record.hpp"
#include "timing/line_shares.hpp"
#include "timing/workload.hpp"

namespace bankshot::timing {

// The time of the whole grid, from replays of its busiest multiprocessor. It has lines if `lines_at` is given.
TimeRecord estimate(const Workload& workload, const LinesAt& lines_at = {});

}  // namespace bankshot::timing
