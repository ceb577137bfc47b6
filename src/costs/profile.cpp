#include "costs/profile.hpp"

#include <algorithm>
#include <cmath>

namespace bankshot::costs {

Profile::Profile(const analysis::Launch& analysed, const lowering::KernelCode& machine_code,
                 const timing::Workload& workload, const StackAt& stacks)
    : launch(analysed), code(machine_code), stack_at(stacks) {
  double traced_work = 0;
  for (const timing::BlockTrace& block : workload.traced) {
    traced_work += static_cast<double>(block.work) / block.stretch;
    for (const timing::WarpTrace& warp : block.warps) {
      instructions_ += static_cast<double>(warp.steps.size());
      Executed* line = nullptr;
      int number = 0;
      for (const timing::Step& step : warp.steps) {
        // One of ptxas's own routines has no line, and goes with its call.
        const timing::Operation& operation = workload.operations[step.operation];
        if (operation.ptx_line != 0 && operation.ptx_line != number) line = &lines_[number = operation.ptx_line];
        if (line == nullptr) continue;
        ++line->instructions;
        if (operation.pipe == timing::Pipe::fp64 || operation.converts_double) ++line->double_instructions;
        if (step.action == timing::Step::no_action) continue;
        const timing::Action& action = warp.actions[step.action];
        if (action.local)
          line->local_bytes += action.bytes;
        else if (action.kind != timing::Action::Kind::shared)
          line->actions.emplace_back(&block, &action);
      }
    }
  }
  scale_ = workload.mean_work * static_cast<double>(workload.blocks) / std::max(traced_work, 1.0);

  for (const lowering::ParsedFunction& function : code.functions)
    for (const ptx::Statement& statement : function.body.statements)
      if (const auto line = lines_.find(statement.line); line != lines_.end()) line->second.statement = &statement;
  std::erase_if(lines_, [](const auto& line) { return line.second.statement == nullptr; });
}

std::uint64_t Profile::in_grid(double count) const { return std::llround(count * scale_); }

}  // namespace bankshot::costs
