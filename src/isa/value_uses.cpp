// What the code does with the values that it loads, and where those that it stores come from. The race check tells
// flags from data by this, and harmless idioms from bugs.
#include <algorithm>
#include <map>
#include <optional>
#include <ranges>
#include <set>
#include <string_view>
#include <tuple>

#include "isa/modifiers.hpp"
#include "isa/register_flow.hpp"
#include "machine/flows.hpp"

namespace bankshot::isa {
namespace {

using Register = RegisterFlow::Register;
using Step = RegisterFlow::Step;

bool has_modifier(const Step& step, std::string_view mnemonic, std::string_view modifier) {
  const ptx::Statement& statement = *step.statement;
  return statement.mnemonic() == mnemonic &&
         Modifiers(std::string_view(statement.opcode).substr(mnemonic.size())).has(modifier);
}

// A value goes no further where it is only an address.
bool computes(const Step& step) {
  return std::ranges::find(step.statement->operands, ptx::Operand::Kind::address, &ptx::Operand::kind) ==
         step.statement->operands.end();
}

// The registers that some values come from, or go to.
class Closure {
 public:
  enum class Direction : std::uint8_t { sources, descendants };

  // `seeds(step)` gives the registers to start from, and `passes(step)` says whether to go on through a step.
  Closure(const RegisterFlow& flow, Direction direction, auto seeds, auto passes) : members_(flow.registers()) {
    const bool forward = direction == Direction::descendants;
    std::vector<Register> pending;
    for (const Step& step : flow.steps())
      for (const Register reg : seeds(step)) pending.push_back(reg);
    while (!pending.empty()) {
      const Register reg = pending.back();
      pending.pop_back();
      if (members_[reg]) continue;
      members_[reg] = true;
      for (const std::size_t index : forward ? flow.readers(reg) : flow.writers(reg))
        if (const Step& step = flow.steps()[index]; passes(step))
          for (const Register next : forward ? step.results : step.inputs) pending.push_back(next);
    }
  }

  bool has_any(std::span<const Register> registers) const {
    return std::ranges::any_of(registers, [this](Register reg) { return members_[reg]; });
  }

 private:
  std::vector<bool> members_;
};

bool leaves_loop(std::span<const ptx::BasicBlock> blocks, int index) {
  const ptx::BasicBlock& block = blocks[index];
  const auto is_outside = [&](int next) {
    return next != ptx::BasicBlock::none && blocks[next].loop_depth < block.loop_depth;
  };
  return is_outside(block.next) || std::ranges::any_of(block.targets, is_outside);
}

// Whether anything but a copy reads the results of a step, other than by way of a loop's back edge.
bool is_used_ahead(const RegisterFlow& flow, std::size_t start) {
  std::set<std::size_t> pending{start};
  while (!pending.empty()) {
    const std::size_t index = pending.extract(pending.begin()).value();
    for (const Register reg : flow.steps()[index].results)
      for (const std::size_t reader : flow.readers(reg) | std::views::reverse) {
        if (reader <= index) break;
        if (!flow.steps()[reader].copies()) return true;
        pending.insert(reader);
      }
  }
  return false;
}

// A word that is compared with a number as it arrives says whether it is ready, even if it is data too.
bool is_tested_for_readiness(const RegisterFlow& flow, const Step& load) {
  const auto tests = [&](std::size_t reader) {
    const ptx::Statement& statement = *flow.steps()[reader].statement;
    return statement.mnemonic() == "setp" &&
           std::ranges::count(statement.operands, ptx::Operand::Kind::literal, &ptx::Operand::kind) != 0;
  };
  return std::ranges::any_of(load.results, [&](Register reg) { return std::ranges::any_of(flow.readers(reg), tests); });
}

std::optional<std::uint64_t> constant_stored_by(const RegisterFlow& flow, const Step& store) {
  using Kind = ptx::Operand::Kind;
  const ptx::Operand* value = &store.statement->operands.at(1);
  if (const auto registers = flow.registers_in(*value, store); value->kind == Kind::name && registers.size() == 1) {
    const auto writers = flow.writers(registers.front());
    if (writers.size() == 1 && flow.steps()[writers.front()].copies())
      value = &flow.steps()[writers.front()].statement->operands.back();
  }
  return value->kind == Kind::literal ? std::optional(value->literal.bits) : std::nullopt;
}

bool is_guarded_store(const Step& step) {
  const std::string_view name = step.statement->mnemonic();
  return step.statement->guard && (name == "st" || name == "red" || name == "atom");
}

// Whether a register is only the address of an access, or is stored in global memory.
bool is_index_for(const RegisterFlow& flow, const Step& step, Register reg) {
  const auto& operands = step.statement->operands;
  const auto address = std::ranges::find(operands, ptx::Operand::Kind::address, &ptx::Operand::kind);
  return address != operands.end() && !step.statement->guard &&
         (step.statement->opcode.starts_with("st.global") ||
          std::ranges::count(flow.registers_in(*address, step), reg) != 0);
}

// The sites of the steps that a value goes into and that are `wanted`; none if it goes anywhere else, or far.
std::vector<std::uint32_t> only_uses_of(const RegisterFlow& flow, const Step& load,
                                        const std::multimap<int, Site*>& by_line, auto wanted) {
  constexpr std::size_t most_steps = 1024;
  std::vector<std::uint32_t> uses;
  std::set<std::size_t> seen;
  for (std::vector<Register> pending = load.results; !pending.empty();) {
    const Register reg = pending.back();
    pending.pop_back();
    for (const std::size_t index : flow.readers(reg)) {
      const Step& step = flow.steps()[index];
      if (!seen.insert(index).second) continue;
      if (wanted(step, reg)) {
        for (auto [entry, end] = by_line.equal_range(step.statement->line); entry != end; ++entry)
          uses.push_back(entry->second->id);
      } else if (!computes(step) || step.results.empty() || seen.size() > most_steps) {
        return {};
      } else {
        pending.insert(pending.end(), step.results.begin(), step.results.end());
      }
    }
  }
  return uses;
}

}  // namespace

void note_value_uses(const FunctionBuilder& function, const RegisterFlow& flow, std::size_t first_site) {
  using enum Closure::Direction;
  using Registers = std::vector<Register>;
  const auto operand_if = [&](bool wanted, const Step& step, std::size_t index) {
    const auto& operands = step.statement->operands;
    return wanted && index < operands.size() ? flow.registers_in(operands[index], step) : Registers{};
  };
  const auto condition = [](const Step& step) {
    const std::string_view name = step.statement->mnemonic();
    return name == "bra" || name == "brx" || name == "ret" || name == "exit" ? step.inputs : Registers{};
  };
  const auto compared = [&](const Step& step) { return operand_if(has_modifier(step, "atom", "cas"), step, 2); };

  const Closure decides(flow, sources, condition, computes);
  const Closure ends_loop(
      flow, sources,
      [&](const Step& step) { return leaves_loop(function.blocks(), step.block) ? condition(step) : Registers{}; },
      computes);
  const Closure is_compared(flow, sources, compared, [](const Step& step) { return step.copies(); });
  const Closure is_stored_back(
      flow, sources, [&](const Step& step) { return operand_if(has_modifier(step, "st", "volatile"), step, 1); },
      computes);
  const Closure is_reduced(
      flow, descendants,
      [](const Step& step) { return has_modifier(step, "shfl", "bfly") ? step.results : Registers{}; }, computes);

  const auto sites = function.program().program().info.sites | std::views::drop(first_site);
  std::multimap<int, Site*> by_line;
  for (Site& site : sites)
    if (site.kind != AccessKind::none) by_line.emplace(site.ptx_line, &site);

  const bool guards_stores = std::ranges::any_of(flow.steps(), is_guarded_store);
  // The compiler peels the first turn off a loop that polls.
  std::set<std::tuple<std::uint32_t, int, std::uint64_t>> polling_places;
  const auto place_of = [&](const Site& site) {
    return std::tuple(site.route, site.source.column,
                      function.program().program().flows->by_site[site.id].provenance.start);
  };
  for (const Step& step : flow.steps())
    for (auto [entry, end] = by_line.equal_range(step.statement->line); entry != end; ++entry) {
      Site& site = *entry->second;
      if (site.opcode != step.statement->opcode) continue;
      if (site.kind == AccessKind::atomic) {
        site.use.polled = std::ranges::any_of(step.results, [&](Register reg) { return !flow.readers(reg).empty(); }) ||
                          site.acquires;
        function.program().program().flows->by_site[site.id].guarded_uses = only_uses_of(
            flow, step, by_line, [&](const Step& use, Register reg) { return is_index_for(flow, use, reg); });
      } else if (site.kind == AccessKind::store) {
        site.use.reduced = is_reduced.has_any(operand_if(true, step, 1));
        if (step.statement->mnemonic() == "st") site.use.constant = constant_stored_by(flow, step);
      } else if (site.kind == AccessKind::load || site.kind == AccessKind::matrix_load) {
        site.use.seeds_swap = is_compared.has_any(step.results);
        site.use.read_ahead = !site.strong && !is_used_ahead(flow, &step - flow.steps().data());
        if (guards_stores && !site.strong)
          function.program().program().flows->by_site[site.id].guarded_uses =
              only_uses_of(flow, step, by_line, [](const Step& use, Register) { return is_guarded_store(use); });
        if (site.strong && ends_loop.has_any(step.results)) polling_places.insert(place_of(site));
        const bool is_data = is_stored_back.has_any(step.results) &&
                             !(site.space == Space::global && is_tested_for_readiness(flow, step));
        const bool is_flag = decides.has_any(step.results) && !is_data;
        site.use.polled = site.strong && (!site.is_volatile || site.use.seeds_swap || is_flag);
      }
    }
  for (Site& site : sites)
    if (site.strong && site.kind == AccessKind::load) site.use.polled |= polling_places.contains(place_of(site));
}

}  // namespace bankshot::isa
