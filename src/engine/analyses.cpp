// The one list of analyses.
#include "engine/analyses.hpp"

#include <utility>

#include "analysis/access_patterns.hpp"
#include "analysis/balance.hpp"
#include "analysis/bank_conflicts.hpp"
#include "analysis/cache_model.hpp"
#include "analysis/coalescing.hpp"
#include "analysis/divergence.hpp"
#include "analysis/launch_shape.hpp"
#include "analysis/low_occupancy.hpp"
#include "analysis/mappings.hpp"
#include "analysis/per_thread.hpp"
#include "analysis/traffic.hpp"
#include "checks/data_flow.hpp"
#include "checks/early_touches.hpp"
#include "checks/footprint.hpp"
#include "checks/races.hpp"
#include "costs/appraiser.hpp"
#include "engine/ptx_stacks.hpp"
#include "timing/predictor.hpp"
#include "values/barrier_places.hpp"
#include "values/value_checks.hpp"
#include "values/written_allocations.hpp"

namespace bankshot::engine {
namespace {

// The time, and then what each finding costs of it.
void add_timing(std::vector<std::unique_ptr<analysis::Analysis>>& list, const analysis::Launch& launch,
                Kernel& kernel) {
  const auto stacks = std::make_shared<PtxStacks>(kernel.code, launch.options.library_roots);
  const auto stack_at = [stacks](int ptx_line) { return stacks->at(ptx_line); };
  auto predictor = std::make_unique<timing::Predictor>(launch, kernel.code, stack_at, kernel.timing);
  auto appraiser = std::make_unique<costs::Appraiser>(*predictor, kernel.code, stack_at, kernel.appraisals);
  list.push_back(std::move(predictor));
  list.push_back(std::move(appraiser));
}

}  // namespace

std::vector<std::unique_ptr<analysis::Analysis>> analyses_of(const analysis::Launch& launch, Kernel& kernel,
                                                             machine::Grid& grid, std::span<const std::byte> parameters,
                                                             values::WrittenMemory& written, bool counted,
                                                             Footprint& footprint) {
  using namespace analysis;
  std::vector<values::Intent> intents = values::find_intents(grid, parameters);
  std::vector<std::unique_ptr<Analysis>> list;
  list.push_back(checks::digest_data_flow(launch));
  list.push_back(checks::find_races(launch, *grid.program.flows, grid.device.memory,
                                    values::written_allocations(grid.program.info, intents)));
  list.push_back(checks::check_early_touches(launch, grid.program));
  list.push_back(checks::record_footprint(launch, footprint));
  list.push_back(values::check_barrier_places(launch));
  list.push_back(values::check_values(launch, grid, parameters.size(), std::move(intents), written, footprint));
  // A kernel's indices are much the same in every launch.
  const bool is_first = !std::exchange(kernel.has_run, true);
  if ((is_first && launch.options.looks_for(FindingKind::numeric)) || !launch.options.inquiry.empty())
    list.push_back(per_thread<Mappings>(launch));
  const bool is_only_for_digests = launch.options.digest_results && !launch.options.all_patterns;
  if (!counted || is_only_for_digests) return list;

  // The totals come first, since the findings are weighed against them.
  list.push_back(per_thread<Balance>(launch));
  list.push_back(per_thread<Traffic>(launch));
  list.push_back(per_thread<BankConflicts>(launch));
  list.push_back(per_thread<Coalescing>(launch));
  list.push_back(per_thread<Divergence>(launch));
  list.push_back(per_thread<LaunchShape>(launch));
  list.push_back(afterwards(report_occupancy));
  add_timing(list, launch, kernel);
  list.push_back(per_thread<CacheModel>(launch));
  list.push_back(per_thread<AccessPatterns>(launch));
  return list;
}

}  // namespace bankshot::engine
