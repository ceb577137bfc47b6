#include "analysis/launch_analysis.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "analysis/issuer.hpp"
#include "analysis/sheet.hpp"

namespace bankshot::analysis {

// Passes the events of one CPU thread on, and makes the issued accesses from those of the PTX.
class LaunchAnalysis::Dispatcher final : public Observer {
 public:
  explicit Dispatcher(const KernelInfo& kernel) : issuer_(kernel, *this) {}

  void add(Observer& observer) {
    all_.push_back(&observer);
    for (const int event : each_lane(observer.needs().bits())) by_event_[event].push_back(&observer);
  }

  void flush() { issuer_.flush(); }

  void on_access(const WarpAccess& access, std::uint64_t times) override {
    for (Observer* observer : needing(Event::access)) observer->on_access(access, times);
    if (!needing(Event::issue).empty()) issuer_.on_access(access, times);
  }

  void on_ordered_branch(const WarpBranch& branch) override {
    for (Observer* observer : needing(Event::access)) observer->on_ordered_branch(branch);
    if (!needing(Event::issue).empty()) issuer_.on_branch(branch);
  }

  void on_issue(const WarpAccess& access, std::uint32_t width, std::uint64_t times) override {
    for (Observer* observer : needing(Event::issue)) observer->on_issue(access, width, times);
  }

  bool traces(std::uint64_t block) const override {
    return std::ranges::any_of(all_, [block](const Observer* observer) { return observer->traces(block); });
  }

  void on_traced_access(const WarpAccess& access) override {
    for (Observer* observer : all_)
      if (observer->traces(access.block)) observer->on_traced_access(access);
  }

  void on_bulk_access(const BulkAccess& access) override {
    for (Observer* observer : needing(Event::bulk_access)) observer->on_bulk_access(access);
  }

  void on_branch(const BranchCounts& totals) override {
    for (Observer* observer : needing(Event::branch)) observer->on_branch(totals);
  }

  void on_block(const BlockWork& work) override {
    for (Observer* observer : needing(Event::block)) observer->on_block(work);
  }

 private:
  const std::vector<Observer*>& needing(Event event) const { return by_event_[static_cast<int>(event)]; }

  Issuer issuer_;
  std::vector<Observer*> all_;
  std::array<std::vector<Observer*>, event_kinds> by_event_;
};

LaunchAnalysis::LaunchAnalysis(const Launch& launch, std::vector<std::unique_ptr<Analysis>> analyses)
    : launch_(launch), analyses_(std::move(analyses)) {
  std::erase(analyses_, nullptr);
  for (std::size_t thread = 0; thread < launch.cpu_threads; ++thread) {
    Dispatcher& dispatcher = *dispatchers_.emplace_back(std::make_unique<Dispatcher>(launch.kernel));
    for (const auto& analysis : analyses_)
      if (Observer* observer = analysis->add_observer()) dispatcher.add(*observer);
    observers_.push_back(&dispatcher);
  }
}

LaunchAnalysis::~LaunchAnalysis() = default;

std::vector<SyncObserver*> LaunchAnalysis::add_sync_observers(std::size_t cpu_thread) {
  const std::scoped_lock lock(mutex_);
  std::vector<SyncObserver*> observers;
  for (const auto& analysis : analyses_)
    if (SyncObserver* observer = analysis->add_sync_observer(cpu_thread)) observers.push_back(observer);
  return observers;
}

void LaunchAnalysis::finish(LaunchRecord& record) {
  for (const auto& dispatcher : dispatchers_) dispatcher->flush();
  Sheet sheet(launch_, record);
  for (const auto& analysis : analyses_) analysis->report(sheet);
  sheet.close();
}

}  // namespace bankshot::analysis
