#include "isa/source_map.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

namespace bankshot::isa {
namespace {

// A prebuilt program may have been compiled against any copy of these.
constexpr auto well_known_libraries = std::to_array<std::string_view>(
    {"/include/cute/", "/include/cutlass/", "/include/cccl/", "/include/cub/", "/include/thrust/", "/include/cuda/",
     "/include/crt/", "-linux/include/", "/nvidia/cu13/include/", "/nvidia/cuda_runtime/include/", "/usr/include/",
     "/usr/lib/gcc/", "/usr/local/cuda"});

bool is_library(const std::string& path, std::span<const std::string> roots) {
  const auto is_below = [&](const std::string& root) {
    return !root.empty() && path.starts_with((std::filesystem::path(root) / "").lexically_normal().string());
  };
  return std::ranges::any_of(roots, is_below) || std::ranges::any_of(well_known_libraries, [&](std::string_view part) {
           return path.find(part) != std::string::npos;
         });
}

}  // namespace

SourceMap::SourceMap(const ptx::Unit& unit, std::span<const std::string> library_roots) {
  for (const auto& [index, written] : unit.files) {
    const std::string path = std::filesystem::path(written).lexically_normal().string();
    files_[index] = {path, is_library(path, library_roots)};
  }
}

std::optional<SourceLocation> SourceMap::user_place(const ptx::Body& body, int position) const {
  for (; position >= 0; position = body.positions[position].inlined_at)
    if (const auto file = files_.find(body.positions[position].file); file != files_.end() && !file->second.library)
      return innermost_place(body, position);
  return std::nullopt;
}

SourceLocation SourceMap::innermost_place(const ptx::Body& body, int position) const {
  if (position < 0) return {};
  const ptx::Position& place = body.positions[position];
  const auto file = files_.find(place.file);
  return file == files_.end() ? SourceLocation{} : SourceLocation{file->second.path, place.line, place.column};
}

}  // namespace bankshot::isa
