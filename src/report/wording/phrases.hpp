#pragma once

#include <string>
#include <string_view>

#include "model/facts/common.hpp"
#include "model/finding.hpp"

// What the wordings share.
namespace bankshot::report {

// Specialised, in the files of this folder, for each type in all_facts.hpp. The finding has its places already.
template <typename Facts>
void word(const Facts& facts, Finding& finding);

// "shared array `tile`", "cudaMalloc #3 (main.cu:12)"
std::string name_of(const facts::Buffer& buffer);
// "line 12" in the file that `from` is in, else "tiles.cuh:12".
std::string line_seen_from(const SourceLocation& place, const SourceLocation& from);
RelatedPlace related_place(const Stack& stack, std::string message);

// "read", "write" or "update"; and "reading", "writing" or "updating".
std::string_view verb_of(AccessKind kind);
std::string_view gerund_of(AccessKind kind);

}  // namespace bankshot::report
