#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "toolchain/files.hpp"

// Command lines as lists of words.
namespace bankshot::toolchain {

using Words = std::vector<std::string>;

void extend(Words& words, const Words& more);

// The pieces between any of the separators, without the empty ones.
Words split_at(std::string_view text, std::string_view separators);

// Split at white space, except inside `quotes` or after a backslash.
Words words_of(std::string_view text, std::string_view quotes);

// With the contents of each `@FILE` and `--options-file FILE` in its place. A relative name is taken from `folder`.
// Throws Error.
Words with_options_files_read(const Words& words, const fs::path& folder = {});

}  // namespace bankshot::toolchain
