#include "isa/clock.hpp"

#include <algorithm>
#include <optional>
#include <set>

#include "machine/block.hpp"
#include "machine/flows.hpp"

namespace bankshot::isa {
namespace {

using machine::Instruction;
using machine::Warp;
using machine::WarpClock;
using ptx::Statement;

void catch_up(Warp& warp, std::uint64_t least_step) {
  machine::DeviceClock& device = warp.grid().device.clock;
  WarpClock& clock = warp.clock;
  const std::uint64_t now = device.launch_start + warp.block().work().warp_instructions + clock.ahead;
  clock.latest = std::max(now, clock.latest + least_step);
  for (std::uint64_t seen = device.latest; seen < clock.latest;)
    device.latest.compare_exchange_weak(seen, clock.latest);
}

void read(Warp& warp, const Instruction& /*instruction*/, LaneMask /*lanes*/) {
  warp.clock.delayed = warp.clock.waiting_time = 0;
  warp.spin().note_wait_over();
  // It may have waited at a barrier for a warp that let time pass.
  for (const Warp& other : warp.block().warps()) warp.clock.ahead = std::max(warp.clock.ahead, other.clock.ahead);
  catch_up(warp, 1);
}

// The loop waits for nothing but the clock, so time passes ever faster. It overshoots by at most a 64th.
void read_in_delay(Warp& warp, const Instruction& /*instruction*/, LaneMask /*lanes*/) {
  constexpr std::uint64_t longest_step = 1 << 24;
  const std::uint64_t step = std::min(warp.clock.delayed / 64 + 1, longest_step);
  warp.clock.delayed += step;
  warp.clock.ahead += step;
  catch_up(warp, 1);
}

// The turns of a loop that only waits are not counted, so its time stands still however long the interpreter takes over
// what it waits for.
void read_in_poll(Warp& warp, const Instruction& /*instruction*/, LaneMask /*lanes*/) {
  WarpClock& clock = warp.clock;
  const std::uint64_t now = warp.grid().device.clock.waiting_time;
  if (clock.waiting_time != 0) clock.ahead += now - clock.waiting_time;
  clock.waiting_time = now;
  warp.spin().note_waiting();
  catch_up(warp, 0);
}

// The time only says how long to sleep, as in the waits of libcu++.
void read_in_backoff(Warp& warp, const Instruction& /*instruction*/, LaneMask /*lanes*/) { catch_up(warp, 0); }

bool reads_clock(const Statement& statement) {
  return std::ranges::any_of(statement.operands, [](const ptx::Operand& operand) {
    return operand.name.starts_with("%clock") || operand.name.starts_with("%globaltimer");
  });
}

bool polls(const Statement& statement) {
  const auto has = [&](std::string_view word) { return statement.opcode.find(word) != std::string::npos; };
  const std::string_view name = statement.mnemonic();
  return name == "atom" || name == "mbarrier" ||
         (name == "ld" && (has(".volatile") || has(".relaxed") || has(".acquire") || has(".cv")));
}

// The blocks of a loop lie together, and only its last goes back.
struct Loop {
  int first;
  int last;

  bool holds(int block) const { return block >= first && block <= last; }
};

std::optional<Loop> innermost_loop(std::span<const ptx::BasicBlock> blocks, int block) {
  for (int last = block; blocks[block].loop_depth > 0 && last < std::ssize(blocks); ++last) {
    int first = blocks[last].next == ptx::BasicBlock::none ? last + 1 : blocks[last].next;
    for (const int target : blocks[last].targets) first = std::min(first, target);
    if (first <= block) return Loop{first, last};
  }
  return std::nullopt;
}

bool decides_exit(const ptx::RegisterUses& uses, const Statement& read, Loop loop) {
  std::vector<const Statement*> pending{&read};
  std::set<const Statement*> seen;
  while (!pending.empty()) {
    const Statement& statement = *pending.back();
    pending.pop_back();
    const ptx::BasicBlock& block = uses.blocks()[uses.block_of(statement)];
    const std::string_view name = statement.mnemonic();
    if (name == "trap" || name == "ret" || name == "exit") return true;
    if (name == "bra" && !(loop.holds(block.targets.front()) && loop.holds(block.next))) return true;
    for (const ptx::RegisterName result : uses.written_by(statement))
      for (const Statement* reader : uses.readers(result))
        if (loop.holds(uses.block_of(*reader)) && seen.insert(reader).second) pending.push_back(reader);
  }
  return false;
}

machine::Handler choose_reading(const ptx::RegisterUses& uses, const Statement& statement) {
  const auto loop = innermost_loop(uses.blocks(), uses.block_of(statement));
  if (!loop) return read;
  bool stores = false, has_poll = false, sleeps = false;
  for (int block = loop->first; block <= loop->last; ++block)
    for (const Statement& other : uses.statements_of(uses.blocks()[block])) {
      stores |= other.mnemonic() == "st";
      has_poll |= polls(other);
      sleeps |= other.mnemonic() == "nanosleep";
    }
  if (!decides_exit(uses, statement, *loop)) return has_poll && sleeps && !stores ? read_in_backoff : read;
  return !has_poll ? read_in_delay : stores ? read : read_in_poll;
}

}  // namespace

void prepare_clock(FunctionBuilder& function, const ptx::RegisterUses& uses, const Statement& statement) {
  if (!reads_clock(statement)) return;
  const machine::Handler reading = choose_reading(uses, statement);
  function.program().program().flows->has_deadlines |= reading == read_in_poll;
  function.end_run();  // instructions are counted by the run
  function.append(reading, {});
}

std::uint64_t cycles(const Warp& warp) { return warp.clock.latest; }

std::uint64_t nanoseconds(const Warp& warp) {
  constexpr std::uint64_t epoch = 1'700'000'000'000'000'000;  // a GPU counts from 1970
  const double per_cycle = 1e6 / warp.grid().device.profile.clock_khz;
  return epoch + static_cast<std::uint64_t>(static_cast<double>(cycles(warp)) * per_cycle);
}

}  // namespace bankshot::isa
