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

struct Sample {
  size_t contender;
  double seconds;
};

// In the order in which they ran.
std::vector<Sample> take_turns(const std::vector<Graph>& contenders, int rounds) {
  std::vector<Event> starts(contenders.size() * rounds), stops(starts.size());
  std::vector<size_t> order(contenders.size());
  std::iota(order.begin(), order.end(), 0);
  std::vector<Sample> samples;
  static std::mt19937 random(1);
  for (int round = 0; round < rounds; ++round) {
    std::ranges::shuffle(order, random);
    for (const size_t i : order) {
      starts[samples.size()].record();
      check(cudaGraphLaunch(contenders[i].get(), stream()));
      stops[samples.size()].record();
      samples.push_back({i, 0});
    }
  }
  check(cudaDeviceSynchronize());
  for (size_t i = 0; i < samples.size(); ++i) samples[i].seconds = stops[i].seconds_since(starts[i]);
  return samples;
}

double median(std::vector<double> numbers) {
  std::ranges::sort(numbers);
  return numbers[numbers.size() / 2];
}

std::vector<double> medians(const std::vector<Sample>& samples, size_t contenders) {
  std::vector<std::vector<double>> seconds(contenders);
  for (const Sample& sample : samples) seconds[sample.contender].push_back(sample.seconds);
  std::vector<double> result(contenders);
  std::ranges::transform(seconds, result.begin(), median);
  return result;
}

// Divides each sample by how much slower than usual its neighbours were.
std::vector<Sample> steadied(const std::vector<Sample>& samples, const std::vector<double>& usual) {
  constexpr size_t reach = 3;
  std::vector<Sample> result = samples;
  for (size_t i = 0; i < samples.size(); ++i) {
    std::vector<double> slowness;
    for (size_t j = i - std::min(i, reach); j < std::min(i + reach + 1, samples.size()); ++j) {
      slowness.push_back(samples[j].seconds / usual[samples[j].contender]);
    }
    result[i].seconds /= median(slowness);
  }
  return result;
}

std::vector<Graph> capture_all(const std::vector<Contender>& contenders, int copies) {
  std::vector<Graph> graphs;
  graphs.reserve(contenders.size());
  for (const Contender& contender : contenders) graphs.push_back(capture(contender, copies));
  return graphs;
}

std::vector<double> per_copy(std::vector<double> seconds, int copies) {
  for (double& time : seconds) time /= copies;
  return seconds;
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
  const std::vector<Graph> graphs = capture_all(contenders, copies);
  const double fastest = std::ranges::min(medians(take_turns(graphs, 1), graphs.size()));
  const int rounds = std::max(min_rounds, static_cast<int>(budget_seconds / fastest));
  take_turns(graphs, rounds / 4);  // the warm-up
  return per_copy(medians(take_turns(graphs, rounds), graphs.size()), copies);
}

std::vector<double> rank(const std::vector<Contender>& contenders, int copies) {
  constexpr int rounds = 7, passes = 3;
  const std::vector<Graph> graphs = capture_all(contenders, copies);
  take_turns(graphs, 1);
  const std::vector<Sample> samples = take_turns(graphs, rounds);
  std::vector<double> usual = medians(samples, graphs.size());
  for (int pass = 0; pass < passes; ++pass) usual = medians(steadied(samples, usual), graphs.size());
  return per_copy(usual, copies);
}

}  // namespace bankshot::bench
