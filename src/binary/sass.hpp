#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

// Reads what nvdisasm prints. The results point into that text.
namespace bankshot::binary {

// What ptxas tells the warp scheduler in the top bits of each instruction, from sm_70 on.
struct IssueControl {
  static constexpr std::uint8_t scoreboards = 6, none = 7;

  std::uint8_t stall = 1;        // cycles before the warp's next instruction
  std::uint8_t result = none;    // the scoreboard that stays raised until the result is written
  std::uint8_t operands = none;  // the one that stays raised until the operands have been read
  std::uint8_t waits = 0;        // a mask of the scoreboards that must be down first
};

struct SassInstruction {
  std::string_view mnemonic{};  // "LDS"
  std::string_view opcode{};    // "LDS.U.128"
  std::string_view operands{};
  std::string_view guard{};    // "@!P0"
  int line = 0;                // of the PTX text in the cubin
  int block = 0;               // a number that rises at each label and after each branch
  int target = -1;             // of a branch or a call, as an index; -1 if it leads out of the code that was read
  std::uint32_t position = 0;  // in bytes, from the start of its section
  IssueControl control{};

  bool has_modifier(std::string_view modifier) const;
  // Of an access: its bytes per lane, what stands in its last brackets, and the constant part of that.
  std::uint8_t width() const;
  std::string_view address() const;
  std::int64_t offset() const;
};

// The text of each function, by its symbol.
std::unordered_map<std::string_view, std::string_view> functions_in(std::string_view listing);

// The section of the cubin that a function's line numbers refer to; empty if it has none.
std::string_view ptx_section_of(std::string_view function);

// Appends the instructions of a function, given its text and, for their IssueControl, its bytes. Those that can never
// run are left out.
void read_function(std::string_view text, std::string_view bytes, std::vector<SassInstruction>& code);

}  // namespace bankshot::binary
