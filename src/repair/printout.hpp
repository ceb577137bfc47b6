#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace bankshot::repair {

// What a run printed or wrote to a file, as a hash of each line.
struct Printout {
  std::vector<std::uint64_t> lines{};

  // A line that tells a time or a speed counts without its numbers, and any line without the path of `program`.
  static Printout of(const std::filesystem::path& file, const std::string& program);

  // The first line, counted from 1, that both unpatched runs have and `patched` lacks, in whatever order they come.
  static std::optional<std::size_t> first_change(const Printout& original, const Printout& repeated,
                                                 const Printout& patched);
};

}  // namespace bankshot::repair
