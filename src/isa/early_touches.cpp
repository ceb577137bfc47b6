// Finds the instructions that can read the sums of a wgmma, or overwrite its registers of A, before a wait covers it.
// It follows every way through the code, whether or not a warp can take it.
#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "isa/decoder.hpp"
#include "isa/register_flow.hpp"

namespace bankshot::isa {
namespace {

using Register = RegisterFlow::Register;
using Step = RegisterFlow::Step;

constexpr std::uint64_t most_groups = 8;  // a wait that leaves more pending never covers a product

struct Flight {
  std::size_t next_step = 0;
  int block = 0;
  std::set<Register> sums{};
  std::vector<Register> factors{};
  std::uint64_t commits = 0;
  const Step* wait = nullptr;  // the last that left it pending
};

enum class Fate : std::uint8_t { flies_on, over, read, overwritten };

bool is_product(const Step& step) { return step.statement->opcode.starts_with("wgmma.mma_async"); }

Fate advance(Flight& flight, const Step& step) {
  const ptx::Statement& statement = *step.statement;
  if (statement.opcode.starts_with("wgmma.commit_group")) flight.commits = std::min(flight.commits + 1, most_groups);
  if (statement.opcode.starts_with("wgmma.wait_group") && !statement.operands.empty()) {
    if (flight.commits > statement.operands.front().literal.bits) return Fate::over;
    flight.wait = &step;
  }
  // ptxas makes no code for a copy.
  const bool computes = !step.copies() && !is_product(step);
  const bool reads = std::ranges::any_of(step.inputs, [&](Register reg) { return flight.sums.contains(reg); });
  if (reads && computes) return Fate::read;
  if (computes && std::ranges::find_first_of(step.results, flight.factors) != step.results.end())
    return Fate::overwritten;
  // A product that adds to the sums takes them over, and has a flight of its own.
  if (reads && is_product(step)) flight.sums.clear();
  for (const Register reg : step.results)
    if (reads && step.copies())
      flight.sums.insert(reg);
    else
      flight.sums.erase(reg);
  return flight.sums.empty() && flight.factors.empty() ? Fate::over : Fate::flies_on;
}

struct Touch {
  const Step* step;
  const Step* wait;
  bool writes;
};

// The first that is found.
std::optional<Touch> find_touch(const FunctionBuilder& function, const RegisterFlow& flow, std::size_t product) {
  const Step& start = flow.steps()[product];
  std::vector<Flight> flights{{product + 1, start.block, {start.results.begin(), start.results.end()}}};
  if (const auto& operands = start.statement->operands;
      operands.size() > 1 && operands[1].kind == ptx::Operand::Kind::vector)
    flights.front().factors = flow.registers_in(operands[1], start);
  std::set<std::pair<int, std::uint64_t>> entered;
  while (!flights.empty()) {
    Flight flight = std::move(flights.back());
    flights.pop_back();
    Fate fate = Fate::flies_on;
    for (; fate == Fate::flies_on && flight.next_step < flow.first_step_of(flight.block + 1); ++flight.next_step)
      fate = advance(flight, flow.steps()[flight.next_step]);
    if (fate == Fate::over) continue;
    if (fate != Fate::flies_on)
      return Touch{&flow.steps()[flight.next_step - 1], flight.wait, fate == Fate::overwritten};

    const ptx::BasicBlock& block = function.blocks()[flight.block];
    std::vector<int> successors = block.targets;
    if (block.next != ptx::BasicBlock::none) successors.push_back(block.next);
    for (const int next : successors)
      if (entered.emplace(next, flight.commits).second)
        flights.push_back({flow.first_step_of(next), next, flight.sums, flight.factors, flight.commits, flight.wait});
  }
  return std::nullopt;
}

}  // namespace

void note_early_touches(FunctionBuilder& function, const RegisterFlow& flow) {
  const auto site_of = [&](const Step& step) {
    return Decoder(function, *step.statement, step.statement->opcode).add_site().id;
  };
  for (std::size_t index = 0; index < flow.steps().size(); ++index) {
    if (!is_product(flow.steps()[index])) continue;
    if (const auto found = find_touch(function, flow, index)) {
      const auto [touch, wait, writes] = *found;
      function.program().program().info.early_touches.push_back(
          {site_of(flow.steps()[index]), site_of(*touch),
           wait == nullptr ? std::nullopt : std::optional(site_of(*wait)), writes});
    }
  }
}

}  // namespace bankshot::isa
