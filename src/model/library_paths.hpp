#pragma once

#include <span>
#include <string>

namespace bankshot {

// Whether a normalised path is a library's, not one of the user's own files. `roots` are RunOptions::library_roots.
bool is_library(const std::string& path, std::span<const std::string> roots);

// Whether it stands for code that a Python framework wrote, which is in no file.
inline bool is_generated(const std::string& path) { return path.ends_with("<generated>"); }

}  // namespace bankshot
