#include "timing.hpp"

#include <algorithm>
#include <memory>
#include <numeric>
#include <random>

#include "arrays.hpp"

namespace bankshot::bench {
namespace {

constexpr int min_rounds = 9;

class Event {
 public:
  Event() { check(cudaEventCreate(&event_)); }
  ~Event() { cudaEventDestroy(event_); }
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;

  void record() const { check(cudaEventRecord(event_, stream())); }
  double seconds_since(const Event& start) const {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start.event_, event_));
    return milliseconds * 1e-3;
  }

 private:
  cudaEvent_t event_ = nullptr;
};

using Graph = std::unique_ptr<CUgraphExec_st, cudaError_t (*)(cudaGraphExec_t)>;

Graph capture(const Contender& contender, int copies) {
  contender(0);  // whatever it sets up once
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeGlobal));
  for (int copy = 0; copy < copies; ++copy) contender(copy);
  check(cudaStreamEndCapture(stream(), &graph));
  check(cudaGraphInstantiate(&executable, graph));
  check(cudaGraphDestroy(graph));
  return {executable, cudaGraphExecDestroy};
}

std::vector<double> medians(const std::vector<Graph>& contenders, int rounds) {
  std::vector<Event> starts(contenders.size() * rounds), stops(starts.size());
  std::vector<size_t> order(contenders.size());
  std::iota(order.begin(), order.end(), 0);
  static std::mt19937 random(1);
  for (int round = 0; round < rounds; ++round) {
    std::ranges::shuffle(order, random);
    for (const size_t i : order) {
      starts[i * rounds + round].record();
      check(cudaGraphLaunch(contenders[i].get(), stream()));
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

cudaStream_t stream() {
  // It waits for the default stream, on which arrays are filled and compared, and that waits for it.
  static cudaStream_t created = [] {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreate(&stream));
    return stream;
  }();
  return created;
}

int copies_for(int64_t bytes) { return static_cast<int>(std::clamp<int64_t>((200 << 20) / bytes, 3, 48)); }

std::vector<double> race(const std::vector<Contender>& contenders, int copies, double budget_seconds) {
  std::vector<Graph> graphs;
  graphs.reserve(contenders.size());
  for (const Contender& contender : contenders) graphs.push_back(capture(contender, copies));
  const double fastest = std::ranges::min(medians(graphs, 1));
  const int rounds = std::max(min_rounds, static_cast<int>(budget_seconds / fastest));
  if (budget_seconds > 0) medians(graphs, rounds / 4);  // the warm-up
  std::vector<double> seconds = medians(graphs, rounds);
  for (double& time : seconds) time /= copies;
  return seconds;
}

}  // namespace bankshot::bench
