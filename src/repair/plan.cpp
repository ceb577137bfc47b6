// Which layouts to try for an array. How each becomes a patch is in attempts.cpp.
#include "repair/plan.hpp"

#include <algorithm>
#include <functional>

#include "layout/wording.hpp"
#include "model/names.hpp"
#include "model/text.hpp"
#include "repair/edits/rows.hpp"
#include "repair/project.hpp"

namespace bankshot::repair {
namespace {

using layout::Layout;
using layout::Tile;
using source::Node;

// Of an access through a swizzled address, beyond those of a swizzled index.
constexpr double address_cycles = 0.5;

// Padding is free only where the indices already multiply by the length of its rows.
double division_cycles_of(const Layout& layout, const Subject& subject, source::Values& values) {
  constexpr double division_cycles = 0.3;
  if (layout.kind != Layout::Kind::pitch) return 0;
  return width_of(subject, values, std::int64_t{layout.from} * layout.unit).place.node == nullptr ? division_cycles : 0;
}

// Where the source cannot tell some parts apart, they are one, and all their accesses count.
std::optional<Subject> part_around(Tile tile, const Tile& whole, const source::Flow& flow, source::Values& values) {
  const std::optional<Subject> part = part_subject(tile, flow, values);
  if (!part || part->tile.bytes == whole.bytes) return std::nullopt;
  tile.patterns = whole
                      .with_only([&](const AccessPattern& pattern) {
                        return part->tile.holds(pattern.bases.front() + pattern.offsets[first_lane(pattern.lanes)]);
                      })
                      .patterns;
  return part_subject(std::move(tile), flow, values);
}

// "scan<float, 4>(float*)" from the symbol of an array in that function.
std::string holder_of(const std::string& symbol) {
  const std::string name = demangled(symbol).value_or(symbol);
  return name.substr(0, name.rfind("::"));
}

}  // namespace

std::vector<std::string> unrun_instances(const Tile& tile, const binary::Declarations& declarations,
                                         const std::set<std::string>& ran) {
  const auto& known = declarations.shared_variables;
  const auto own = known.find(tile.array.symbol);
  std::vector<std::string> instances;
  for (const auto& [symbol, declaration] : known) {
    if (own == known.end() || declaration.source != own->second.source || declaration.name != own->second.name ||
        ran.contains(symbol))
      continue;
    const std::string holder = holder_of(symbol);
    instances.push_back(holder.substr(0, holder.rfind(">(") + 1));
  }
  return instances;
}

Planner::Planner(const LaunchRecord& launch, const source::Code& code, const binary::Declarations& declarations,
                 const DeviceProfile& device, const std::set<std::string>& ran)
    : launch_(launch),
      code_(code),
      declarations_(declarations),
      device_(device),
      ran_(ran),
      kernel_(definition_of(launch, code)) {}

Planner::View& Planner::view_from(const source::Wanted& wanted, const Tile& tile, bool knows_block) {
  const Node* home = tile.array.dynamic ? kernel_ : wanted.variable->name->enclosing("function_definition");
  if (const auto known = views_.find({home, knows_block}); known != views_.end()) return known->second;
  const std::string instance = home == kernel_ ? launch_.kernel : holder_of(tile.array.symbol);
  View& view = views_.emplace(std::pair(home, knows_block), View{source::Values(code_, home, instance)}).first->second;
  view.launches = home == kernel_ ? launches_of(view.values) : source::Launches{"it is not declared in a kernel"};
  if (knows_block && view.launches.block) view.values.limit_block(*view.launches.block);
  using source::Range;
  view.values.expect_block(view.launches.block.value_or(
      std::array{Range::exactly(launch_.block.x), Range::exactly(launch_.block.y), Range::exactly(launch_.block.z)}));
  return view;
}

const source::Flow& Planner::flow_in(View& view, const source::Wanted& wanted, const Tile& tile) {
  const auto [entry, is_new] = view.flows.try_emplace({wanted.variable->name, tile.name});
  if (is_new) entry->second = flow_of(wanted, view.values);
  return entry->second;
}

const std::deque<Subject>& Planner::neighbours_in(View& view) {
  if (view.neighbours) return *view.neighbours;
  view.neighbours.emplace();
  for (const SharedUse& use : launch_.shared_uses) {
    for (Tile& tile : layout::tiles_of(use, launch_, declarations_)) {
      const auto wanted = find_declaration(tile, code_, kernel_);
      if (!wanted || tile.bulk ||
          (!tile.array.dynamic && wanted->variable->name->enclosing("function_definition") != view.values.home()))
        continue;
      const source::Flow& flow = flow_in(view, *wanted, tile);
      if (!flow.leak.empty()) continue;
      if (auto subject = tile.carved ? part_subject(std::move(tile), flow, view.values)
                                     : whole_subject(std::move(tile), flow, view.values))
        view.neighbours->push_back(std::move(*subject));
    }
  }
  return *view.neighbours;
}

layout::Search Planner::search_for(const Subject& subject, bool may_shrink) const {
  std::vector<Layout> candidates = candidates_for(subject.tile);
  std::erase_if(candidates, [&](const Layout& any) {
    const bool is_for_rows = any.pads() && any.kind != Layout::Kind::element_padding;
    return any.granule() < std::min(subject.widest_access(), 16U) || (any.shrinks() && !may_shrink) ||
           any.kind == Layout::Kind::split_members ||
           (subject.part && (any.kind != Layout::Kind::swizzle || any.shrinks())) ||
           (is_for_rows &&
            (any.from * any.unit % subject.element_bytes != 0 || any.to * any.unit % subject.element_bytes != 0));
  });
  return search(subject.tile, candidates, device_, launch_.demand);
}

void Planner::add_attempts(Plan& plan, const Subject& subject, View& view, std::size_t most_attempts) {
  const auto has_enough_below = [&](double cycles) {
    return static_cast<std::size_t>(std::ranges::count_if(
               plan.attempts, [&](const Attempt& any) { return any.cycles <= cycles; })) >= most_attempts;
  };
  for (const bool may_shrink : {true, false}) {
    const layout::Search found = search_for(subject, may_shrink);
    for (const layout::Proposal& proposal : found.proposals) {
      for (const Way way : {Way::plain, Way::by_address}) {
        // Parts differ in size, so attempts are ranked by what they save.
        const double cycles =
            proposal.cycles - found.present.cycles +
            proposal.traffic.instructions *
                (way == Way::by_address ? address_cycles : division_cycles_of(proposal.layout, subject, view.values));
        const auto is_same = [&](const Attempt& any) {
          return any.proposal.layout == proposal.layout && any.tile.bytes == subject.tile.bytes && any.cycles <= cycles;
        };
        if (cycles >= 0 || has_enough_below(cycles) || std::ranges::any_of(plan.attempts, is_same) ||
            (way == Way::by_address && proposal.layout.kind != Layout::Kind::swizzle))
          continue;
        try {
          for (Attempt& attempt : attempts_at(subject, proposal.layout, way, view)) {
            attempt.tile = subject.tile;
            attempt.present = found.present;
            attempt.proposal = proposal;
            attempt.instruction = instruction_for(proposal.layout, subject.tile);
            attempt.cycles = cycles;
            plan.attempts.push_back(std::move(attempt));
          }
        } catch (const Refusal& refusal) {
          if (plan.obstacle.empty())
            plan.obstacle = format("{} is ruled out, since {}", label_of(proposal.layout, subject.tile), refusal.why);
        }
      }
    }
    if (std::ranges::none_of(found.proposals, [](const layout::Proposal& any) { return any.layout.shrinks(); })) break;
  }
}

Plan Planner::plan_for(const Tile& tile, const SharedUse& use, std::size_t most_attempts) {
  if (tile.bulk) return {.obstacle = "the tensor maps and descriptors of TMA and wgmma are not edited"};
  const auto wanted = find_declaration(tile, code_, kernel_);
  if (!wanted)
    return {.obstacle = format("the declaration of {} cannot be found in the files that can be edited", tile.title())};

  // A part of a carved array may get a layout of its own, or one with all the other parts.
  const Tile whole = tile.carved ? layout::tiles_of(use, launch_, declarations_, layout::Carving::whole).front() : tile;
  Plan parts, plan;
  bool is_corrected = false;
  for (const bool knows_block : {false, true}) {
    View& view = view_from(*wanted, tile, knows_block);
    if (knows_block && !view.launches.block) break;
    const source::Flow& flow = flow_in(view, *wanted, tile);
    if (!flow.leak.empty())
      return {.obstacle = format("not every use of {} can be followed, since {}", tile.title(), flow.leak)};
    if (const auto part = tile.carved ? part_around(tile, whole, flow, view.values) : std::nullopt)
      add_attempts(parts, *part, view, most_attempts);
    const Subject subject = whole_subject(whole, flow, view.values);
    is_corrected = is_corrected || add_correction(plan, subject, view);
    if (!knows_block || !plan.obstacle.empty() || tile.carved) add_attempts(plan, subject, view, most_attempts);
  }
  std::ranges::stable_sort(plan.attempts, {}, &Attempt::cycles);
  // A layout for each part is the better patch, though one for all saves more than that of any single part.
  std::ranges::stable_sort(parts.attempts, {}, &Attempt::cycles);
  parts.attempts.resize(std::min(parts.attempts.size(), most_attempts / 2 + 1));
  plan.attempts.insert(plan.attempts.begin(), parts.attempts.begin(), parts.attempts.end());
  if (plan.attempts.size() > most_attempts) plan.attempts.resize(most_attempts);
  return plan;
}

}  // namespace bankshot::repair
