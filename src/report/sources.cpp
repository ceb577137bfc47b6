#include "report/sources.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "model/text.hpp"
#include "report/layout.hpp"
#include "toolchain/files.hpp"

namespace bankshot::report {
namespace {

constexpr std::uintmax_t largest_file = 64 << 20;
constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

std::string_view trimmed(std::string_view text, std::string_view junk) {
  const std::size_t first = text.find_first_not_of(junk);
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(junk) + 1 - first);
}

// Whether a comment further up still belongs to the line below this one.
bool is_preamble(std::string_view line) {
  line = trimmed(line, " \t");
  return line.starts_with("//") || line.starts_with("# ") || (line.starts_with("/*") && line.ends_with("*/")) ||
         line.starts_with("#pragma") || line.starts_with('@') || (line.starts_with("template") && line.ends_with('>'));
}

}  // namespace

std::span<const std::string> Sources::lines(const std::string& file) {
  const auto [entry, is_new] = files_.try_emplace(file);
  if (std::error_code not_a_file; is_new && std::filesystem::file_size(file, not_a_file) <= largest_file) {
    const std::string bytes = toolchain::read_file(file).value_or("");
    std::string_view rest = bytes;
    if (rest.starts_with(byte_order_mark)) rest.remove_prefix(byte_order_mark.size());
    while (!rest.empty()) {
      const std::size_t end = std::min(rest.find_first_of("\r\n"), rest.size());
      entry->second.push_back(printable(std::string(rest.substr(0, end))));
      rest.remove_prefix(std::min(rest.size(), end + (rest.substr(end).starts_with("\r\n") ? 2 : 1)));
    }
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
  std::string reason = reason_after(marker, finding.source);
  for (const Frame& frame : finding.stack)
    if (reason.empty() && !frame.library && frame.source != finding.source) reason = reason_after(marker, frame.source);
  return reason;
}

std::string Sources::reason_after(const std::string& marker, const SourceLocation& place) {
  int number = place.line;
  do {
    const std::string_view text = line(place.file, number);
    if (const std::size_t start = text.find(marker); start != std::string_view::npos) {
      const std::string_view rest = text.substr(start + marker.size());
      return std::string(trimmed(rest.substr(0, rest.find("*/")), " \t\\"));
    }
  } while (is_preamble(line(place.file, --number)));
  return "";
}

}  // namespace bankshot::report
