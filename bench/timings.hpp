// What bankshot-tune writes and bankshot-fit reads. A line holds a shape (see gemm_shape.hpp) and the microseconds of
// cuBLAS. Then, after each comma, comes a plan and its microseconds:
//
//   config tile_n cluster_m cluster_n slices owned blocks_per_sm layers by_gpc microseconds
#pragma once

#include <iomanip>
#include <sstream>
#include <vector>

#include "gemm/plan.hpp"
#include "gemm_shape.hpp"

namespace bankshot::bench {

struct TimedPlan {
  kernels::Plan plan;
  double microseconds = 0;
};

struct Timings {
  GemmShape shape;
  double peer_microseconds = 0;
  std::vector<TimedPlan> plans{};
};

inline std::ostream& operator<<(std::ostream& out, const kernels::Plan& x) {
  return out << x.config << ' ' << x.tile_n << ' ' << x.cluster_m << ' ' << x.cluster_n << ' ' << x.slices << ' '
             << x.owned << ' ' << x.blocks_per_sm << ' ' << x.layers << ' ' << x.by_gpc;
}

inline std::istream& operator>>(std::istream& in, kernels::Plan& x) {
  return in >> x.config >> x.tile_n >> x.cluster_m >> x.cluster_n >> x.slices >> x.owned >> x.blocks_per_sm >>
         x.layers >> x.by_gpc;
}

inline std::ostream& operator<<(std::ostream& out, const Timings& timings) {
  out << std::setprecision(4) << timings.shape << ' ' << timings.peer_microseconds;
  for (const auto& [plan, microseconds] : timings.plans) out << ',' << plan << ' ' << microseconds;
  return out << '\n';
}

inline std::istream& operator>>(std::istream& in, Timings& timings) {
  if (!(in >> timings.shape >> timings.peer_microseconds)) return in;
  timings.plans.clear();
  for (TimedPlan timed; in.get() == ',' && in >> timed.plan >> timed.microseconds;) timings.plans.push_back(timed);
  return in;
}

}  // namespace bankshot::bench
