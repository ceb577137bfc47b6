#pragma once

#include <string>
#include <string_view>

#include "model/finding.hpp"
#include "report/layout.hpp"
#include "report/sources.hpp"

// One finding on a terminal, as a compiler would print it.
namespace bankshot::report {

// "bank conflict"
std::string title_of(FindingKind kind);
// Place, kind and message, with a newline.
std::string headline(const Finding& finding, const Terminal& terminal);
// All of it. `context` says which launches had it.
std::string diagnostic(const Finding& finding, Sources& sources, const Terminal& terminal,
                       std::string_view context = {});

}  // namespace bankshot::report
