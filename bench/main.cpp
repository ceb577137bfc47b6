// The GPU benchmark: the library beside cuBLAS and a device copy. docs/performance.md describes the method.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <iomanip>
#include <map>
#include <random>

#include "rows.hpp"

namespace bankshot::bench {
namespace {

constexpr const char* usage = "usage: scripts/bench [--only gemm|add|transpose] [--json FILE] [--commit ID]";

std::vector<GemmShape> fixed_gemms() {
  constexpr int64_t sizes[][3] = {{512, 512, 512},    {1024, 1024, 1024}, {2048, 2048, 2048},  {3000, 3000, 3000},
                                  {4096, 4096, 4096}, {8192, 8192, 8192}, {4096, 14336, 4096}, {4096, 4096, 14336},
                                  {16, 4096, 4096},   {128, 4096, 4096},  {256, 256, 65536},   {4097, 4097, 4097},
                                  {4096, 50257, 768}};
  std::vector<GemmShape> shapes;
  for (const int dtype : {BANKSHOT_F16, BANKSHOT_BF16}) {
    for (const auto& [m, n, k] : sizes) shapes.push_back({dtype, m, n, k});
  }
  shapes.push_back({BANKSHOT_F16, 4096, 4096, 4096, BANKSHOT_PATH_MMA});
  shapes.push_back({BANKSHOT_F32, 4096, 4096, 4096});
  shapes.push_back({BANKSHOT_F32, 4096, 4096, 4096, BANKSHOT_PATH_SPLIT});
  shapes.push_back({BANKSHOT_F32, 8192, 8192, 8192, BANKSHOT_PATH_SPLIT});
  return shapes;
}

// Sizes are log-uniform from 64 to 16384. Two shapes in five are multiples of 64, two of 8, and one of nothing.
std::vector<GemmShape> random_gemms() {
  std::mt19937 random(2026);
  std::vector<GemmShape> shapes(50);
  for (size_t i = 0; i < shapes.size(); ++i) {
    const int multiple = std::array{64, 8, 64, 8, 1}[i % 5];
    const auto size = [&] { return std::lround(std::exp2(6 + 8 * std::ldexp(random(), -32)) / multiple) * multiple; };
    const auto coin = [&] { return static_cast<int>(random() % 2); };
    shapes[i] = {coin(), size(), size(), size(), BANKSHOT_PATH_AUTO, coin(), coin()};
  }
  return shapes;
}

std::string joined(const std::vector<int64_t>& numbers, const char* separator) {
  std::string text;
  for (const int64_t number : numbers) text += (text.empty() ? "" : separator) + std::to_string(number);
  return text;
}

void print(const Row& row) {
  std::printf("%-9s %-4s %-17s %-5s %-2s %9.1f us  %-8s %9.1f us  %5.3fx  error %.1e (peer %.1e)%s\n", row.op.c_str(),
              row.dtype.c_str(), joined(row.shape, "x").c_str(), row.path.c_str(), row.layouts.c_str(),
              row.seconds * 1e6, row.peer.c_str(), row.peer_seconds * 1e6, row.speedup(), row.error, row.peer_error,
              row.accurate ? "" : "  WRONG");
  std::fflush(stdout);
}

void print_random_summary(const std::vector<Row>& rows) {
  std::vector<double> speedups;
  double log_sum = 0;
  for (const Row& row : rows) {
    if (row.random) log_sum += std::log(speedups.emplace_back(row.speedup()));
  }
  if (speedups.empty()) return;
  std::printf("%zu random shapes: geometric mean %.3fx, worst %.3fx\n", speedups.size(),
              std::exp(log_sum / speedups.size()), std::ranges::min(speedups));
}

void write_json(std::ostream& out, const std::string& device, const std::string& commit, const std::vector<Row>& rows) {
  const auto finite = [](double error) { return std::isfinite(error) ? error : 1e300; };  // JSON has no NaN
  out << R"({"device": )" << std::quoted(device) << R"(, "commit": )" << std::quoted(commit) << R"(, "rows": [)";
  for (const Row& row : rows) {
    out << (&row == rows.data() ? "\n" : ",\n") << R"( {"op": )" << std::quoted(row.op) << R"(, "dtype": )"
        << std::quoted(row.dtype) << R"(, "shape": [)" << joined(row.shape, ", ") << R"(], "path": )"
        << std::quoted(row.path) << R"(, "layouts": )" << std::quoted(row.layouts) << R"(, "random": )"
        << std::boolalpha << row.random << R"(, "seconds": )" << row.seconds << R"(, "error": )" << finite(row.error)
        << R"(, "peer": )" << std::quoted(row.peer) << R"(, "peer_seconds": )" << row.peer_seconds
        << R"(, "peer_error": )" << finite(row.peer_error) << "}";
  }
  out << "\n]}\n" << std::flush;
}

std::vector<Row> measure(const std::string& only) {
  std::vector<Row> rows;
  const auto wanted = [&](const char* op) { return only.empty() || only == op; };
  if (wanted("gemm")) {
    for (const GemmShape& shape : fixed_gemms()) print(rows.emplace_back(measure_gemm(shape, 0.06)));
    for (const GemmShape& shape : random_gemms()) {
      print(rows.emplace_back(measure_gemm(shape, 0.01)));
      rows.back().random = true;
    }
    print_random_summary(rows);
  }
  for (const auto& [op, measure_op] : {std::pair{"add", &measure_add}, {"transpose", &measure_transpose}}) {
    if (!wanted(op)) continue;
    for (const int dtype : {BANKSHOT_F16, BANKSHOT_F32}) {
      for (const auto& [height, width] : {std::pair{16384, 16384}, {16383, 16385}, {4194304, 64}}) {
        print(rows.emplace_back(measure_op(dtype, height, width)));
      }
    }
  }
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
