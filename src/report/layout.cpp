#include "report/layout.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <filesystem>

#include "model/text.hpp"
#include "report/serial.hpp"

namespace bankshot::report {
namespace {

// UTF-8 sorts as its code points do.
bool steers_a_terminal(std::string_view character) {
  if (character.size() == 1) return (character < " " && character != "\t" && character != "\n") || character == "\x7f";
  const auto within = [&](std::string_view first, std::string_view last) {
    return first <= character && character <= last;
  };
  return within("\xc2\x80", "\xc2\x9f") ||          // the C1 controls
         character == "\xd8\x9c" ||                 // U+061C, and
         within("\xe2\x80\x8e", "\xe2\x80\x8f") ||  // U+200E to U+200F: marks of direction
         within("\xe2\x80\xa8", "\xe2\x80\xae") ||  // U+2028 to U+202E: separators, embeddings and overrides
         within("\xe2\x81\xa6", "\xe2\x81\xa9");    // U+2066 to U+2069: isolates
}

}  // namespace

Terminal Terminal::at(int descriptor) {
  Terminal terminal;
  if (isatty(descriptor) == 0) return terminal;
  const auto variable = [](const char* name) -> std::string_view {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
  };
  terminal.colour = variable("NO_COLOR").empty() && variable("TERM") != "dumb";
  if (winsize size{}; ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col >= 40) terminal.columns = size.ws_col;
  return terminal;
}

std::string Terminal::paint(Ink ink, std::string_view text) const {
  static constexpr auto codes = std::to_array<std::string_view>({"1", "2", "1;31", "1;33", "1;32"});
  if (!colour || text.empty()) return std::string(text);
  return format("\33[{}m{}\33[0m", codes[static_cast<std::size_t>(ink)], text);
}

std::string Terminal::paragraph(std::string_view label, std::string_view text, Ink label_ink) const {
  const std::size_t room = columns - label.size();
  std::string result = paint(label_ink, label);
  while (true) {
    std::size_t end = std::min(text.find('\n'), text.size());
    if (end > room) {
      const std::size_t space = text.rfind(' ', room);
      end = space != std::string_view::npos ? space : std::min(text.find(' '), end);
    }
    result.append(text.substr(0, end)) += '\n';
    if (end + 1 >= text.size()) return result;
    text.remove_prefix(end + 1);
    result.append(label.size(), ' ');
  }
}

std::string Terminal::table(const std::vector<std::vector<std::string>>& rows, std::size_t left_aligned) const {
  std::vector<std::size_t> widths(rows.front().size());
  for (const auto& row : rows)
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());

  std::string result;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i)
      line += i < left_aligned ? format("{:<{}}  ", row[i], widths[i]) : format("{:>{}}  ", row[i], widths[i]);
    line.erase(line.find_last_not_of(' ') + 1);
    result += (result.empty() ? paint(Ink::faint, line) : line) + '\n';
  }
  return result;
}

std::string printable(const std::string& text) {
  const std::string valid = valid_utf8(text);
  std::string result;
  for (std::string_view rest = valid; !rest.empty();) {
    const int length = std::max(1, std::countl_one(static_cast<unsigned char>(rest.front())));
    const std::string_view character = rest.substr(0, length);
    if (!steers_a_terminal(character)) result += character;
    rest.remove_prefix(character.size());
  }
  return result;
}

std::string short_path(const std::string& path) {
  std::error_code ignored;
  const std::string here = std::filesystem::current_path(ignored).string() + '/';
  return here.size() > 2 && path.starts_with(here) ? path.substr(here.size()) : path;
}

std::string short_place(const SourceLocation& place) {
  if (place.file.empty()) return "bankshot";
  return printable(short_path(place.file)) + (place.line != 0 ? format(":{}", place.line) : "");
}

std::string short_name(const std::string& kernel) {
  constexpr std::size_t longest = 40;
  if (kernel.size() <= longest) return printable(kernel);
  const std::size_t arguments = kernel.find('<');
  if (const std::size_t scope = kernel.rfind("::", arguments); scope != std::string::npos)
    return short_name(kernel.substr(scope + 2));
  return printable(arguments < longest ? kernel.substr(0, arguments) + "<...>" : kernel.substr(0, longest) + "...");
}

std::string short_extent(Dim3 extent) {
  if (extent.z != 1) return format("{}x{}x{}", extent.x, extent.y, extent.z);
  return extent.y != 1 ? format("{}x{}", extent.x, extent.y) : std::to_string(extent.x);
}

std::string launch_count(std::uint64_t count) {
  return format("{} launch{}", with_commas(count), count == 1 ? "" : "es");
}

}  // namespace bankshot::report
