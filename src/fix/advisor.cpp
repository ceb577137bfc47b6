#include "fix/advisor.hpp"

#include <algorithm>
#include <numeric>

#include "fix/wording.hpp"
#include "model/facts/memory_traffic.hpp"
#include "report/wording/wording.hpp"

namespace bankshot::fix {
namespace {

// These keep thousands of launches that all differ from taking time or memory.
constexpr std::size_t most_studies = 256;
constexpr int most_searches = 16;

}  // namespace

// A finding without a picture is about the source of a cp.async, which no layout of the array changes.
void Advisor::annotate(Finding& finding, const LaunchRecord& launch) {
  if (finding.kind != FindingKind::bank_conflict || finding.pictures.empty()) return;
  const BankPicture worst = finding.pictures.front();
  const LaneMask lanes = std::reduce(worst.phases.begin(), worst.phases.end(), LaneMask{0}, std::bit_or());
  const SourceLocation line{finding.source.file, finding.source.line};
  PerLane<std::uint64_t> address{};
  std::ranges::copy(worst.address, address.begin());
  const std::uint64_t first = address[first_lane(lanes)];

  for (const SharedUse& use : launch.shared_uses) {
    if (first - use.array.address >= use.array.bytes) continue;
    for (Study& study : studies_of(use, launch)) {
      auto& [tile, found, advice] = study;
      const auto like = std::ranges::find_if(tile.patterns, [&](const AccessPattern& pattern) {
        return pattern.source == line && pattern.form.kind == worst.kind && pattern.form.width == worst.width;
      });
      if (!tile.holds(first) || like == tile.patterns.end()) continue;
      AccessPattern pattern = *like;
      pattern.lanes = lanes;

      finding.pictures = {picture_of(tile, pattern, address)};
      if (auto* conflict = std::any_cast<facts::BankConflict>(&finding.facts)) conflict->array = tile.name;
      report::put_in_words(finding);
      finding.cause = cause_of(finding.pictures.front());
      if (!advice.contains(line)) advice[line] = advice_on(line, study, launch);
      finding.advice = advice[line];
      if (found.best() == nullptr) return;
      if (auto after = picture_under(found.best()->layout, tile, pattern, finding.pictures.front()))
        finding.pictures.push_back(std::move(*after));
      return;
    }
  }
}

std::vector<Advisor::Study>& Advisor::studies_of(const SharedUse& use, const LaunchRecord& launch) {
  const std::tuple key{launch.symbol, digest_of(use), launch.demand.threads};
  if (const auto known = studies_.find(key); known != studies_.end()) return known->second;
  if (studies_.size() == most_studies) studies_.clear();
  std::vector<Study>& studies = studies_[key];
  for (Tile& tile : tiles_of(use, launch, declarations_())) {
    Search found = search_for(tile, launch);
    studies.push_back({std::move(tile), std::move(found)});
  }
  return studies;
}

// Finding out why no layout helps takes a search of its own.
std::string Advisor::advice_on(const SourceLocation& line, const Study& study, const LaunchRecord& launch) {
  if (study.found.best() != nullptr) return advice_for(line, study.tile, study.found, device_, launch.demand);
  History& history = histories_[{launch.symbol, study.tile.address}];
  std::string& obstacle = history.obstacles[line];
  if (obstacle.empty() || history.searches <= most_searches)
    obstacle = advice_for(line, study.tile, study.found, device_, launch.demand);
  return obstacle;
}

// After many launches of a kernel, only the layouts that suited an earlier one are tried.
Search Advisor::search_for(const Tile& tile, const LaunchRecord& launch) {
  History& history = histories_[{launch.symbol, tile.address}];
  std::vector<Layout> candidates = candidates_for(tile);
  const auto has_won = [&](const Layout& layout) {
    return std::ranges::find(history.winners, layout) != history.winners.end();
  };
  if (history.searches++ >= most_searches) std::erase_if(candidates, std::not_fn(has_won));
  Search found = search(tile, candidates, device_, launch.demand);
  if (found.best() != nullptr && !has_won(found.best()->layout)) history.winners.push_back(found.best()->layout);
  return found;
}

}  // namespace bankshot::fix
