#include "repair/printout.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <fstream>
#include <string_view>
#include <unordered_map>

namespace bankshot::repair {
namespace {

constexpr auto words_of_time = std::to_array<std::string_view>(
    {"ms",      "us",           "ns",           "s",          "sec",     "secs",       "msec",  "usec",
     "seconds", "milliseconds", "microseconds", "time",       "elapsed", "cycles",     "flops", "gflops",
     "tflops",  "gbps",         "bandwidth",    "throughput", "speedup", "performance"});

// A patch is meant to change those, and two unpatched runs may agree on them by chance.
bool tells_time(std::string_view line) {
  std::string word;
  for (std::size_t at = 0; at <= line.size(); ++at) {
    if (const int c = at < line.size() ? static_cast<unsigned char>(line[at]) : ' '; std::isalpha(c) != 0) {
      word += static_cast<char>(std::tolower(c));
      continue;
    }
    if (!word.empty() && std::ranges::count(words_of_time, word) != 0) return true;
    word.clear();
  }
  return false;
}

std::unordered_map<std::uint64_t, std::size_t> counts_in(const Printout& printout) {
  std::unordered_map<std::uint64_t, std::size_t> counts;
  for (const std::uint64_t line : printout.lines) ++counts[line];
  return counts;
}

}  // namespace

Printout Printout::of(const std::filesystem::path& file, const std::string& program) {
  Printout printout;
  std::ifstream text(file, std::ios::binary);
  for (std::string line; std::getline(text, line);) {
    if (const std::size_t at = line.find(program); at != std::string::npos) line.erase(at, program.size());
    if (tells_time(line))
      std::erase_if(line, [](char c) { return std::string_view("0123456789.e+- ").find(c) != std::string_view::npos; });
    printout.lines.push_back(std::hash<std::string>()(line));
  }
  return printout;
}

std::optional<std::size_t> Printout::first_change(const Printout& original, const Printout& repeated,
                                                  const Printout& patched) {
  auto again = counts_in(repeated), left = counts_in(patched);
  for (std::size_t number = 0; number < original.lines.size(); ++number) {
    const std::uint64_t line = original.lines[number];
    if (again[line] == 0) continue;
    --again[line];
    if (left[line]-- == 0) return number + 1;
  }
  const bool has_more = original.lines.size() == repeated.lines.size() && patched.lines.size() > original.lines.size();
  return has_more ? std::optional(original.lines.size() + 1) : std::nullopt;
}

}  // namespace bankshot::repair
