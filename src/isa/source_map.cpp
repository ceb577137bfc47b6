#include "isa/source_map.hpp"

#include <filesystem>

#include "model/library_paths.hpp"

namespace bankshot::isa {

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
