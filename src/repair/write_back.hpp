#pragma once

#include <string>

#include "source/patch.hpp"

namespace bankshot::repair {

// Changes all the files or none, in place, so that each keeps its owner, its mode and its links. Throws Error if one is
// read-only, no longer holds its text of `before`, or has no room.
void write_back(const source::Texts& before, const source::Texts& after);

// For `git apply` or `patch -p1` in the working directory; a file outside it keeps its full path.
std::string unified_diff(const source::Texts& before, const source::Texts& after);

}  // namespace bankshot::repair
