#include "engine/code_hints.hpp"

#include <algorithm>
#include <charconv>

namespace bankshot::engine {

void CodeHints::read() {
  if (std::exchange(is_read_, true)) return;
  for (const auto& instruction : code_.code_of(kernel_.syntax->name, kernel_.unit).instructions) {
    mnemonics_.emplace(instruction.line, instruction.mnemonic);
    // R1 is the stack pointer. A function adds its frame's size to it when it returns, if not its negative before.
    constexpr std::string_view moves = "R1, R1, 0x";
    const std::size_t found = instruction.operands.find(moves);
    if (found == std::string_view::npos || instruction.mnemonic.find("ADD") == std::string_view::npos) continue;
    const std::string_view digits = instruction.operands.substr(found + moves.size());
    std::uint32_t change = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), change, 16);
    frame_bytes_.insert(std::min(change, 0 - change));
  }
}

bool CodeHints::became(const ptx::LinkedFunction& function, const ptx::Statement& statement,
                       std::string_view mnemonic) {
  read();
  return function.unit == kernel_.unit && mnemonics_.contains({statement.line, mnemonic});
}

std::uint32_t CodeHints::least_frame_bytes() {
  read();
  return frame_bytes_.empty() ? 0 : *frame_bytes_.begin();
}

}  // namespace bankshot::engine
