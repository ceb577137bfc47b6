#include "analysis/bank_conflicts.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "model/bank_rule.hpp"
#include "model/shared_use.hpp"

namespace bankshot::analysis {
namespace {

using Cause = facts::BankConflict::Cause;

// The lanes of a phase that meet in its busiest bank.
LaneMask rivals_in(const Phase& phase, const Example& example) {
  LaneMask rivals = 0;
  for (const int lane : each_lane(phase.lanes))
    if (bank_of(example.access.address[lane]) == phase.busiest_bank) rivals |= lane_bit(lane);
  return rivals;
}

void find_cause(facts::BankConflict& conflict, const Example& example, const Phase& phase) {
  const Site& site = *example.access.site;
  if (site.kind == AccessKind::async_store && (site.cache == CacheHint::cg || phase.wavefronts == 1)) {
    conflict.cause = site.cache == CacheHint::cg ? Cause::copy_scatters : Cause::copy_source;
    conflict.rivals = example.shown(example.access.lanes);
    return;
  }
  const LaneMask rivals = rivals_in(phase, example);
  const Progression progression = progression_of(rivals, example.access.address);
  if (progression.lanes != rivals)
    conflict.cause = Cause::scattered;
  else
    conflict.cause = progression.step == 0 ? Cause::same_word : Cause::strided;
  conflict.rivals = example.shown(rivals, progression.step);
}

BankPicture picture_of(const Example& example, const Phases& phases) {
  BankPicture picture{
      .kind = example.access.site->kind, .width = example.width, .address = std::vector<std::uint32_t>(warp_size)};
  for (const Phase& phase : phases) picture.phases.push_back(phase.lanes);
  for (const int lane : each_lane(example.access.lanes)) picture.address[lane] = example.access.address[lane];
  return picture;
}

// The conflicts, and the waste that their count leaves out.
std::uint32_t excess_of(const WarpAccess& access, std::uint32_t width, SharedCost cost) {
  const Site& site = *access.site;
  if (site.kind == AccessKind::async_store && site.cache == CacheHint::cg && access.other_side != nullptr)
    return streamed_copy_excess(access.lanes, access.address, *access.other_side);
  // Lanes that add floats to one word go round a loop of a load and a swap, one lane in each round.
  constexpr std::uint32_t least_rounds = 4;
  const std::uint32_t round = 3 * std::max(width / bank_bytes, 1U);
  const bool takes_turns = site.lowering.atomic == AtomicForm::retry_loop && cost.wavefronts >= least_rounds * round;
  return takes_turns && cost.conflicts == 0 ? cost.wavefronts - round : cost.conflicts;
}

Finding finding_of(const Sheet& sheet, const BankConflicts::Tally& tally) {
  const Example& example = tally.worst;
  const Site& site = *example.access.site;
  const AccessKind served_as = site.lowering.atomic == AtomicForm::counting ? AccessKind::store : site.kind;
  const Phases phases = shared_phases(served_as, example.width, example.access.lanes, example.access.address);
  const Phase& phase = *std::ranges::max_element(phases, {}, &Phase::wavefronts);

  facts::BankConflict conflict{.array_address = static_cast<std::uint32_t>(example.access.region.begin),
                               .bank = phase.busiest_bank,
                               .ways = static_cast<int>(phase.wavefronts),
                               .wavefronts = sheet.scaled(tally.wavefronts),
                               .conflicts = sheet.scaled(tally.excess),
                               .exact = tally.accuracy == Accuracy::exact};
  for (const SharedArray& array : sheet.launch.kernel.shared_arrays)
    if (array.address == conflict.array_address) conflict.array = array.name;
  find_cause(conflict, example, phase);
  if (tally.conflicts == 0) conflict.cause = site.kind == AccessKind::atomic ? Cause::same_word : Cause::copy_straddles;

  Finding finding = finding_at(site, FindingKind::bank_conflict, conflict, static_cast<double>(conflict.conflicts));
  if (tally.conflicts != 0 && !conflict.is_about_a_copy()) finding.pictures = {picture_of(example, phases)};
  return finding;
}

}  // namespace

void BankConflicts::Tally::merge(const Tally& other) {
  wavefronts += other.wavefronts;
  conflicts += other.conflicts;
  excess += other.excess;
  operand_bytes += other.operand_bytes;
  accuracy = std::max(accuracy, other.accuracy);
  worst.merge(other.worst);
}

void BankConflicts::on_issue(const WarpAccess& access, std::uint32_t width, std::uint64_t times) {
  if (access.space != Space::shared) return;
  if (access.site->kind == AccessKind::mbarrier) return;  // served beside the banks
  Tally& tally = sites_[*access.site];
  if (access.remote) {
    tally.accuracy = Accuracy::not_counted;
    return;
  }
  const auto [cost, exact] =
      cost_of(AccessForm::of(*access.site, width), access.lanes, access.address, access.other_side);
  tally.wavefronts += cost.wavefronts * times;
  tally.conflicts += cost.conflicts * times;
  if (!exact) tally.accuracy = std::max(tally.accuracy, Accuracy::estimate);
  const std::uint32_t excess = excess_of(access, width, cost);
  tally.excess += excess * times;
  tally.worst.offer(access, width, excess);
}

void BankConflicts::on_bulk_access(const BulkAccess& access) {
  if (access.space != Space::shared) return;
  Tally& tally = sites_[*access.site];
  if (access.site->for_tensor_cores)
    tally.operand_bytes += access.bytes;
  else
    tally.accuracy = Accuracy::not_counted;
}

void BankConflicts::report(Sheet& sheet) const {
  std::map<std::tuple<std::uint32_t, std::uint64_t, AccessKind>, Tally> uses;  // by route, array and direction
  sites_.for_each([&](const Site& site, const Tally& tally) {
    const std::uint64_t wavefronts = sheet.scaled(tally.wavefronts + tally.operand_bytes / wavefront_bytes);
    const std::uint64_t conflicts = sheet.scaled(tally.conflicts);
    LineRecord& line = sheet.line(site, tally.accuracy);
    line.shared_wavefronts += wavefronts;
    line.shared_conflicts += conflicts;
    sheet.record.shared.wavefronts += wavefronts;
    sheet.record.shared.conflicts += conflicts;

    Tally& use = uses[{site.route, tally.worst.access.region.begin, direction_of(site.kind)}];
    use.merge(tally);
    use.accuracy = std::max(use.accuracy, line.accuracy);
  });
  for (const auto& [key, use] : uses)
    if (use.excess != 0) sheet.add(finding_of(sheet, use));
}

}  // namespace bankshot::analysis
