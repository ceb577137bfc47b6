#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

// Reads what nvdisasm prints, as far as the mapping of accesses needs it. The results point into that text.
namespace bankshot::binary {

struct SassInstruction {
  std::string_view mnemonic{};  // "LDS"
  std::string_view opcode{};    // "LDS.U.128"
  std::string_view operands{};
  std::string_view guard{};  // "@!P0"
  int line = 0;              // of the PTX text in the cubin
  int block = 0;             // a number that rises at each label and after each branch
  int loop_top = -1;         // for a branch backwards, the index of its target

  bool has_modifier(std::string_view modifier) const;
  // Of an access: its bytes per lane, what stands in its last brackets, and the constant part of that.
  std::uint8_t width() const;
  std::string_view address() const;
  std::int64_t offset() const;
};

// The text of each function, by its symbol.
std::unordered_map<std::string_view, std::string_view> functions_in(std::string_view listing);

// Appends the instructions of a function. Those that can never run are left out.
void read_function(std::string_view text, std::vector<SassInstruction>& code);

}  // namespace bankshot::binary
