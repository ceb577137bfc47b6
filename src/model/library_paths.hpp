#pragma once

#include <span>
#include <string>

namespace bankshot {

// Whether a normalised path is a library's, not one of the user's own files. `roots` are RunOptions::library_roots.
bool is_library(const std::string& path, std::span<const std::string> roots);

}  // namespace bankshot
