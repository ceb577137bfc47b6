#pragma once

#include <functional>
#include <optional>
#include <string>

#include "cli/command.hpp"
#include "toolchain/words.hpp"

namespace bankshot::cli {

// For one of the command's own options, whether it takes a value; nothing for any other word.
using OptionLookup = std::function<std::optional<bool>(const std::string& name)>;

// Moves nvcc's flags and the program's arguments from `words`, which follow the command's name, to its program. Returns
// the rest. If it runs commands, the first file may be a command on PATH, and all that follows it is its own.
toolchain::Words take_program_words(toolchain::Words words, const OptionLookup& own_option, const Usage& usage);

}  // namespace bankshot::cli
