#include "isa/source_map.hpp"

#include <filesystem>

#include "model/library_paths.hpp"
#include "model/names.hpp"
#include "ptx/lexer.hpp"
#include "ptx/literals.hpp"

namespace bankshot::isa {
namespace {

// ".b8 95,90,52 .b8 0"
std::string string_in(std::string_view data) {
  std::string text;
  for (ptx::Lexer lexer(data); lexer.accept(".b8") || lexer.accept(",");) {
    const auto byte = static_cast<char>(ptx::parse_int(lexer));
    if (byte == '\0') break;
    text += byte;
  }
  return text;
}

}  // namespace

SourceMap::SourceMap(const ptx::Unit& unit, std::span<const std::string> library_roots) {
  for (const auto& [index, written] : unit.files) {
    const std::string path = std::filesystem::path(written).lexically_normal().string();
    files_[index] = {path, is_library(path, library_roots)};
  }
  // CUTLASS's names take megabytes, so only those that are asked for go through the lexer.
  const auto section = unit.sections.find(".debug_str");
  const std::string_view text = section == unit.sections.end() ? "" : section->second;
  for (std::size_t colon = text.find(':'); colon != std::string_view::npos; colon = text.find(':', colon + 1)) {
    const std::size_t label = text.find_last_of("{ \t\n", colon) + 1;
    strings_[text.substr(label, colon - label)] = text.substr(colon + 1);
  }
}

bool SourceMap::is_users(const ptx::Position& position) const {
  const auto file = files_.find(position.file);
  return file != files_.end() && !file->second.library;
}

Frame SourceMap::frame_at(const ptx::Position& position, std::string_view function) {
  const auto file = files_.find(position.file);
  return {.source = file == files_.end() ? SourceLocation{}
                                         : SourceLocation{file->second.path, position.line, position.column},
          .function = position.inlined_at < 0 ? std::string(function) : function_named_at(position.function),
          .library = !is_users(position)};
}

const std::string& SourceMap::function_named_at(std::string_view label) {
  const auto [entry, is_new] = functions_.try_emplace(label);
  if (const auto data = strings_.find(label); is_new && data != strings_.end())
    entry->second = plain_function_name(string_in(data->second));
  return entry->second;
}

}  // namespace bankshot::isa
