#pragma once

#include <cstdint>
#include <string>

// What a program asks of its own journal, the one that the environment names. These throw Error.
namespace bankshot::report {

// Writes the JSON report of the entries from byte `start` on.
void write_excerpt(std::uint64_t start, const std::string& path);

}  // namespace bankshot::report
