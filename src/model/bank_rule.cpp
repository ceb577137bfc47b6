#include "model/bank_rule.hpp"

#include <algorithm>
#include <bit>

namespace bankshot {
namespace {

bool pairs_up(int distance, LaneMask lanes, const PerLane<std::uint64_t>& address) {
  for (const int lane : each_lane(lanes)) {
    const int partner = lane ^ distance;
    if (has_lane(lanes, partner) && address[partner] != address[lane]) return false;
  }
  return true;
}

// An aligned access wider than a bank covers a fixed group of banks, so a group can stand in for each of its banks.
Phase serve(LaneMask lanes, const PerLane<std::uint64_t>& address, std::uint32_t width, bool shares_words) {
  const int shift = std::countr_zero(std::max(width, bank_bytes));
  const std::uint32_t groups = wavefront_bytes >> shift;
  std::array<std::uint8_t, bank_count> depth{};
  std::array<PerLane<std::uint32_t>, bank_count> words;  // of each group, the first `depth` are set
  std::array<std::uint64_t, bank_count> rows{};  // a bit for each of those, so that most new words need no search
  int deepest = 0;                               // a depth and its group, compared as one number
  for (const int lane : each_lane(lanes)) {
    const auto word = static_cast<std::uint32_t>(address[lane] >> shift);
    const std::uint32_t group = word & (groups - 1);
    const std::uint64_t row = std::uint64_t{1} << address[lane] / wavefront_bytes % 64;
    const auto seen = words[group].begin();
    const auto unseen = seen + depth[group];
    if (shares_words && (rows[group] & row) != 0 && std::find(seen, unseen, word) != unseen) continue;
    *unseen = word;
    rows[group] |= row;
    deepest = std::max<int>(deepest, ++depth[group] * bank_count + (bank_count - 1 - group));
  }
  return {lanes, deepest / bank_count, bank_of((bank_count - 1 - deepest % bank_count) << shift)};
}

// Each turn loads for all waiting lanes, and then tries to swap for the first in each bank of each phase. A swap fails
// if the phase before has changed its word.
SharedCost retry_loop_cost(std::uint32_t width, LaneMask lanes, const PerLane<std::uint64_t>& address) {
  SharedCost cost;
  for (LaneMask waiting = lanes; waiting != 0;) {
    const SharedCost load = shared_cost(AccessKind::load, width, waiting, address);
    const Phases phases = shared_phases(AccessKind::atomic, width, waiting, address);
    cost.wavefronts += load.wavefronts + 2 * phases.size();
    cost.conflicts += load.conflicts;

    std::array<int, bank_count> winner;  // the last lane to have swapped in each bank
    winner.fill(-1);
    for (const Phase& phase : phases) {
      std::uint32_t tried = 0;
      for (const int lane : each_lane(phase.lanes)) {
        const int bank = bank_of(address[lane]);
        if ((tried >> bank & 1) == 0 && (winner[bank] < 0 || address[winner[bank]] != address[lane])) {
          winner[bank] = lane;
          waiting &= ~lane_bit(lane);
        }
        tried |= 1U << bank;
      }
    }
  }
  return cost;
}

}  // namespace

int lanes_per_phase(AccessKind kind, std::uint32_t width, LaneMask lanes, const PerLane<std::uint64_t>& address) {
  if (width <= bank_bytes) return warp_size;
  const auto filling = static_cast<int>(wavefront_bytes / std::min(width, 16U));
  const bool paired = kind == AccessKind::load && (pairs_up(1, lanes, address) || pairs_up(2, lanes, address));
  return paired ? 2 * filling : filling;
}

Phases shared_phases(AccessKind kind, std::uint32_t width, LaneMask lanes, const PerLane<std::uint64_t>& address) {
  const int run = lanes_per_phase(kind, width, lanes, address);
  Phases phases;
  for (int first = 0; first < warp_size; first += run) {
    const LaneMask active = lanes & lanes_below(run) << first;
    if (active != 0) phases.push_back(serve(active, address, width, kind != AccessKind::atomic));
  }
  return phases;
}

SharedCost shared_cost(AccessKind kind, std::uint32_t width, LaneMask lanes, const PerLane<std::uint64_t>& address) {
  SharedCost cost;
  for (const Phase& phase : shared_phases(kind, width, lanes, address)) {
    cost.wavefronts += phase.wavefronts;
    cost.conflicts += phase.wavefronts - 1;
  }
  return cost;
}

SharedCost atomic_cost(AtomicForm form, std::uint32_t width, LaneMask lanes, const PerLane<std::uint64_t>& address) {
  if (form == AtomicForm::retry_loop) return retry_loop_cost(width, lanes, address);
  if (form == AtomicForm::one_lane) return {.wavefronts = 1};
  const SharedCost cost =
      shared_cost(form == AtomicForm::counting ? AccessKind::store : AccessKind::atomic, width, lanes, address);
  return form == AtomicForm::compare_and_swap ? SharedCost{2 * cost.wavefronts, cost.conflicts} : cost;
}

}  // namespace bankshot
