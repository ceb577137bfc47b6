#include "binary/sass.hpp"

#include <charconv>
#include <span>

#include "binary/bytes.hpp"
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

// Bits 105 to 121 of the instruction's 128.
IssueControl control_at(std::string_view bytes, std::uint64_t position) {
  constexpr std::uint64_t instruction_bytes = 16;
  if (position + instruction_bytes > bytes.size()) return {};
  const std::uint64_t bits = read_at<std::uint64_t>(bytes, position + 8, "an instruction") >> 41;
  const auto field = [bits](int first, int count) {
    return static_cast<std::uint8_t>(bits >> first & ((1 << count) - 1));
  };
  return {.stall = field(0, 4), .result = field(5, 3), .operands = field(8, 3), .waits = field(11, 6)};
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

std::string_view ptx_section_of(std::string_view function) {
  const std::size_t mark = function.find("\".nv_debug_ptx_txt");
  if (mark == std::string_view::npos) return {};
  function.remove_prefix(mark + 1);
  return take_until(function, '"');
}

void read_function(std::string_view text, std::string_view bytes, std::vector<SassInstruction>& code) {
  std::unordered_map<std::string_view, std::size_t> labels;
  const std::size_t first = code.size();
  int line = 0, block = code.empty() ? 0 : code.back().block + 1;
  while (!text.empty()) {
    std::string_view row = trimmed(take_until(text, '\n'));
    if (row.starts_with("//## File")) {
      line = number_in<int>(row.substr(row.rfind(' ') + 1), 10);
    } else if (row.ends_with(':')) {
      if (row.starts_with('$')) line = 0;  // another function, which has no lines if it is ptxas's own
      labels.emplace(take_until(row, ':'), code.size());
      ++block;
    } else if (const std::string_view position = take_word(row); position.starts_with("/*")) {
      const std::string_view guard = row.starts_with('@') ? take_word(row) : "";
      if (guard == "@!PT") continue;
      SassInstruction& instruction = code.emplace_back();
      instruction.opcode = take_word(row);
      instruction.mnemonic = instruction.opcode.substr(0, instruction.opcode.find('.'));
      instruction.operands = row;
      instruction.guard = guard;
      instruction.line = line;
      instruction.block = block;
      instruction.position = number_in<std::uint32_t>(position.substr(2), 16);
      instruction.control = control_at(bytes, instruction.position);
      if (instruction.mnemonic == "BRA" || instruction.mnemonic == "EXIT") ++block;
    }
  }
  for (SassInstruction& instruction : std::span(code).subspan(first)) {
    if (instruction.mnemonic != "BRA" && instruction.mnemonic != "CALL") continue;
    const auto label = labels.find(last_between(instruction.operands, '(', ')'));
    if (label != labels.end() && label->second < code.size()) instruction.target = static_cast<int>(label->second);
  }
}

}  // namespace bankshot::binary
