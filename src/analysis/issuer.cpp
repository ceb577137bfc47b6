#include "analysis/issuer.hpp"

#include <utility>

namespace bankshot::analysis {
namespace {

// The copy that runs `turn` of a lane's last `turns`, and how often that copy has run before.
std::pair<int, int> place_of(const UnrolledLoop& loop, int turn, int turns) {
  int first_copy = loop.versions.front();
  for (std::size_t version = 1; version < loop.versions.size(); ++version) {
    const int copies = loop.versions[version], served = turns - turns % copies;
    if (turn < served) return {first_copy + turn % copies, turn / copies};
    first_copy += copies;
    turn -= served;
    turns -= served;
  }
  return {turn, 0};  // no version is short enough, so the first is left half-way
}

}  // namespace

void Issuer::on_access(const WarpAccess& access, std::uint64_t times) {
  const int loop = access.site->lowering.loop;
  if (loop < 0) return issue(access, 0, times);
  LoopRun& run = run_of({access.block, access.warp, loop});
  run.recent.push_back({run.turn, access});
}

void Issuer::on_branch(const WarpBranch& branch) {
  const int index = branch.site->lowering.loop;
  const UnrolledLoop& loop = kernel_.unrolled_loops[index];
  const RunKey key{branch.block, branch.warp, index};
  LoopRun& run = run_of(key);

  if (++run.turn == loop.versions.front()) {
    for (const Held& held : run.recent) issue(held.access, held.copy, 1);
    run.recent.clear();
    run.turn = 0;
  } else if (branch.not_taken != 0) {
    set_aside(run, loop, branch.not_taken);
  }
  if (branch.taken == 0) {
    issue_all(run);
    spare_ = runs_.extract(key);
  }
}

void Issuer::flush() {
  for (auto& [key, run] : runs_) issue_all(run);
  runs_.clear();
}

Issuer::LoopRun& Issuer::run_of(const RunKey& key) {
  if (const auto found = runs_.find(key); found != runs_.end()) return found->second;
  if (spare_.empty()) return runs_[key];
  spare_.key() = key;
  return runs_.insert(std::move(spare_)).position->second;
}

void Issuer::set_aside(LoopRun& run, const UnrolledLoop& loop, LaneMask leaving) {
  for (auto& [turn, access] : run.recent) {
    const LaneMask lanes = access.lanes & leaving;
    if (lanes == 0) continue;
    const auto [copy, round] = place_of(loop, turn, run.turn);
    const auto [entry, first] =
        run.leftovers.try_emplace({copy, round, access.site->id, access.space}, Held{copy, access});
    WarpAccess& leftover = entry->second.access;
    leftover.lanes = first ? lanes : leftover.lanes | lanes;
    for (const int lane : each_lane(lanes)) leftover.address[lane] = access.address[lane];
    access.lanes &= ~lanes;
  }
}

void Issuer::issue_all(LoopRun& run) {
  for (const Held& held : run.recent) issue(held.access, held.copy, 1);
  for (const auto& [key, held] : run.leftovers) issue(held.access, held.copy, 1);
  run.recent.clear();
  run.leftovers.clear();
  run.turn = 0;
}

void Issuer::issue(const WarpAccess& access, int copy, std::uint64_t times) {
  const Site& site = *access.site;
  if (access.lanes == 0) return;
  if (site.lowering.copies.empty()) return observer_.on_issue(access, site.width, times);

  for (const std::uint32_t width : site.lowering.copies[copy]) {
    // Which part of a vector is read changes no count, since all lanes read the same part.
    if (width <= site.width) {
      observer_.on_issue(access, width, times);
    } else {
      WarpAccess widened = access;
      for (std::uint64_t& address : widened.address) address -= address % width;
      observer_.on_issue(widened, width, times);
    }
  }
}

}  // namespace bankshot::analysis
