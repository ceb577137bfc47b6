#pragma once

#include "layout/layout.hpp"
#include "repair/subject.hpp"

namespace bankshot::repair {

// A new layout moves what lies behind the array. Throws Refusal if the program relies on where that is.
void check_neighbours(const Subject& subject, const layout::Layout& layout, source::Values& values);

}  // namespace bankshot::repair
