#include "source/slices.hpp"

#include <algorithm>
#include <fstream>
#include <map>
#include <vector>

#include "model/element_type.hpp"
#include "model/text.hpp"

namespace bankshot::source {
namespace {

constexpr std::size_t nowhere = std::string::npos;

// Without any spaces.
struct Assignment {
  std::string name;
  std::string value;
};

std::string replaced(std::string text, std::string_view old, std::string_view with) {
  for (std::size_t at = text.find(old); at != nowhere; at = text.find(old, at + with.size()))
    text.replace(at, old.size(), with);
  return text;
}

// The module's and then the kernel's, of the names that are assigned only once.
std::vector<Assignment> assignments_for(const SourceLocation& kernel) {
  std::ifstream file(kernel.file);
  std::vector<Assignment> own, assignments;
  std::map<std::string, int> counts;
  std::size_t outer = nowhere;  // the indent of the kernel's `def`, while its body lasts
  bool has_started = false;
  std::string line;
  for (int number = 1; std::getline(file, line); ++number) {
    line.resize(std::min(line.size(), line.find('#')));
    const std::size_t indent = line.find_first_not_of(" \t\r");
    if (indent == nowhere) continue;
    if (outer != nowhere && indent <= outer && line[indent] != ')') outer = nowhere;
    if (!has_started && number >= kernel.line && line.compare(indent, 4, "def ") == 0)
      outer = indent, has_started = true;
    std::erase_if(line, [](char c) { return c == ' ' || c == '\t' || c == '\r'; });
    const std::size_t equals = line.find('='), end = line.find_first_of("=+-*/%&|^<>!()[].,:\"'");
    if (equals == nowhere || end == 0 || end + 2 < equals || (outer == nowhere && indent != 0)) continue;
    counts[line.substr(0, end)] += end == equals ? 1 : 2;
    (outer != nowhere ? own : assignments).push_back({line.substr(0, end), line.substr(equals + 1)});
  }
  assignments.insert(assignments.end(), own.begin(), own.end());
  std::erase_if(assignments, [&](const Assignment& any) { return counts[any.name] != 1; });
  return assignments;
}

std::string in_cpp(const std::string& integer) {
  const bool is_plain = integer.find_first_of("[]{},:\"'\\;") == nowhere && integer.find("**") == nowhere &&
                        std::ranges::count(integer, '(') == std::ranges::count(integer, ')');
  return !is_plain ? "unknown" : integer.empty() ? "0" : replaced(replaced(integer, "cuda.", ""), "//", "/");
}

// Of "cuda.shared.array(0,dtype=float32)". Empty for anything else.
std::string_view dynamic_type_in(const std::string& value) {
  const std::string call = replaced(value.substr(0, value.find(')')), "shape=", "");
  if (call.find("shared.array(0,") == nowhere) return {};
  const ElementType type = elements_named(call.substr(call.find_last_of(",=.") + 1)).type;
  return type == ElementType::unknown ? "" : name_of(type);
}

}  // namespace

std::string slices_as_pointers(const SourceLocation& kernel, std::string_view name) {
  std::map<std::string, std::string_view> types;  // of the arrays and their slices
  std::string body;
  for (const auto& [variable, value] : assignments_for(kernel)) {
    const std::size_t open = value.find('['), colon = value.find(':');
    const bool is_slice = open < colon && std::ranges::count(value, ':') == 1 && value.ends_with(']');
    const std::string start = is_slice ? in_cpp(value.substr(open + 1, colon - open - 1)) : "";
    const auto whole = types.find(value.substr(0, open));
    if (const std::string_view type = dynamic_type_in(value); !type.empty() && (is_slice || value.ends_with(')'))) {
      types[variable] = type;
      body += is_slice ? format("extern __shared__ {0} {1}_[]; {0}* {1} = {1}_ + ({2});\n", type, variable, start)
                       : format("extern __shared__ {} {}[];\n", type, variable);
    } else if (is_slice && whole != types.end()) {
      types[variable] = whole->second;
      body += format("{}* {} = {} + ({});\n", whole->second, variable, whole->first, start);
    } else if (in_cpp(value) != "unknown") {
      body += format("const int {} = {};\n", variable, in_cpp(value));
    }
  }
  return types.empty() ? "" : format("__global__ void {}() {{\n{}}}\n", name.substr(name.rfind(':') + 1), body);
}

}  // namespace bankshot::source
