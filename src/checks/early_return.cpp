#include "checks/early_return.hpp"

#include <algorithm>
#include <fstream>
#include <regex>
#include <string>
#include <vector>

namespace bankshot::checks {
namespace {

std::vector<std::string> lines_of(const std::string& path) {
  std::ifstream file(path);
  std::vector<std::string> lines{""};  // they count from 1
  for (std::string line; std::getline(file, line);) lines.push_back(line.substr(0, line.find("//")));
  return lines;
}

constexpr std::size_t longest_line = 2000;  // std::regex recurses

bool may_loop(const std::string& line) {
  static const std::regex loops(R"(\b(for|while|do)\b)");
  return line.size() > longest_line || std::regex_search(line, loops);
}

// A macro that stands as a statement may hide one.
bool may_leave(const std::string& line) {
  static const std::regex leaves(R"(\b(return|goto)\b|(^|[;{}])\s*[A-Z][A-Z0-9_]{2,}\s*[(;])");
  return line.size() > longest_line || std::regex_search(line, leaves);
}

// The function of a frame reaches from the line that names it to the last that any of the kernel's code comes from.
bool function_may_leave(const KernelInfo& kernel, const Frame& frame) {
  int first = frame.source.line, last = first;
  for (const Site& site : kernel.sites)
    for (const Frame& other : site.stack)
      if (other.function == frame.function && other.source.file == frame.source.file) {
        first = std::min(first, other.source.line);
        last = std::max(last, other.source.line);
      }
  const std::vector<std::string> lines = lines_of(frame.source.file);
  if (first < 1 || last >= std::ssize(lines)) return true;
  const std::string name = frame.function.substr(frame.function.rfind(':') + 1);
  while (first > 1 && lines[first].find(name) == std::string::npos) --first;
  // Only a loop leads from a later line back to the frame's.
  if (std::none_of(lines.begin() + first, lines.begin() + frame.source.line + 1, may_loop)) last = frame.source.line;
  return std::any_of(lines.begin() + first, lines.begin() + last + 1, may_leave);
}

}  // namespace

bool may_return_early(const KernelInfo& kernel, const Site& site) {
  return site.stack.empty() ||
         std::ranges::any_of(kernel.sites, [](const Site& other) { return other.opcode == "exit"; }) ||
         std::ranges::any_of(site.stack, [&](const Frame& frame) { return function_may_leave(kernel, frame); });
}

}  // namespace bankshot::checks
