#include "binary/sass.hpp"

#include <charconv>

#include "binary/lines.hpp"

namespace bankshot::binary {
namespace {

// What lies between the last `open` and the `close` after it.
std::string_view last_between(std::string_view text, char open, char close) {
  const std::size_t start = text.rfind(open);
  if (start == std::string_view::npos) return {};
  text.remove_prefix(start + 1);
  return take_until(text, close);
}

template <typename Number>
Number number_in(std::string_view text, int base) {
  Number number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number, base);
  return number;
}

}  // namespace

bool SassInstruction::has_modifier(std::string_view modifier) const {
  for (std::string_view rest = opcode; !rest.empty();)
    if (take_until(rest, '.') == modifier) return true;
  return false;
}

std::uint8_t SassInstruction::width() const {
  if (has_modifier("U8") || has_modifier("S8")) return 1;
  if (has_modifier("U16") || has_modifier("S16")) return 2;
  return has_modifier("64") ? 8 : has_modifier("128") ? 16 : 4;
}

std::string_view SassInstruction::address() const { return last_between(operands, '[', ']'); }

std::int64_t SassInstruction::offset() const {
  const std::string_view text = address();
  const std::size_t digits = text.find("0x");
  if (digits == std::string_view::npos) return 0;
  const std::int64_t magnitude = number_in<std::uint32_t>(text.substr(digits + 2), 16);
  return digits > 0 && text[digits - 1] == '-' ? -magnitude : magnitude;
}

std::unordered_map<std::string_view, std::string_view> functions_in(std::string_view listing) {
  constexpr std::string_view start = "\t.section\t.text.";
  std::unordered_map<std::string_view, std::string_view> functions;
  for (std::size_t at = listing.find(start); at != std::string_view::npos;) {
    at += start.size();
    const std::size_t next = listing.find(start, at);
    std::string_view text = listing.substr(at, next - at);
    const std::string_view symbol = take_until(text, ',');
    functions.emplace(symbol, text);
    at = next;
  }
  return functions;
}

void read_function(std::string_view text, std::vector<SassInstruction>& code) {
  std::unordered_map<std::string_view, int> labels;
  int line = 0, block = code.empty() ? 0 : code.back().block + 1;
  while (!text.empty()) {
    std::string_view row = trimmed(take_until(text, '\n'));
    if (row.starts_with("//## File")) {
      line = number_in<int>(row.substr(row.rfind(' ') + 1), 10);
    } else if (row.ends_with(':')) {
      labels.emplace(take_until(row, ':'), code.size());
      ++block;
    } else if (take_word(row).starts_with("/*")) {
      const std::string_view guard = row.starts_with('@') ? take_word(row) : "";
      if (guard == "@!PT") continue;
      SassInstruction& instruction = code.emplace_back();
      instruction.opcode = take_word(row);
      instruction.mnemonic = instruction.opcode.substr(0, instruction.opcode.find('.'));
      instruction.operands = row;
      instruction.guard = guard;
      instruction.line = line;
      instruction.block = block;
      if (instruction.mnemonic != "BRA" && instruction.mnemonic != "EXIT") continue;
      ++block;
      if (const auto top = labels.find(last_between(row, '(', ')')); top != labels.end())
        instruction.loop_top = top->second;
    }
  }
}

}  // namespace bankshot::binary
