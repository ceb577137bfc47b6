// Fits the cost model to the output of bankshot-tune, and writes the terms into its header. It needs no GPU.
//
//   bankshot-fit bench/timings.txt [kernels/gemm/cost_model.hpp]      without a header it only judges the terms
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <numeric>
#include <regex>

#include "gemm/cost_model.hpp"
#include "timings.hpp"

namespace bankshot::bench {
namespace {

using kernels::CostTerms;
constexpr size_t term_count = sizeof(CostTerms) / sizeof(double);
using Terms = std::array<double, term_count>;
using Numbers = std::vector<double>;

// The card that the timings are from.
const kernels::Device h100{.major = 9,
                           .sms = 132,
                           .shared_bytes = 227 << 10,
                           .l2_bytes = 50 << 20,
                           .clusters = {0, 132, 66, 39, 30, 22, 17, 15, 15}};

double fastest(const Timings& timings) {
  return std::ranges::min(timings.plans, {}, &TimedPlan::microseconds).microseconds;
}

Numbers estimates(const Timings& timings, const Terms& terms) {
  const auto* aligned = reinterpret_cast<const void*>(1024);
  const kernels::Problem problem = kernels::make_problem(timings.shape.args(aligned, aligned, aligned, aligned));
  Numbers times;
  for (const TimedPlan& timed : timings.plans) {
    times.push_back(estimated_time(problem, timed.plan, h100, std::bit_cast<CostTerms>(terms)));
  }
  return times;
}

// How much slower than the fastest plan the choice is. To have a slope, the choice is a lottery that favours the plans
// with the lowest estimates.
double expected_loss(const Timings& timings, const Numbers& times) {
  constexpr double blur = 0.01;
  const double best = fastest(timings), best_estimate = std::ranges::min(times);
  double loss = 0, tickets = 0;
  for (size_t i = 0; i < times.size(); ++i) {
    const double chance = std::exp((1 - times[i] / best_estimate) / blur);
    loss += chance * (timings.plans[i].microseconds / best - 1);
    tickets += chance;
  }
  return loss / tickets;
}

// Each shape's expected loss, and its plans' errors in the logarithm of time. What a shape's plans share counts little,
// since it changes no choice and drifts with the card's temperature. Nor do plans count much that are slow and known to
// be.
Numbers residuals(const std::vector<Timings>& data, const Terms& terms) {
  Numbers all;
  for (const Timings& timings : data) {
    const Numbers times = estimates(timings, terms);
    const double best = fastest(timings), best_estimate = std::ranges::min(times);
    Numbers errors, weights;
    for (size_t i = 0; i < times.size(); ++i) {
      const double measured = timings.plans[i].microseconds;
      errors.push_back(std::log(times[i] / measured));
      weights.push_back(1 / (1 + 20 * (std::min(measured / best, times[i] / best_estimate) - 1)));
    }
    const double shared = std::inner_product(errors.begin(), errors.end(), weights.begin(), 0.0) /
                          std::reduce(weights.begin(), weights.end());
    const double evenly = std::sqrt(60.0 / (times.size() + 10));  // a shape with few plans counts too
    for (size_t i = 0; i < times.size(); ++i) all.push_back(evenly * weights[i] * (errors[i] - shared));
    all.push_back(0.3 * shared);
    all.push_back(6 * expected_loss(timings, times));
  }
  // Terms that the timings cannot tell apart stay near those that the fitter was built with.
  const auto built = std::bit_cast<Terms>(CostTerms{});
  for (size_t i = 0; i < term_count; ++i) all.push_back(0.25 * std::log(terms[i] / built[i]));
  return all;
}

double dot(const Numbers& x, const Numbers& y) { return std::inner_product(x.begin(), x.end(), y.begin(), 0.0); }

// One step of Levenberg and Marquardt's method, in the terms' logarithms so that they stay positive.
Terms stepped(Terms terms, const std::vector<Numbers>& slopes, const Numbers& errors, double damping) {
  std::array<Terms, term_count> normal{};
  Terms gradient{}, step{};
  for (size_t i = 0; i < term_count; ++i) {
    for (size_t j = 0; j < term_count; ++j) normal[i][j] = dot(slopes[i], slopes[j]) + (i == j ? damping : 0);
    gradient[i] = dot(slopes[i], errors);
  }
  for (int sweep = 0; sweep < 2000; ++sweep) {  // Gauss-Seidel
    for (size_t i = 0; i < term_count; ++i) {
      step[i] -= std::inner_product(step.begin(), step.end(), normal[i].begin(), gradient[i]) / normal[i][i];
    }
  }
  for (size_t i = 0; i < term_count; ++i) terms[i] *= std::exp(std::clamp(step[i], -0.5, 0.5));
  return terms;
}

Terms fit(const std::vector<Timings>& data, Terms terms) {
  constexpr int rounds = 8;
  constexpr double nudge = 0.01;
  for (int round = 0; round < rounds; ++round) {
    const Numbers errors = residuals(data, terms);
    std::vector<Numbers> slopes;
    for (size_t i = 0; i < term_count; ++i) {
      Terms nudged = terms;
      nudged[i] *= std::exp(nudge);
      Numbers& slope = slopes.emplace_back(residuals(data, nudged));
      std::ranges::transform(slope, errors, slope.begin(),
                             [](double after, double before) { return (after - before) / nudge; });
    }
    for (const double damping : {0.003, 0.03, 0.3, 3.0, 30.0}) {
      const Terms next = stepped(terms, slopes, errors, damping);
      if (const Numbers left = residuals(data, next); dot(left, left) < dot(errors, errors)) {
        terms = next;
        break;
      }
    }
  }
  return terms;
}

// How much slower the chosen plans are than the fastest that were timed.
void judge(const std::vector<Timings>& data, const Terms& terms) {
  constexpr double worth_a_line = 1.05;
  double log_sum = 0;
  for (const Timings& timings : data) {
    const Numbers times = estimates(timings, terms);
    const TimedPlan& chosen = timings.plans[std::ranges::min_element(times) - times.begin()];
    const TimedPlan best = std::ranges::min(timings.plans, {}, &TimedPlan::microseconds);
    const double loss = chosen.microseconds / best.microseconds;
    log_sum += std::log(loss);
    if (loss < worth_a_line) continue;
    std::cout << timings.shape << ": " << chosen.plan << " takes " << std::setprecision(3) << loss
              << " times as long as " << best.plan << '\n';
  }
  std::printf("%zu shapes: the chosen plans take %.3f times as long as the fastest\n", data.size(),
              std::exp(log_sum / data.size()));
}

// The header declares the terms in their order, one to a line.
void write_terms(const char* path, const Terms& terms) {
  std::ifstream in(path);
  std::ostringstream text;
  const std::regex declaration(R"((  double \w+ = )[^;]+(;.*))");
  size_t next = 0;
  for (std::string line; std::getline(in, line); text << '\n') {
    std::smatch parts;
    if (std::regex_match(line, parts, declaration)) {
      text << parts[1] << std::setprecision(4) << terms.at(next++) << parts[2];
    } else {
      text << line;
    }
  }
  if (next != term_count || !(std::ofstream(path) << text.str()))
    throw std::runtime_error("cannot rewrite " + std::string(path));
}

}  // namespace
}  // namespace bankshot::bench

int main(int argc, char** argv) try {
  using namespace bankshot::bench;
  if (argc != 2 && argc != 3) throw std::runtime_error("usage: bankshot-fit TIMINGS [HEADER]");
  std::ifstream file(argv[1]);
  std::vector<Timings> data;
  for (Timings timings; file >> timings;) data.push_back(timings);
  if (data.empty() || !file.eof()) throw std::runtime_error("cannot read " + std::string(argv[1]));
  auto terms = std::bit_cast<Terms>(CostTerms{});
  if (argc == 3) write_terms(argv[2], terms = fit(data, terms));
  judge(data, terms);
} catch (const std::exception& error) {
  std::cerr << "fit: " << error.what() << '\n';
  return 2;
}
