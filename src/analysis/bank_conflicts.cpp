#include "analysis/bank_conflicts.hpp"

#include <algorithm>
#include <map>

#include "model/bank_rule.hpp"
#include "model/shared_use.hpp"
#include "model/text.hpp"

namespace bankshot::analysis {
namespace {

std::string name_of_array(const KernelInfo& kernel, const Example& example) {
  const auto array = std::ranges::find(kernel.shared_arrays, example.access.region.begin, &SharedArray::address);
  return array == kernel.shared_arrays.end() ? "shared memory" : format("`{}`", array->name);
}

// The lanes of a phase that meet in its busiest bank.
LaneMask rivals_in(const Phase& phase, const Example& example) {
  LaneMask rivals = 0;
  for (const int lane : each_lane(phase.lanes))
    if (bank_of(example.access.address[lane]) == phase.busiest_bank) rivals |= lane_bit(lane);
  return rivals;
}

void explain_copy(Finding& finding, const Example& example) {
  if (example.access.site->cache == CacheHint::cg) {
    finding.cause = format("lanes {} copy to bytes {}, so each line of the source is scattered over many 128-byte rows",
                           lane_list(example.access.lanes), offset_list(example, example.access.lanes));
    finding.advice =
        "let neighbouring lanes fill one 128-byte row; a swizzle within the row costs nothing, padding does";
  } else {
    finding.cause = "cp.async.ca also reads its source from L1's banks, and lanes meet in those";
    finding.advice = "let neighbouring lanes copy whole 128-byte lines of the source, or use cp.async.cg";
  }
}

void explain_banks(Finding& finding, const Example& example, const Phase& phase) {
  const AccessKind kind = example.access.site->kind;
  const LaneMask rivals = rivals_in(phase, example);
  const Progression progression = progression_of(rivals, example.access.address);
  const bool regular = progression.lanes == rivals;
  if (regular && progression.step == 0) {
    finding.cause = format("lanes {} all update the word at byte {}, and atomics on one word take turns",
                           lane_list(rivals), example.offset(first_lane(rivals)));
    finding.advice = "combine the lanes' values first, with __reduce_add_sync or shuffles, and let one lane update it";
    return;
  }
  const int last_bank = phase.busiest_bank + static_cast<int>((example.width - 1) / bank_bytes);
  finding.cause = format("lanes {} {} bytes {}{} all land in {}", lane_list(rivals), verb_of(kind),
                         regular ? spaced_offset_list(example, rivals, progression.step) : offset_list(example, rivals),
                         regular ? ", so" : " and",
                         last_bank == phase.busiest_bank ? format("bank {}", last_bank)
                                                         : format("banks {}-{}", phase.busiest_bank, last_bank));
  finding.advice =
      "pad or swizzle the array so that these lanes reach different banks; `bankshot fix` searches for a layout";
}

BankPicture picture_of(const Example& example, const Phases& phases) {
  BankPicture picture{
      .kind = example.access.site->kind, .width = example.width, .address = std::vector<std::uint32_t>(warp_size)};
  for (const Phase& phase : phases) picture.phases.push_back(phase.lanes);
  for (const int lane : each_lane(example.access.lanes)) picture.address[lane] = example.access.address[lane];
  return picture;
}

Finding finding_of(const Sheet& sheet, const BankConflicts::Tally& tally) {
  const Example& example = tally.worst;
  const Site& site = *example.access.site;
  const AccessKind served_as = site.lowering.atomic == AtomicForm::counting ? AccessKind::store : site.kind;
  const Phases phases = shared_phases(served_as, example.width, example.access.lanes, example.access.address);
  const Phase& phase = *std::ranges::max_element(phases, {}, &Phase::wavefronts);
  // The banks of the destination do not explain these.
  const bool copy_rule = site.kind == AccessKind::async_store && (site.cache == CacheHint::cg || phase.wavefronts == 1);
  const std::uint64_t wavefronts = sheet.scaled(tally.wavefronts), conflicts = sheet.scaled(tally.conflicts);

  Finding finding{.kind = FindingKind::bank_conflict, .source = site.source, .cost = static_cast<double>(conflicts)};
  finding.message =
      format("{} {} ({}{} wavefronts, {} needed)",
             copy_rule ? "copying into" : format("{}-way {}", phase.wavefronts, gerund_of(site.kind)),
             name_of_array(sheet.launch.kernel, example), tally.accuracy == Accuracy::exact ? "" : "about ",
             with_commas(wavefronts), with_commas(wavefronts - conflicts));
  copy_rule ? explain_copy(finding, example) : explain_banks(finding, example, phase);
  if (!copy_rule) finding.pictures = {picture_of(example, phases)};
  return finding;
}

}  // namespace

void BankConflicts::Tally::merge(const Tally& other) {
  wavefronts += other.wavefronts;
  conflicts += other.conflicts;
  operand_bytes += other.operand_bytes;
  accuracy = std::max(accuracy, other.accuracy);
  worst.merge(other.worst);
}

void BankConflicts::on_issue(const WarpAccess& access, std::uint32_t width, std::uint64_t times) {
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
  tally.worst.offer(access, width, cost.conflicts);
}

void BankConflicts::on_bulk_access(const BulkAccess& access) {
  Tally& tally = sites_[*access.site];
  if (access.site->opcode.starts_with("wgmma"))
    tally.operand_bytes += access.bytes;
  else
    tally.accuracy = Accuracy::not_counted;
}

void BankConflicts::report(Sheet& sheet) const {
  std::map<std::tuple<LineKey, std::uint64_t, std::string_view>, Tally> uses;  // by line, array and verb
  sites_.for_each([&](const Site& site, const Tally& tally) {
    const std::uint64_t wavefronts = sheet.scaled(tally.wavefronts + tally.operand_bytes / wavefront_bytes);
    const std::uint64_t conflicts = sheet.scaled(tally.conflicts);
    LineRecord& line = sheet.line(site, tally.accuracy);
    line.shared_wavefronts += wavefronts;
    line.shared_conflicts += conflicts;
    sheet.record.shared.wavefronts += wavefronts;
    sheet.record.shared.conflicts += conflicts;

    Tally& use = uses[{line_of(site), tally.worst.access.region.begin, verb_of(site.kind)}];
    use.merge(tally);
    use.accuracy = std::max(use.accuracy, line.accuracy);
  });
  for (const auto& [key, use] : uses)
    if (use.conflicts != 0) sheet.add(finding_of(sheet, use));
}

}  // namespace bankshot::analysis
