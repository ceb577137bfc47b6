#include "cli/bank_diagram.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <tuple>
#include <vector>

#include "layout/wording.hpp"
#include "model/bank_rule.hpp"
#include "model/text.hpp"

namespace bankshot::cli {
namespace {

using Ink = report::Terminal::Ink;

constexpr std::size_t most_rows = 8;  // of one phase
constexpr std::string_view indent = "  ";

// What one bank serves in one wavefront.
struct Cell {
  std::uint32_t word = 0;
  int lane = 0;
  bool continues = false;  // the lane's access began in the bank before
  bool shared = false;     // with later lanes
};

using Stacks = std::array<std::vector<Cell>, bank_count>;

Stacks stacks_of(const BankPicture& picture, LaneMask phase) {
  Stacks stacks;
  for (const int lane : each_lane(phase)) {
    for (std::uint32_t byte = 0; byte < picture.width; byte += bank_bytes) {
      const std::uint32_t address = picture.address[lane] + byte;
      std::vector<Cell>& stack = stacks[bank_of(address)];
      const auto same = std::ranges::find(stack, address / bank_bytes, &Cell::word);
      if (same != stack.end() && picture.kind != AccessKind::atomic)
        same->shared = true;
      else
        stack.push_back({address / bank_bytes, lane, byte != 0});
    }
  }
  return stacks;
}

std::size_t depth_of(const Stacks& stacks) { return std::ranges::max(stacks, {}, &std::vector<Cell>::size).size(); }

std::size_t wavefronts_of(const BankPicture& picture) {
  std::size_t wavefronts = 0;
  for (const LaneMask phase : picture.phases) wavefronts += depth_of(stacks_of(picture, phase));
  return wavefronts;
}

std::string row_of(const Stacks& stacks, std::size_t row, const report::Terminal& terminal) {
  std::string text;
  for (const std::vector<Cell>& stack : stacks) {
    if (row >= stack.size()) {
      text += row == 0 ? terminal.paint(Ink::faint, " . ") : "   ";
      continue;
    }
    const Cell& cell = stack[row];
    const std::string mark = row == most_rows ? format("+{:<2}", stack.size() - most_rows)
                             : cell.continues ? "---"
                                              : format("{:2}{}", cell.lane, cell.shared ? '*' : ' ');
    text += terminal.paint(stack.size() > 1 ? Ink::red : Ink::green, mark);
  }
  return text.erase(text.find_last_not_of(' ') + 1);
}

std::string why_free(const BankPicture& picture) {
  const int first = first_lane(picture.phases.front());
  const Stacks stacks = stacks_of(picture, picture.phases.front());
  const auto banks = std::ranges::count(stacks, 1U, &std::vector<Cell>::size);
  const bool shares = std::ranges::any_of(stacks, [](const auto& stack) { return !stack.empty() && stack[0].shared; });
  std::string text = format("No conflict: lanes {}, from {} on, need one word from each of {}",
                            lane_list(picture.phases.front()), picture.elements[first], counted(banks, "bank"));
  if (shares) text += ", and lanes on the same word (*) are served together";
  if (picture.phases.size() == 1) return text + '.';
  return format("{}. An access of {} bytes per lane is served in {} phases, and only the lanes of one phase can meet.",
                text, picture.width, picture.phases.size());
}

}  // namespace

std::string bank_diagram(const BankPicture& picture, const report::Terminal& terminal) {
  std::string banks = format("{}{:12}", indent, "bank");
  for (int bank = 0; bank < bank_count; ++bank) banks += format(" {:2}", bank);
  std::string text = terminal.paint(Ink::faint, banks) + '\n';
  for (const LaneMask phase : picture.phases) {
    const Stacks stacks = stacks_of(picture, phase);
    const std::string lanes = format("lanes {}-{}", first_lane(phase), std::bit_width(phase) - 1);
    for (std::size_t row = 0; row < std::min(depth_of(stacks), most_rows + 1); ++row)
      text += format("{}{:13}{}\n", indent, row == 0 ? lanes : "", row_of(stacks, row, terminal));
  }
  return text;
}

std::string explain_access(const layout::Tile& tile, std::span<const AccessPattern> patterns,
                           const layout::Proposal* better, const report::Terminal& terminal) {
  const AccessPattern& worst = *std::ranges::max_element(patterns, {}, [](const AccessPattern& pattern) {
    const auto address = pattern.addresses_at(pattern.bases.front());
    return std::tuple(pattern.cost_at(address, pattern.form.width).conflicts, std::popcount(pattern.lanes),
                      ~address[first_lane(pattern.lanes)]);
  });
  const auto draw = [&](std::string_view title, const BankPicture& picture) {
    return format("\n{}{} {}: {}, {} needed\n{}", indent, terminal.paint(Ink::bold, title),
                  report::printable(picture.layout), counted(wavefronts_of(picture), "wavefront"),
                  picture.phases.size(), bank_diagram(picture, terminal));
  };

  const BankPicture now = layout::picture_of(tile, worst, worst.addresses_at(worst.bases.front()));
  const bool conflicts = wavefronts_of(now) > now.phases.size();
  std::string reason = conflicts ? layout::cause_of(now) : why_free(now);
  if (worst.form.kind == AccessKind::async_store)
    reason += "\nThese are the banks of the destination; the cost of cp.async also depends on its source.";
  if (worst.form.atomic == AtomicForm::counting || worst.form.atomic == AtomicForm::one_lane)
    reason += "\nThe compiler has the lanes on one word act as one here, so they count once.";
  std::string text = draw("as it is,", now) + terminal.paragraph(indent, report::printable(reason));
  const auto after =
      better != nullptr && conflicts ? layout::picture_under(better->layout, tile, worst, now) : std::nullopt;
  return after ? text + draw("with", *after) : text;
}

}  // namespace bankshot::cli
