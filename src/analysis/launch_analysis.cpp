#include "analysis/launch_analysis.hpp"

#include <deque>

#include "analysis/access_patterns.hpp"
#include "analysis/balance.hpp"
#include "analysis/bank_conflicts.hpp"
#include "analysis/cache_model.hpp"
#include "analysis/coalescing.hpp"
#include "analysis/divergence.hpp"
#include "analysis/issuer.hpp"
#include "analysis/launch_shape.hpp"
#include "analysis/low_occupancy.hpp"
#include "analysis/traffic.hpp"

namespace bankshot::analysis {
namespace {

// One of each analysis, for one CPU thread.
class Analyses final : public Observer, IssueObserver {
 public:
  explicit Analyses(const Launch& launch)
      : traced_(launch.options.cache_model),
        issuer_(launch.kernel, *this),
        balance_(launch),
        caches_(launch),
        patterns_(launch) {}

  void on_access(const WarpAccess& access, std::uint64_t times) override { issuer_.on_access(access, times); }
  void on_ordered_branch(const WarpBranch& branch) override { issuer_.on_branch(branch); }
  void on_branch(const BranchCounts& totals) override { divergence_.on_branch(totals); }
  bool traces(std::uint64_t block) const override { return traced_ || patterns_.traces(block); }

  void on_traced_access(const WarpAccess& access) override {
    if (traced_) caches_.on_traced_access(access);
    patterns_.on_traced_access(access);
  }

  void on_issue(const WarpAccess& access, std::uint32_t width, std::uint64_t times) override {
    if (access.space == Space::shared) banks_.on_issue(access, width, times);
    if (access.space == Space::shared) patterns_.on_issue(access, width, times);
    if (access.space == Space::global) coalescing_.on_issue(access, width, times);
    traffic_.on_issue(access, width, times);
    shape_.on_issue(access);
  }

  void on_bulk_access(const BulkAccess& access) override {
    access.space == Space::shared ? banks_.on_bulk_access(access) : coalescing_.on_bulk_access(access);
    if (access.space == Space::shared) patterns_.on_bulk_access(access);
    traffic_.on_bulk_access(access);
  }

  void on_block(const BlockWork& work) override {
    balance_.on_block(work);
    shape_.on_block(work);
    caches_.on_block(work);
  }

  void merge(Analyses& other) {
    other.issuer_.flush();
    balance_.merge(other.balance_);
    traffic_.merge(other.traffic_);
    banks_.merge(other.banks_);
    coalescing_.merge(other.coalescing_);
    divergence_.merge(other.divergence_);
    shape_.merge(other.shape_);
    caches_.merge(other.caches_);
    patterns_.merge(other.patterns_);
  }

  // The totals come first, since the findings are weighed against them.
  void report(Sheet& sheet) {
    issuer_.flush();
    balance_.report(sheet);
    traffic_.report(sheet);
    banks_.report(sheet);
    coalescing_.report(sheet);
    divergence_.report(sheet);
    shape_.report(sheet);
    report_occupancy(sheet);
    caches_.report(sheet);
    patterns_.report(sheet);
  }

 private:
  bool traced_;
  Issuer issuer_;
  Balance balance_;
  Traffic traffic_;
  BankConflicts banks_;
  Coalescing coalescing_;
  Divergence divergence_;
  LaunchShape shape_;
  CacheModel caches_;
  AccessPatterns patterns_;
};

}  // namespace

struct LaunchAnalysis::State {
  Launch launch;
  std::deque<Analyses> threads{};
};

LaunchAnalysis::LaunchAnalysis(const Launch& launch) : state_(std::make_unique<State>(State{launch})) {}

LaunchAnalysis::~LaunchAnalysis() = default;

Observer& LaunchAnalysis::add_observer() { return state_->threads.emplace_back(state_->launch); }

void LaunchAnalysis::finish(LaunchRecord& record) {
  if (state_->threads.empty()) add_observer();
  Analyses& all = state_->threads.front();
  for (std::size_t thread = 1; thread < state_->threads.size(); ++thread) all.merge(state_->threads[thread]);
  Sheet sheet(state_->launch, record);
  all.report(sheet);
  sheet.close();
}

}  // namespace bankshot::analysis
