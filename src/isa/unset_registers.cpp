#include "isa/unset_registers.hpp"

#include <algorithm>
#include <set>
#include <vector>

namespace bankshot::isa {
namespace {

using ptx::BasicBlock;
using ptx::RegisterName;
using ptx::Statement;

constexpr std::int64_t most_visits = 1 << 22;  // of blocks, for all the registers of a function
constexpr std::size_t most_copies = 32;
constexpr int deepest_intrinsic = 2;  // frames

class Finder {
 public:
  Finder(const FunctionBuilder& function, const ptx::RegisterUses& uses)
      : function_(function),
        uses_(uses),
        blocks_(uses.blocks()),
        successors_(blocks_.size()),
        predecessors_(blocks_.size()),
        states_(blocks_.size()) {
    for (int block = 0; block < std::ssize(blocks_); ++block) {
      successors_[block] = blocks_[block].targets;
      if (blocks_[block].next != BasicBlock::none) successors_[block].push_back(blocks_[block].next);
      for (const int next : successors_[block]) predecessors_[next].push_back(block);
    }
  }

  std::multimap<int, UnsetRegister> find() && {
    std::set<RegisterName> seen;
    for (const BasicBlock& block : blocks_)
      for (const Statement& statement : uses_.statements_of(block))
        for (const RegisterName name : uses_.read_by(statement)) {
          const ptx::Type type = name.declaration->type;
          if (visits_ < most_visits && type != ptx::Type::pred && ptx::bits_of(type) <= 64 && seen.insert(name).second)
            examine(name);
        }
    return std::move(found_);
  }

 private:
  // Of a block, for the register at hand.
  struct State {
    int turn = 0;
    const Statement* first_write = nullptr;
    bool reads = false;       // before it writes
    bool needs = false;       // what the register holds at its start may be read
    bool may_be_set = false;  // at its start
  };

  State& state(int block) {
    if (states_[block].turn != turn_) states_[block] = {turn_};
    return states_[block];
  }

  // Sets `flag` in the blocks that `edges` lead to from those `pending`, and returns them.
  std::vector<int> spread(std::vector<int> pending, const std::vector<std::vector<int>>& edges, bool State::* flag,
                          bool stops_at_writes) {
    std::vector<int> reached;
    while (!pending.empty()) {
      const int block = pending.back();
      pending.pop_back();
      for (const int next : edges[block]) {
        ++visits_;
        if (state(next).*flag || (stops_at_writes && state(next).first_write != nullptr)) continue;
        state(next).*flag = true;
        pending.push_back(next);
        reached.push_back(next);
      }
    }
    return reached;
  }

  void examine(RegisterName name) {
    ++turn_;
    std::vector<int> writing, reading;
    for (const Statement* writer : uses_.writers(name))
      if (State& own = state(uses_.block_of(*writer)); own.first_write == nullptr) {
        own.first_write = writer;
        writing.push_back(uses_.block_of(*writer));
      }
    for (const Statement* reader : uses_.readers(name))
      if (State& own = state(uses_.block_of(*reader));
          !own.reads && (own.first_write == nullptr || reader <= own.first_write)) {
        own.reads = own.needs = true;
        reading.push_back(uses_.block_of(*reader));
      }
    const std::vector<int> passing = spread(reading, predecessors_, &State::needs, true);
    const Statement* use = state(0).needs && blocks_[0].loop_depth == 0 ? first_use(name) : nullptr;
    if (use == nullptr) return;

    spread(writing, successors_, &State::may_be_set, false);
    if (state(0).reads) found_.insert({UnsetRegister::at_entry, {name, use}});
    for (const int block : passing)
      for (const int next : successors_[block])
        if (!state(block).may_be_set && state(next).needs && (state(next).may_be_set || state(next).reads))
          add_edge(block, next, {name, use});
  }

  void add_edge(int block, int next, UnsetRegister unset) {
    if (successors_[block].size() > 1) {
      const Statement& branch = uses_.statements_of(blocks_[block]).back();
      if (branch.mnemonic() != "bra" || !branch.guard) return;
      unset.predicate = uses_.register_of(*branch.guard, branch);
      unset.negated = branch.guard->negated == (next != blocks_[block].next);
      if (!unset.predicate) return;
    }
    found_.emplace(block, unset);
  }

  // Null if the value is only stored or broadcast, or only a library computes with it.
  const Statement* first_use(RegisterName name) const {
    std::vector<RegisterName> copies{name};
    for (std::size_t index = 0; index < std::min(copies.size(), most_copies); ++index)
      for (const Statement* reader : uses_.readers(copies[index])) {
        const std::string_view mnemonic = reader->mnemonic();
        if (mnemonic == "mov" || mnemonic == "selp") {
          for (const RegisterName copy : uses_.written_by(*reader))
            if (std::ranges::count(copies, copy) == 0) copies.push_back(copy);
        } else if (mnemonic != "st" && !reader->opcode.starts_with("shfl.sync.idx")) {
          const Stack stack = function_.source().stack_at(*reader);
          const auto own = std::ranges::find(stack, false, &Frame::library);
          return own != stack.end() && own - stack.begin() <= deepest_intrinsic ? reader : nullptr;
        }
      }
    return nullptr;
  }

  const FunctionBuilder& function_;
  const ptx::RegisterUses& uses_;
  std::span<const BasicBlock> blocks_;
  std::vector<std::vector<int>> successors_, predecessors_;
  std::vector<State> states_;
  int turn_ = 0;
  std::int64_t visits_ = 0;
  std::multimap<int, UnsetRegister> found_;
};

}  // namespace

bool may_be_folded_unset(const Statement& statement) {
  const std::string_view name = statement.mnemonic();
  if (statement.guard || (name != "mov" && name != "add" && name != "sub" && name != "mul" && name != "fma"))
    return false;
  if (name != "mov" && statement.opcode.find(".f") == std::string::npos) return false;
  const std::uint64_t nan = statement.opcode.ends_with("64") ? 0x7ff8'0000'0000'0000 : 0x7fc0'0000;
  return std::ranges::any_of(statement.operands, [nan](const ptx::Operand& operand) {
    return operand.kind == ptx::Operand::Kind::literal && operand.literal.bits == nan;
  });
}

std::multimap<int, UnsetRegister> find_unset_registers(const FunctionBuilder& function, const ptx::RegisterUses& uses) {
  return Finder(function, uses).find();
}

}  // namespace bankshot::isa
