#include "source/assembly.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <string>

#include "model/text.hpp"
#include "source/code.hpp"

namespace bankshot::source {
namespace {

constexpr std::uint32_t widest_access = 16;

// Without white space. Empty if a macro supplies a part of it.
std::string instructions_of(const Node& statement) {
  const Node* code = statement.child("assembly_code");
  if (code == nullptr || code->any_below([](const Node& part) { return part.is("identifier", "ERROR"); })) return "";
  std::string text;
  code->any_below([&](const Node& part) {
    if (part.is("string_content")) text += part.text();
    return false;
  });
  std::erase(text, ' ');
  return text;
}

bool has(std::string_view text, std::string_view word) { return text.find(word) != std::string_view::npos; }

std::optional<std::uint32_t> bytes_of(std::string_view instruction) {
  if (has(instruction, "ldmatrix.") || has(instruction, "stmatrix.") || has(instruction, "cp.async.ca") ||
      has(instruction, "cp.async.cg"))
    return widest_access;
  if (has(instruction, "async") || has(instruction, "wmma") ||
      !(has(instruction, "ld.") || has(instruction, "st.") || has(instruction, "atom.") || has(instruction, "red.")))
    return std::nullopt;
  const std::uint32_t elements = has(instruction, ".v4") ? 4 : has(instruction, ".v2") ? 2 : 1;
  for (const std::uint32_t bits : {64, 32, 16, 8})
    for (const char kind : {'b', 'u', 's', 'f'})
      if (has(instruction, format(".{}{}", kind, bits)) && !has(instruction, ".v8"))
        return elements * bits / 8 * (has(instruction, "x2") ? 2 : 1);
  return std::nullopt;
}

}  // namespace

std::optional<std::uint32_t> bytes_accessed_at(const Node& operand) {
  const Node& statement = *operand.parent->parent;
  const Node* outputs = statement.child("output_operands");
  const std::string name = format("%{}", operand.position() + (outputs != nullptr ? outputs->children.size() : 0));
  const std::string text = instructions_of(statement);
  std::optional<std::uint32_t> widest;
  for (std::size_t at = text.find(name); at != std::string::npos; at = text.find(name, at + 1)) {
    const char next = text[at + name.size()];
    if (std::isdigit(static_cast<unsigned char>(next)) != 0) continue;
    const std::size_t begin = text.rfind(';', at) + 1;
    const auto bytes = bytes_of(std::string_view(text).substr(begin, text.find(';', at) - begin));
    if (at == 0 || text[at - 1] != '[' || next != ']' || !bytes) return std::nullopt;
    widest = std::max(widest.value_or(0), *bytes);
  }
  return widest;
}

bool converts_by_assembly(const Node& function) {
  const Node* result = result_of(function);
  if (parameters_of(function).size() != 1 || result == nullptr || !result->bare().is("identifier")) return false;
  int conversions = 0;
  const bool does_more = function.any_below([&](const Node& node) {
    if (!node.is("gnu_asm_expression"))
      return node.is("binary_expression", "assignment_expression", "update_expression");
    const std::string text = instructions_of(node);
    conversions += has(text, "cvta.to.shared") ? 1 : 0;
    return std::ranges::count(text, ';') > 3 || has(text, "add.") || has(text, "xor.");
  });
  return conversions == 1 && !does_more;
}

}  // namespace bankshot::source
