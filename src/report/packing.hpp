#pragma once

#include <string>
#include <string_view>

#include "report/host_frames.hpp"

// Records to bytes and back, for the journal. Both ends are one build, so a record needs no description: any aggregate
// of numbers, enumerations, strings, containers and optionals will do. packing.cpp names those that this is compiled
// for.
namespace bankshot::report {

template <typename Record>
std::string pack(const Record& record);
// Throws Error if the bytes end early. Without `host`, a HostStack gets no frames.
template <typename Record>
Record unpack(std::string_view bytes, HostFrames* host = nullptr);

}  // namespace bankshot::report
