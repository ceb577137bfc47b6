#include "repair/advisor.hpp"

#include <algorithm>
#include <memory>
#include <numeric>

#include "layout/wording.hpp"
#include "model/device.hpp"
#include "model/facts/memory_traffic.hpp"
#include "model/text.hpp"
#include "repair/plan.hpp"
#include "repair/project.hpp"
#include "repair/shared_names.hpp"
#include "report/wording/tiles.hpp"
#include "report/wording/wording.hpp"

namespace bankshot::repair {
namespace {

using layout::Layout;

// These keep thousands of launches that all differ from taking time or memory.
constexpr std::size_t most_studies = 256;
constexpr int most_searches = 16;

// It is worked out for every finding, so it looks at only a few of many patterns.
std::uint64_t fingerprint_of(const SharedUse& use) {
  constexpr std::size_t most_patterns = 64;
  SharedUse sample{use.array};
  const std::size_t step = use.patterns.size() / most_patterns + 1;
  if (step == 1) return layout::digest_of(use);
  for (std::size_t i = 0; i < use.patterns.size(); i += step) sample.patterns.push_back(use.patterns[i]);
  return layout::digest_of(sample) + use.patterns.size();
}

// As it is, and as it would be.
std::vector<facts::TileShape> shapes_under(const Layout& layout, const layout::Tile& tile) {
  facts::TileShape before{tile.address, tile.bytes, tile.row_bytes()};
  if (layout.kind == Layout::Kind::pitch) before.row_bytes = layout.from * layout.unit;
  facts::TileShape after{tile.address, layout.bytes_for(tile), before.row_bytes};
  if (layout.kind == Layout::Kind::dimension || layout.kind == Layout::Kind::swap)
    after.row_bytes = layout.extents_for(tile).back() * tile.declaration.element_bytes;
  else if (layout.from * layout.unit == before.row_bytes)
    after.row_bytes = layout.to * layout.unit;
  return {before, after};
}

}  // namespace

// A finding without a picture is about the source of a cp.async, which no layout of the array changes.
void Advisor::annotate(Finding& finding, const LaunchRecord& launch) {
  if (code_) name_tile_in(finding, launch, code_);
  auto* conflict = std::any_cast<facts::BankConflict>(&finding.facts);
  if (conflict == nullptr || finding.pictures.empty()) return;
  if (conflict->array == report::tritons_shared_array) return;  // whose layout is not the user's to change
  const BankPicture worst = finding.pictures.front();
  const LaneMask lanes = std::reduce(worst.phases.begin(), worst.phases.end(), LaneMask{0}, std::bit_or());
  const SourceLocation line{finding.source.file, finding.source.line};
  PerLane<std::uint64_t> address{};
  std::ranges::copy(worst.address, address.begin());
  const std::uint64_t first = address[first_lane(lanes)];

  for (const SharedUse& use : launch.shared_uses) {
    if (first - use.array.address >= use.array.bytes) continue;
    for (Study& study : studies_of(use, launch)) {
      const auto like = study.examples.find({line, worst.kind, worst.width});
      if (!study.tile.holds(first) || like == study.examples.end()) continue;
      AccessPattern pattern = *like->second;
      pattern.lanes = lanes;

      finding.pictures = {picture_of(study.tile, pattern, address)};
      conflict->array = study.tile.name_at(first);
      conflict->tiles = {{study.tile.address, study.tile.bytes, study.tile.row_bytes()}};
      report::put_in_words(finding);
      finding.cause = layout::cause_of(finding.pictures.front());
      finding.advice = advice_on(line, study, launch);
      if (!study.advice.best()) return;
      if (auto after =
              picture_under(study.advice.best()->layout, study.advice.tile(), pattern, finding.pictures.front())) {
        finding.pictures.push_back(std::move(*after));
        conflict->tiles = shapes_under(study.advice.best()->layout, study.advice.tile());
      }
      return;
    }
  }
}

std::deque<Advisor::Study>& Advisor::studies_of(const SharedUse& use, const LaunchRecord& launch) {
  const std::tuple key{launch.symbol, fingerprint_of(use), launch.demand.threads};
  if (const auto known = studies_.find(key); known != studies_.end()) return known->second;
  if (studies_.size() == most_studies) studies_.clear();
  std::deque<Study>& studies = studies_[key];
  const bool is_carved = use.array.dynamic && code_ != nullptr;
  for (const layout::Tile& tile : is_carved ? named_tiles_of(use, launch, declarations_(), code_())
                                            : layout::tiles_of(use, launch, declarations_())) {
    Study& study = studies.emplace_back(Study{tile, advice_for(tile, use, launch)});
    for (const AccessPattern& pattern : study.tile.patterns)
      study.examples.try_emplace({pattern.source, pattern.form.kind, pattern.form.width}, &pattern);
  }
  return studies;
}

// Finding out why no layout helps takes a search of its own.
std::string Advisor::advice_on(const SourceLocation& line, Study& study, const LaunchRecord& launch) {
  if (study.advice.best()) return study.advice.on(line);
  History& history = histories_[{launch.symbol, study.tile.address}];
  std::string& obstacle = history.obstacles[line];
  if (obstacle.empty() || history.searches <= most_searches) obstacle = study.advice.on(line);
  return obstacle;
}

// After many launches of a kernel, only the layouts that suited an earlier one are tried.
layout::LineAdvice Advisor::advice_for(const layout::Tile& tile, const SharedUse& use, const LaunchRecord& launch) {
  History& history = histories_[{launch.symbol, tile.address}];
  const auto has_won = [&](const Layout& layout) { return std::ranges::count(history.winners, layout) != 0; };
  const bool is_early = history.searches++ < most_searches;
  std::string obstacle;
  if (code_ && is_early && layout::conflicts_of(tile.patterns) != 0) {
    const std::set<std::string> ran;
    const Plan plan = Planner(launch, code_(), declarations_(), device_, ran).plan_for(tile, use, 1);
    if (code_().files().size() > 1 && !tile.bulk) obstacle = plan.obstacle;  // the first file is the command line
    for (const Attempt& attempt : plan.attempts) {
      if (!has_won(attempt.proposal.layout)) history.winners.push_back(attempt.proposal.layout);
      return {attempt.tile, attempt.present, attempt.proposal, device_, launch.demand, attempt.instruction};
    }
  }
  std::vector<Layout> candidates = candidates_for(tile);
  if (!is_early) std::erase_if(candidates, std::not_fn(has_won));
  const layout::Search found = search(tile, candidates, device_, launch.demand);
  if (found.best() != nullptr && !has_won(found.best()->layout)) history.winners.push_back(found.best()->layout);
  if (found.best() == nullptr) return {tile, found.present, std::nullopt, device_, launch.demand};
  const std::string by_hand = obstacle.empty()
                                  ? ""
                                  : format("`bankshot fix` has no safe edit ({}), so by hand, and at every use: {}",
                                           obstacle, instruction_for(found.best()->layout, tile));
  return {tile, found.present, *found.best(), device_, launch.demand, by_hand};
}

void add_layout_advice(report::Report& report, runner::Program& program) {
  auto declarations = [&program, known = std::optional<binary::Declarations>()]() mutable -> const auto& {
    try {
      if (!known) known = declarations_of(program);
    } catch (const toolchain::Interrupted&) {
      known.emplace();  // the program has run, so Ctrl-C costs the arrays' shapes and not the report
    }
    return *known;
  };
  auto code = [&program, known = std::shared_ptr<source::Code>()]() mutable -> const auto& {
    try {
      if (!known) known = code_of(program);
    } catch (const Error&) {
      known = std::make_shared<source::Code>();  // too much to parse, which costs only the choice among layouts
    }
    return *known;
  };
  const auto advisor = std::make_shared<Advisor>(device_named(report.device), declarations, code);
  report.annotators.emplace_back([advisor](Finding& finding, const LaunchRecord* launch) {
    if (launch != nullptr) advisor->annotate(finding, *launch);
  });
}

}  // namespace bankshot::repair
