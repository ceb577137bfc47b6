#include "toolchain/dependencies.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <sstream>

#include "model/text.hpp"
#include "toolchain/process.hpp"

namespace bankshot::toolchain {
namespace {

using Folders = std::set<fs::path>;

constexpr std::array system_libraries{"m", "c", "dl", "rt", "pthread", "stdc++", "gomp", "atomic"};

bool mentions_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

// The flags that Bankshot passes on unread.
Words opaque_flags(const NvccFlags& flags) {
  Words all = flags.others;
  std::erase_if(all, [](const std::string& flag) { return flag.starts_with("-D") || flag.starts_with("-U"); });
  return all;
}

// What those flags name, as in "-Xcompiler=-Iinclude,-specs=my.specs".
struct Named {
  Words files;
  Folders folders;
};

std::optional<Named> named_by(const NvccFlags& flags) {
  Named named;
  for (const std::string& flag : opaque_flags(flags)) {
    if (mentions_any(flag, {"@", "options-file", "-optf", "-fprofile-use"})) return std::nullopt;
    Words pieces = split_at(flag, "=, \"");
    pieces.push_back(flag.substr(flag.find('=') + 1));
    for (std::string& piece : pieces) {
      for (const std::string_view prefix : {"-I", "-isystem", "-iquote", "-idirafter", "-B"})
        if (piece.starts_with(prefix)) piece.erase(0, prefix.size());
      std::error_code absent;
      if (piece.empty() || piece.starts_with('-')) continue;
      if (fs::is_regular_file(piece, absent)) {
        named.files.push_back(fs::absolute(piece));
      } else if (mentions_any(flag, {"-I", "-i", "include"})) {
        named.folders.insert(fs::absolute(piece));
      }
    }
  }
  return named;
}

// What follows each `keyword` in the text: the name of a header, or "" where a macro gives it.
Words names_after(std::string_view keyword, std::string_view text) {
  Words names;
  for (std::size_t at = text.find(keyword); at != std::string_view::npos; at = text.find(keyword, at + 1)) {
    const std::string_view rest = text.substr(at + keyword.size(), text.find('\n', at) - at - keyword.size());
    const std::size_t open = rest.find_first_not_of(" \t(");
    if (open == std::string_view::npos) continue;
    if (rest[open] == '"' || rest[open] == '<') {
      names.emplace_back(rest.substr(open + 1, rest.find_first_of("\">", open + 1) - open - 1));
    } else if (rest.substr(0, open).find('(') != std::string_view::npos) {
      names.emplace_back();
    }
  }
  return names;
}

bool is_below(const std::string& file, const fs::path& folder) {
  return !folder.empty() && file.starts_with((folder / "").string());
}

}  // namespace

// nvcc writes "target : first \", then a file to a line, with a backslash before each space.
Words files_in_make_rule(const std::string& rule) {
  Words files;
  std::istringstream lines(rule.substr(rule.find(':') + 1));
  for (std::string line; std::getline(lines, line);) {
    if (line.ends_with(" \\")) line.resize(line.size() - 2);
    line.erase(0, line.find_first_not_of(' '));
    std::erase(line, '\\');
    if (!line.empty()) files.push_back(fs::absolute(line));
  }
  return files;
}

std::optional<Words> dependencies_of_compiling(const Words& files, const NvccFlags& flags,
                                               const std::vector<fs::path>& libraries) {
  std::optional<Named> named = named_by(flags);
  if (!named) return std::nullopt;
  Folders searched = named->folders;
  searched.insert(flags.include_folders.begin(), flags.include_folders.end());
  for (const char* variable : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"})
    for (const std::string& folder : split_at(environment_variable(variable).value_or(""), ":"))
      searched.insert(fs::absolute(folder));

  std::vector<fs::path> real_libraries;  // /usr/local/cuda is usually a link
  for (const fs::path& root : libraries)
    if (!root.empty()) real_libraries.push_back(fs::weakly_canonical(root));

  std::set<std::string> all(named->files.begin(), named->files.end());
  std::set<std::string> headers;  // by the names that they were asked for
  for (const std::string& file : files) {
    const std::optional<std::string> text = read_file(file);
    if (!text) return std::nullopt;
    all.insert(file);
    const std::string real = fs::weakly_canonical(file);
    const bool is_users =
        std::ranges::none_of(real_libraries, [&](const fs::path& root) { return is_below(real, root); });
    if (is_users && mentions_any(*text, {".incbin", "#embed", "__DATE__", "__TIME__", "__TIMESTAMP__"}))
      return std::nullopt;

    for (const std::string& name : names_after("__has_include", *text)) {
      if (name.empty() && is_users) return std::nullopt;
      for (const fs::path& root : libraries) all.insert(root / name);
    }
    for (const std::string& name : names_after("include", *text)) {
      headers.insert(name);
      if (is_users) all.insert(fs::path(file).parent_path() / name);
    }
    for (const fs::path& folder : searched) {  // for a name that a macro gave
      if (!is_below(file, folder)) continue;
      const fs::path name = fs::path(file).lexically_relative(folder);
      headers.insert(name);
      all.insert(fs::path(files.front()).parent_path() / name);
    }
  }
  for (const fs::path& folder : searched)
    for (const std::string& header : headers) all.insert(folder / header);
  return Words(all.begin(), all.end());
}

// A library may be a script or a thin archive that names others, and the linker has folders of its own to search.
std::optional<Words> dependencies_of_linking(const NvccFlags& flags) {
  std::optional<Named> named = named_by(flags);
  if (!named) return std::nullopt;
  for (const std::string& flag : opaque_flags(flags))
    for (const std::string& piece : split_at(flag, "=, \""))
      if (mentions_any(piece, {"link", "-Wl"}) || piece.starts_with("-l") || piece.ends_with(".a")) return std::nullopt;

  std::vector<fs::path> folders = flags.library_folders;
  for (const std::string& folder : split_at(environment_variable("LIBRARY_PATH").value_or(""), ":"))
    folders.push_back(fs::absolute(folder));
  for (const std::string& library : flags.libraries) {
    if (std::ranges::find(system_libraries, library) == system_libraries.end()) return std::nullopt;
    for (const fs::path& folder : folders)
      extend(named->files, {folder / format("lib{}.a", library), folder / format("lib{}.so", library)});
  }
  return std::move(named->files);
}

}  // namespace bankshot::toolchain
