#include "timing/steps.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "lowering/walk.hpp"
#include "timing/requests.hpp"

namespace bankshot::timing {
namespace {

using Kind = Operation::Kind;

bool stands_for(Kind operation, Action::Kind action) {
  switch (action) {
    case Action::Kind::bulk_load:
    case Action::Kind::bulk_store: return operation == Kind::bulk;
    case Action::Kind::wait: return operation == Kind::wait;
    case Action::Kind::barrier: return operation == Kind::barrier;
    default: return operation == Kind::arrive || operation == Kind::barrier;
  }
}

class Joiner {
 public:
  Joiner(BlockTrace& block, int warp, Code& code)
      : block_(block),
        index_(warp),
        warp_(block.warps[warp]),
        code_(code),
        claims_(code.graph.anchors().parts().size()) {
    for (std::uint32_t index = 0; index < warp_.actions.size(); ++index) {
      const Action& action = warp_.actions[index];
      (action.is_ordered() ? ordered_ : by_line_[action.ptx_line]).actions.push_back(index);
    }
  }

  void join() {
    for (const lowering::Visit& visit : lowering::walk(code_.graph, warp_.path)) {
      const lowering::FlowGraph::Block& block = code_.graph.block(visit.block);
      for (const lowering::FlowGraph::Copies& copies : block.holds) claims_[copies.part] = visit.first;
      if (!block.holds.empty()) flush_ordered(visit.first);
      const std::size_t first = warp_.steps.size();
      for (std::uint32_t index = block.begin; index < block.end; ++index) add_step(index, visit);
      if (code_.instructions[block.end - 1].target == static_cast<int>(block.begin)) retry(first);
    }
    flush_ordered(UINT32_MAX);
  }

 private:
  struct Queue {
    std::vector<std::uint32_t> actions{};
    std::size_t next = 0;

    bool empty() const { return next == actions.size(); }
  };

  const Action& front(const Queue& queue) const { return warp_.actions[queue.actions[queue.next]]; }

  void add_step(std::uint32_t index, const lowering::Visit& visit) {
    const Operation& operation = code_.operations[index];
    std::uint32_t action = Step::no_action;
    if (operation.kind >= Kind::access && operation.kind <= Kind::constant) action = take_access(index, visit);
    if (operation.kind >= Kind::bulk && operation.kind <= Kind::barrier) action = take_ordered(operation, visit);
    warp_.steps.push_back(
        {.operation = index, .jumped = index != std::exchange(following_, index + 1), .action = action});
  }

  // An action that no instruction came for happens all the same, or other warps would wait for it for ever.
  void flush_ordered(std::uint32_t before_step) {
    while (!ordered_.empty() && front(ordered_).step < before_step) flush_one();
  }
  void flush_one() {
    warp_.steps.push_back({.operation = static_cast<std::uint32_t>(code_.operations.size() - 1),
                           .action = ordered_.actions[ordered_.next++]});
  }

  // The lines of asynchronous instructions are often wrong, so these are matched by their order.
  std::uint32_t take_ordered(const Operation& operation, const lowering::Visit& visit) {
    const std::size_t look_ahead = operation.guarded && operation.kind != Kind::bulk ? 1 : 4;
    for (std::size_t at = ordered_.next; at < std::min(ordered_.actions.size(), ordered_.next + look_ahead); ++at) {
      const Action& action = warp_.actions[ordered_.actions[at]];
      if (action.step >= visit.reach) break;
      if (!stands_for(operation.kind, action.kind)) continue;
      while (ordered_.next < at) flush_one();
      return ordered_.actions[ordered_.next++];
    }
    return Step::no_action;
  }

  std::uint32_t take_access(std::uint32_t index, const lowering::Visit& visit) {
    const Operation& operation = code_.operations[index];
    const binary::SassInstruction& instruction = code_.instructions[index];
    const auto found = by_line_.find(operation.ptx_line);
    if (found != by_line_.end() && fits(warp_.actions[found->second.actions.front()], operation, instruction)) {
      Queue& queue = found->second;
      // What is left over from earlier turns was merged or dropped.
      const int part = code_.graph.anchors().part_holding(operation.ptx_line);
      while (!queue.empty() && part >= 0 && front(queue).step < claims_[part]) ++queue.next;
      if (!queue.empty() && (!operation.guarded || front(queue).step < visit.reach)) return queue.actions[queue.next++];
      return Step::no_action;
    }
    return operation.local ? add_spill(instruction) : Step::no_action;
  }

  // Spills, parameters and the load that opens a retry loop can have any access's line.
  static bool fits(const Action& action, const Operation& operation, const binary::SassInstruction& instruction) {
    if ((action.kind == Action::Kind::constant) != (operation.kind == Kind::constant)) return false;
    if (action.swaps) return operation.kind == Kind::swap;
    return operation.local == action.local || instruction.mnemonic == "LD" || instruction.mnemonic == "ST";
  }

  std::uint32_t add_spill(const binary::SassInstruction& instruction) {
    const std::uint32_t words = (instruction.width() + bank_bytes - 1) / bank_bytes;
    warp_.actions.push_back({.kind = instruction.mnemonic == "LDL" ? Action::Kind::load : Action::Kind::store,
                             .local = true,
                             .wavefronts = static_cast<std::uint16_t>(words),
                             .ptx_line = instruction.line,
                             .bytes = words * wavefront_bytes,
                             .first_line = static_cast<std::uint32_t>(block_.lines.size()),
                             .lines = words});
    for (std::uint32_t word = 0; word < words; ++word)
      block_.lines.push_back({local_tag(index_, (instruction.offset() & 0xfffff) + word * bank_bytes), 0b1111});
    return warp_.actions.size() - 1;
  }

  // Each round of the loop lets one lane through on each word. The load and the swap share the action's wavefronts.
  void retry(std::size_t first) {
    const std::size_t last = warp_.steps.size();
    int rounds = 1;
    for (const Step& step : std::span(warp_.steps).subspan(first))
      if (step.action != Step::no_action && warp_.actions[step.action].swaps)
        rounds = warp_.actions[step.action].rounds;
    for (int round = 1; round < rounds; ++round)
      for (std::size_t at = first; at < last; ++at) warp_.steps.push_back(warp_.steps[at]);
  }

  BlockTrace& block_;
  int index_;
  WarpTrace& warp_;
  Code& code_;
  std::vector<std::uint32_t> claims_;  // by part: the first step that its latest block stood for
  std::unordered_map<int, Queue> by_line_;
  Queue ordered_;
  std::uint32_t following_ = 0;
};

}  // namespace

void lay_out_steps(BlockTrace& block, Code& code) {
  for (int warp = 0; warp < std::ssize(block.warps); ++warp) Joiner(block, warp, code).join();
}

}  // namespace bankshot::timing
