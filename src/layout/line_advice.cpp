#include "layout/line_advice.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <functional>

#include "layout/wording.hpp"
#include "model/bank_rule.hpp"
#include "model/text.hpp"

namespace bankshot::layout {
namespace {

std::string rounded(double count) { return with_commas(std::llround(count)); }

std::string place_of(const SourceLocation& other, const SourceLocation& from) {
  if (other.file == from.file) return format("line {}", other.line);
  return format("{}:{}", std::filesystem::path(other.file).filename().string(), other.line);
}

// The share of a line's conflicts that are between atomics on one word, and that are of scattered indices.
struct Blame {
  double same_word = 0;
  double scattered = 0;
};

Blame blame_for(const Tile& line) {
  Blame blame;
  double all = 0;
  for (const AccessPattern& pattern : line.patterns) {
    const auto address = pattern.addresses_at(pattern.bases.front());
    const double conflicts = conflicts_of({&pattern, 1});
    const bool between_words =
        shared_cost(AccessKind::store, pattern.form.width, pattern.lanes, address).conflicts != 0;
    all += conflicts;
    if (pattern.form.kind == AccessKind::atomic && !between_words)
      blame.same_word += conflicts;
    else if (!is_regular(pattern))
      blame.scattered += conflicts;
  }
  return all == 0 ? Blame{} : Blame{blame.same_word / all, blame.scattered / all};
}

}  // namespace

LineAdvice::LineAdvice(Tile tile, const Proposal& present, std::optional<Proposal> best, const DeviceProfile& device,
                       const BlockDemand& demand, std::string instruction)
    : tile_(std::move(tile)),
      present_(present),
      best_(best),
      device_(device),
      demand_(demand),
      instruction_(std::move(instruction)) {
  if (best_ && instruction_.empty()) instruction_ = instruction_for(best_->layout, tile_);
  const Tile bare = tile_.with_only([](const AccessPattern&) { return false; });
  for (const AccessPattern& pattern : tile_.patterns)
    lines_.try_emplace(pattern.source, bare).first->second.patterns.push_back(pattern);
}

const Tile* LineAdvice::accesses_of(const SourceLocation& line) const {
  const auto found = lines_.find(line);
  return found != lines_.end() ? &found->second : nullptr;
}

const std::string& LineAdvice::on(const SourceLocation& line) {
  std::string& advice = advice_[line];
  if (!advice.empty()) return advice;
  const Tile& own = lines_.at(line);
  if (!best_ || traffic_under(best_->layout, own)->conflicts >= traffic_under({}, own)->conflicts)
    return advice = obstacle(line, own);
  const double now = present_.occupancy;
  return advice = format(
             "{}: {}, occupancy {}", instruction_, gain_of(*best_, present_),
             best_->occupancy == now ? "unchanged" : format("{:.0f}% instead of {:.0f}%", best_->occupancy, now));
}

LineAdvice::Victim LineAdvice::victim_of(const Layout& layout) const {
  Victim worst{layout};
  for (const auto& [line, there] : lines_) {
    for (const AccessPattern& pattern : there.patterns)
      if (width_under(layout, pattern) == 0) return {layout, line, &pattern};
    const double added = traffic_under(layout, there)->wavefronts - traffic_under({}, there)->wavefronts;
    if (added > worst.added_wavefronts) worst = {layout, line, nullptr, added};
  }
  return worst;
}

// Why the rest of the tile's accesses rule out the layout that one line would like.
std::string LineAdvice::objection_to(const Layout& layout, const SourceLocation& line) {
  auto victim = std::ranges::find(victims_, layout, &Victim::layout);
  if (victim == victims_.end()) victim = victims_.insert(victim, victim_of(layout));
  const std::string place = place_of(victim->line, line);
  if (const AccessPattern* broken = victim->broken) {
    return broken->strided ? format("wmma on {} needs rows that are a multiple of 16 bytes apart", place)
                           : format("it would break the {}-byte accesses of {}", broken->vector_bytes, place);
  }
  return victim->added_wavefronts < 1
             ? "its index arithmetic on the other accesses would cost more than that saves"
             : format("it would add {} wavefronts to {}", rounded(victim->added_wavefronts), place);
}

std::string LineAdvice::obstacle(const SourceLocation& line, const Tile& own) {
  const Blame blame = blame_for(own);
  if (blame.same_word > 0.5) {
    return "no layout helps, since the lanes update the same words: combine their values first, with __reduce_add_sync "
           "or shuffles, or give them separate copies";
  }
  // What looks like padding to one line is mostly the data of another.
  std::vector<Layout> candidates = candidates_for(own);
  std::erase_if(candidates, std::mem_fn(&Layout::shrinks));
  const Search alone = search(own, candidates, device_, demand_);
  if (const Proposal* wish = alone.best()) {
    return format(
        "the layout of {} is already the best for its accesses together. This line alone would prefer {}, but {}",
        tile_.title(), label_of(wish->layout, tile_), objection_to(wish->layout, line));
  }
  if (blame.same_word + blame.scattered > 0.5) {
    return format(
        "no layout of {} helps: the indices are scattered, as when they depend on the data, and meet in some "
        "bank under any padding or swizzle",
        tile_.title());
  }
  if (tile_.bulk)
    return format("TMA or wgmma dictates the layout of {}, and none of their swizzles helps", tile_.title());
  if (!alone.proposals.empty()) {
    return format("keep the layout: {} would leave {} of {} conflicts, but cost more in arithmetic or occupancy",
                  label_of(alone.proposals.front().layout, tile_), rounded(alone.proposals.front().traffic.conflicts),
                  rounded(alone.present.traffic.conflicts));
  }
  return format(
      "no padding, swizzle or swap of {} that fits and keeps its accesses whole helps: change which lane "
      "takes which element",
      tile_.title());
}

}  // namespace bankshot::layout
