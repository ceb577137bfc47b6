#pragma once

#include <concepts>
#include <deque>
#include <memory>

#include "analysis/analysis.hpp"

namespace bankshot::analysis {

// The usual analysis: a `Tally` observes each CPU thread, the first merges the others, and it reports.
template <std::derived_from<Observer> Tally>
class PerThread final : public Analysis {
 public:
  explicit PerThread(const Launch& launch) : launch_(launch) {}

  Observer* add_observer() override {
    if constexpr (std::constructible_from<Tally, const Launch&>)
      return &tallies_.emplace_back(launch_);
    else
      return &tallies_.emplace_back();
  }

  void report(Sheet& sheet) override {
    for (std::size_t thread = 1; thread < tallies_.size(); ++thread) tallies_.front().merge(tallies_[thread]);
    tallies_.front().report(sheet);
  }

 private:
  const Launch& launch_;
  std::deque<Tally> tallies_;
};

template <typename Tally>
std::unique_ptr<Analysis> per_thread(const Launch& launch) {
  return std::make_unique<PerThread<Tally>>(launch);
}

// An analysis that needs no events, only what others have recorded.
inline std::unique_ptr<Analysis> afterwards(void (*conclude)(Sheet&)) {
  struct Afterwards final : Analysis {
    explicit Afterwards(void (*function)(Sheet&)) : run(function) {}
    void report(Sheet& sheet) override { run(sheet); }
    void (*run)(Sheet&);
  };
  return std::make_unique<Afterwards>(conclude);
}

}  // namespace bankshot::analysis
