// The GPU benchmark: the library beside cuBLAS and a device copy. docs/performance.md describes the method.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <iomanip>
#include <map>

#include "rows.hpp"
#include "shapes.hpp"

namespace bankshot::bench {
namespace {

constexpr const char* usage = "usage: scripts/bench [--only gemm|add|transpose] [--json FILE] [--commit ID]";

using Extents = std::vector<std::pair<int64_t, int64_t>>;
const Extents large = {{16384, 16384}, {16383, 16385}, {4194304, 64}};
const Extents awkward = {{17, 4194304}, {4194304, 3}, {3, 4194304}, {1000, 1000}, {50257, 768}, {8191, 8191}};

std::string joined(const std::vector<int64_t>& numbers, const char* separator) {
  std::string text;
  for (const int64_t number : numbers) text += (text.empty() ? "" : separator) + std::to_string(number);
  return text;
}

void print(const Row& row) {
  std::printf("%-9s %-4s %-17s %-5s %-2s %-8s %9.1f us  %-8s %9.1f us  %5.3fx  error %.1e (peer %.1e)%s\n",
              row.op.c_str(), row.dtype.c_str(), joined(row.shape, "x").c_str(), row.path.c_str(), row.layouts.c_str(),
              row.tail == "none" ? "" : row.tail.c_str(), row.seconds * 1e6, row.peer.c_str(), row.peer_seconds * 1e6,
              row.speedup(), row.error, row.peer_error, row.accurate ? "" : "  WRONG");
  std::fflush(stdout);
}

void print_summary(const std::vector<Row>& rows, const std::string& group) {
  std::vector<double> speedups;
  double log_sum = 0;
  for (const Row& row : rows) {
    if (row.group == group) log_sum += std::log(speedups.emplace_back(row.speedup()));
  }
  std::printf("%s, %zu shapes: geometric mean %.3fx, worst %.3fx\n", group.c_str(), speedups.size(),
              std::exp(log_sum / speedups.size()), std::ranges::min(speedups));
}

void write_json(std::ostream& out, const std::string& device, const std::string& commit, const std::vector<Row>& rows) {
  const auto finite = [](double error) { return std::isfinite(error) ? error : 1e300; };  // JSON has no NaN
  out << R"({"device": )" << std::quoted(device) << R"(, "commit": )" << std::quoted(commit) << R"(, "rows": [)";
  for (const Row& row : rows) {
    out << (&row == rows.data() ? "\n" : ",\n") << R"( {"op": )" << std::quoted(row.op) << R"(, "dtype": )"
        << std::quoted(row.dtype) << R"(, "shape": [)" << joined(row.shape, ", ") << R"(], "path": )"
        << std::quoted(row.path) << R"(, "layouts": )" << std::quoted(row.layouts) << R"(, "batch": )" << row.batch
        << R"(, "tail": )" << std::quoted(row.tail) << R"(, "group": )" << std::quoted(row.group) << R"(, "random": )"
        << std::boolalpha << (row.group == "random") << R"(, "seconds": )" << row.seconds << R"(, "error": )"
        << finite(row.error) << R"(, "peer": )" << std::quoted(row.peer) << R"(, "peer_seconds": )" << row.peer_seconds
        << R"(, "peer_error": )" << finite(row.peer_error) << "}";
  }
  out << "\n]}\n" << std::flush;
}

std::vector<Row> measure(const std::string& only) {
  std::vector<Row> rows;
  const auto wanted = [&](const char* op) { return only.empty() || only == op; };
  if (wanted("gemm")) {
    for (const ShapeGroup& group : gemm_groups()) {
      for (const GemmShape& shape : group.shapes) {
        print(rows.emplace_back(measure_gemm(shape, group.budget_seconds)));
        rows.back().group = group.name;
      }
      print_summary(rows, group.name);
    }
  }
  const auto measure_all = [&](const auto& measure_op, const Extents& extents) {
    for (const int dtype : {BANKSHOT_F16, BANKSHOT_F32}) {
      for (const auto& [height, width] : extents) print(rows.emplace_back(measure_op(dtype, height, width)));
    }
  };
  if (wanted("add")) measure_all(measure_add, large);
  if (wanted("transpose")) measure_all(measure_transpose, large), measure_all(measure_transpose, awkward);
  return rows;
}

int run(const std::vector<std::string>& words) {
  std::map<std::string, std::string> options = {{"--only", ""}, {"--json", ""}, {"--commit", ""}};
  for (size_t i = 0; i < words.size(); i += 2) {
    if (!options.contains(words[i]) || i + 1 == words.size()) throw std::runtime_error(usage);
    options[words[i]] = words[i + 1];
  }
  const std::string &only = options["--only"], &json_path = options["--json"];
  if (!only.empty() && only != "gemm" && only != "add" && only != "transpose") throw std::runtime_error(usage);
  cudaDeviceProp device{};
  check(cudaGetDeviceProperties(&device, 0));
  std::printf("%s\n", device.name);

  const std::vector<Row> rows = measure(only);
  if (!json_path.empty()) {
    std::ofstream json(json_path);
    write_json(json, device.name, options["--commit"], rows);
    if (!json) throw std::runtime_error("cannot write " + json_path);
  }
  return std::ranges::all_of(rows, &Row::accurate) ? 0 : 1;
}

}  // namespace
}  // namespace bankshot::bench

int main(int argc, char** argv) try {
  return bankshot::bench::run({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench: %s\n", error.what());
  return 2;
}
