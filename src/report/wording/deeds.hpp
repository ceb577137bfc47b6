#pragma once

#include <string>

#include "model/facts/streams.hpp"

// Phrases for what goes into streams.
namespace bankshot::report {

// "`scale`", "a copy"
std::string name_of(const facts::Deed& deed);
// "bytes 0-127 of cudaMalloc #3 (main.cu:12)"
std::string name_of(const facts::Span& span);
// "cudaMalloc #3 (main.cu:12)"
std::string buffer_of(const facts::Span& span);

}  // namespace bankshot::report
