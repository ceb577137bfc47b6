// Times every candidate plan of each GEMM on standard input: the data that the cost model is fitted to.
//
// An input line is `dtype path m n k a_layout b_layout`, with the C ABI's numbers. Plans to time instead of the
// candidates may follow, each as `config cluster_m cluster_n slices owned band`. The output is one line per plan.
#include <cstdio>
#include <iostream>
#include <sstream>

#include "common/status.hpp"
#include "gemm/launchers.hpp"
#include "peer.hpp"

namespace bankshot::bench {
namespace {

using kernels::Plan;

void tune(const GemmShape& shape, std::vector<Plan> plans) {
  const GemmCase gemm(shape);
  const kernels::Device& device = kernels::current_device();
  const kernels::Problem problem = kernels::make_problem(gemm.args());
  const double budget_seconds = plans.empty() ? 0 : 0.02;
  if (plans.empty()) {
    const double best = estimated_time(problem, best_plan(problem, device), device);
    plans = candidate_plans(problem, device);
    std::erase_if(plans, [&](const Plan& plan) { return estimated_time(problem, plan, device) > 1.45 * best + 5; });
  }

  std::vector<Contender> contenders;
  contenders.reserve(plans.size() + 1);
  for (const Plan& plan : plans) contenders.emplace_back([&] { run_gemm(problem, plan, device, nullptr, nullptr); });
  contenders.push_back(fastest_peer(gemm).run);
  const std::vector<double> seconds = race(contenders, budget_seconds);
  const double peer_error = gemm.error_of(contenders.back());
  for (size_t i = 0; i < plans.size(); ++i) {
    const Plan& plan = plans[i];
    std::printf("%d %d %ld %ld %ld %d %d  %d %d %d %d %d %d  %d %.2f %.2f %.2f %.2f\n", shape.dtype, shape.path,
                shape.m, shape.n, shape.k, shape.a_layout, shape.b_layout, plan.config, plan.cluster_m, plan.cluster_n,
                plan.slices, plan.owned, plan.band, workers(plan, device), seconds[i] * 1e6,
                estimated_time(problem, plan, device), seconds.back() * 1e6, gemm.error_of(contenders[i]) / peer_error);
  }
  std::fflush(stdout);
}

}  // namespace
}  // namespace bankshot::bench

int main() try {
  std::puts(
      "dtype path m n k a_layout b_layout  config cluster_m cluster_n slices owned band  workers us estimate peer_us "
      "error_ratio");
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream words(line);
    bankshot::bench::GemmShape shape;
    if (!(words >> shape.dtype >> shape.path >> shape.m >> shape.n >> shape.k >> shape.a_layout >> shape.b_layout)) {
      throw std::runtime_error("cannot read the line: " + line);
    }
    std::vector<bankshot::kernels::Plan> plans;
    for (bankshot::kernels::Plan plan;
         words >> plan.config >> plan.cluster_m >> plan.cluster_n >> plan.slices >> plan.owned >> plan.band;) {
      plans.push_back(plan);
    }
    bankshot::bench::tune(shape, plans);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "tune: %s\n", error.what());
  return 2;
} catch (const bankshot::kernels::Refusal& refusal) {
  std::fprintf(stderr, "tune: %s\n", bankshot_status_message(refusal.status));
  return 2;
}
