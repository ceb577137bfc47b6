#include "timing.hpp"

#include <algorithm>
#include <numeric>
#include <random>

#include "arrays.hpp"

namespace bankshot::bench {
namespace {

constexpr int64_t flush_bytes = 256 << 20;
constexpr double flush_seconds = 1e-4;
constexpr int min_rounds = 9;

class Event {
 public:
  Event() { check(cudaEventCreate(&event_)); }
  ~Event() { cudaEventDestroy(event_); }
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;

  void record() const { check(cudaEventRecord(event_)); }
  double seconds_since(const Event& start) const {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start.event_, event_));
    return milliseconds * 1e-3;
  }

 private:
  cudaEvent_t event_ = nullptr;
};

std::vector<double> medians(const std::vector<Contender>& contenders, int rounds) {
  static const Array flush(BANKSHOT_F32, flush_bytes / 4);
  std::vector<Event> starts(contenders.size() * rounds), stops(starts.size());
  std::vector<size_t> order(contenders.size());
  std::iota(order.begin(), order.end(), 0);
  std::mt19937 random(rounds);
  for (int round = 0; round < rounds; ++round) {
    std::ranges::shuffle(order, random);
    for (const size_t i : order) {
      check(cudaMemsetAsync(flush.data(), 0, flush_bytes));
      starts[i * rounds + round].record();
      contenders[i]();
      stops[i * rounds + round].record();
    }
  }
  check(cudaDeviceSynchronize());

  std::vector<double> result, seconds(rounds);
  for (size_t i = 0; i < contenders.size(); ++i) {
    for (int round = 0; round < rounds; ++round) {
      seconds[round] = stops[i * rounds + round].seconds_since(starts[i * rounds + round]);
    }
    std::ranges::sort(seconds);
    result.push_back(seconds[rounds / 2]);
  }
  return result;
}

}  // namespace

std::vector<double> race(const std::vector<Contender>& contenders, double budget_seconds) {
  const double fastest = std::ranges::min(medians(contenders, 3));
  const int rounds = std::max(min_rounds, static_cast<int>(budget_seconds / (fastest + flush_seconds)));
  medians(contenders, rounds / 4);  // the warm-up
  return medians(contenders, rounds);
}

}  // namespace bankshot::bench
