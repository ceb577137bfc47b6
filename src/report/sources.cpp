#include "report/sources.hpp"

#include <filesystem>
#include <fstream>
#include <utility>

#include "model/text.hpp"
#include "report/layout.hpp"

namespace bankshot::report {
namespace {

constexpr std::uintmax_t largest_file = 64 << 20;
constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

std::string_view trimmed(std::string_view text, std::string_view junk) {
  const std::size_t first = text.find_first_not_of(junk);
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(junk) + 1 - first);
}

bool is_comment(std::string_view line) {
  line = trimmed(line, " \t");
  return line.starts_with("//") || (line.starts_with("/*") && line.ends_with("*/"));
}

}  // namespace

std::span<const std::string> Sources::lines(const std::string& file) {
  const auto [entry, is_new] = files_.try_emplace(file);
  if (std::error_code not_a_file; is_new && std::filesystem::file_size(file, not_a_file) <= largest_file) {
    std::ifstream stream(file, std::ios::binary);
    for (std::string text; std::getline(stream, text);)
      entry->second.push_back(
          printable(text.starts_with(byte_order_mark) ? text.substr(byte_order_mark.size()) : text));
  }
  return entry->second;
}

std::string_view Sources::line(const std::string& file, int number) {
  const auto all = lines(file);
  return number >= 1 && std::cmp_less_equal(number, all.size()) ? std::string_view(all[number - 1]) : "";
}

std::string Sources::reason_to_accept(const Finding& finding) {
  if (finding.kind == FindingKind::unsupported) return "";
  const std::string marker = format("bankshot: accept {}:", name_of(finding.kind));
  int number = finding.source.line;
  do {
    const std::string_view text = line(finding.source.file, number);
    if (const std::size_t start = text.find(marker); start != std::string_view::npos) {
      const std::string_view rest = text.substr(start + marker.size());
      return std::string(trimmed(rest.substr(0, rest.find("*/")), " \t\\"));
    }
  } while (is_comment(line(finding.source.file, --number)));
  return "";
}

}  // namespace bankshot::report
