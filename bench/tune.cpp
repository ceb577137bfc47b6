// Times the plausible plans of each GEMM on standard input, and checks their results: the data that bankshot-fit reads.
// timings.hpp describes both formats. An argument sets how many plans of a shape are timed at most.
#include <algorithm>
#include <random>

#include "common/status.hpp"
#include "gemm/cost_model.hpp"
#include "gemm/launchers.hpp"
#include "peer.hpp"
#include "timings.hpp"

namespace bankshot::bench {
namespace {

using kernels::Plan;

// Half are those that the model likes best. The others are drawn from the rest, so that its mistakes can show.
std::vector<Plan> plausible_plans(const kernels::Problem& problem, const kernels::Device& device, size_t most) {
  const auto estimate = [&](const Plan& plan) { return estimated_time(problem, plan, device); };
  std::vector<Plan> plans = candidate_plans(problem, device);
  std::ranges::stable_sort(plans, {}, estimate);
  const double best = estimate(plans.front());
  const double margin = problem.dtype == BANKSHOT_F32 || problem.batch > 1 ? 4 : 1.15;  // where the model is coarser
  std::erase_if(plans, [&](const Plan& plan) { return estimate(plan) > margin * best + 1; });
  // Slow products get fewer, for the sake of time.
  most = std::clamp<size_t>(most * 60 / best, most / 5, most);
  if (plans.size() > most) {
    std::shuffle(plans.begin() + most / 2, plans.end(), std::mt19937(most));
    plans.resize(most);
  }
  return plans;
}

void tune(const GemmShape& shape, size_t most_plans) {
  static const Array workspace(BANKSHOT_F32, 1 << 29);
  const GemmCase gemm(shape);
  const kernels::Device& device = kernels::current_device();
  const std::vector<Plan> plans = plausible_plans(kernels::make_problem(gemm.args()), device, most_plans);
  std::vector<Contender> contenders;
  contenders.reserve(plans.size() + 1);
  for (const Plan& plan : plans) {
    contenders.emplace_back([&](int copy) {
      const kernels::Problem problem = kernels::make_problem(gemm.args(copy));
      kernels::require(workspace_bytes(problem, plan, device) <= workspace.bytes(), BANKSHOT_WORKSPACE_TOO_SMALL);
      run_gemm(problem, plan, device, workspace.data(), stream());
    });
  }
  contenders.push_back(default_peer(gemm).run);
  const std::vector<double> seconds = rank(contenders, gemm.copies);
  const double peer_error = gemm.peer_error_of(contenders.back());
  Timings timings{shape, seconds.back() * 1e6};
  for (size_t i = 0; i < plans.size(); ++i) {
    timings.plans.push_back({plans[i], seconds[i] * 1e6});
    if (const double error = gemm.error_of(contenders[i]); !(error <= 4 * peer_error)) {
      std::cerr << "tune: wrong result for " << shape << " under plan " << plans[i] << ": error " << error << '\n';
    }
  }
  std::cout << timings << std::flush;
}

}  // namespace
}  // namespace bankshot::bench

int main(int argc, char** argv) try {
  const size_t most_plans = argc > 1 ? std::stoul(argv[1]) : 50;
  for (bankshot::bench::GemmShape shape; std::cin >> shape;) bankshot::bench::tune(shape, most_plans);
  if (!std::cin.eof()) throw std::runtime_error("cannot read a shape");
} catch (const std::exception& error) {
  std::cerr << "tune: " << error.what() << '\n';
  return 2;
} catch (const bankshot::kernels::Refusal& refusal) {
  std::cerr << "tune: " << bankshot_status_message(refusal.status) << '\n';
  return 2;
}
