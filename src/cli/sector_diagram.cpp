#include "cli/sector_diagram.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "model/sector_rule.hpp"
#include "model/text.hpp"

namespace bankshot::cli {
namespace {

using Ink = report::Terminal::Ink;

constexpr std::size_t most_lines = 8;
constexpr std::uint32_t word_bytes = 4;
constexpr std::size_t sector_width = 3 * sector_bytes / word_bytes;

// The first lane in each word that is used.
struct Word {
  int lane = 0;
  bool continues = false;
  bool shared = false;
};

std::string sector_of(const std::map<std::uint64_t, Word>& words, std::uint64_t start,
                      const report::Terminal& terminal) {
  std::string text;
  std::uint32_t used = 0;
  for (std::uint64_t at = start; at < start + sector_bytes; at += word_bytes) {
    const auto word = words.find(at);
    used += word != words.end() ? word_bytes : 0;
    text += word == words.end()      ? " . "
            : word->second.continues ? "---"
                                     : format("{:2}{}", word->second.lane, word->second.shared ? '*' : ' ');
  }
  return used == 0 ? std::string(sector_width, ' ')
                   : terminal.paint(used == sector_bytes ? Ink::green : Ink::red, text);
}

}  // namespace

std::string sector_diagram(const inquiry::GlobalAccess& access, const ArrayView& array,
                           const report::Terminal& terminal) {
  std::map<std::uint64_t, Word> words;
  std::set<std::uint64_t> starts;
  std::map<std::uint64_t, std::uint64_t> lines;  // the first address in each
  for (const int lane : each_lane(access.lanes)) {
    const std::uint64_t start = access.address[lane];
    starts.insert(start);
    for (std::uint64_t at = start - start % word_bytes; at < start + access.width; at += word_bytes)
      if (const auto [word, is_new] = words.try_emplace(at, Word{lane, at > start}); !is_new)
        word->second.shared = true;
  }
  for (const std::uint64_t start : starts) lines.try_emplace(start - start % cache_line_bytes, start);

  const std::uint64_t sectors = sectors_of(access.lanes, access.address), bytes = starts.size() * access.width;
  const std::uint64_t needed = (bytes + sector_bytes - 1) / sector_bytes;
  std::string text =
      format("\n  {}, {} needed: the lanes use {} of the {} bytes that are moved\n", counted(sectors, "sector"), needed,
             with_commas(bytes), with_commas(sectors * sector_bytes));
  std::string heading = "  ";
  for (std::uint32_t byte = 0; byte < cache_line_bytes; byte += sector_bytes)
    heading += format("|{:{}}", format(" byte {}", byte), sector_width);
  text += terminal.paint(Ink::faint, heading + "| first element") + '\n';
  std::size_t drawn = 0;
  for (const auto& [line, first] : lines) {
    if (drawn++ == most_lines) return text + format("  and {} more\n", lines.size() - most_lines);
    text += "  ";
    for (std::uint32_t byte = 0; byte < cache_line_bytes; byte += sector_bytes)
      text += '|' + sector_of(words, line + byte, terminal);
    text += format("| {}\n", report::printable(array.holds(first) ? array.element(first) : ""));
  }
  return text;
}

}  // namespace bankshot::cli
