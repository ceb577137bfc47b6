#include "lowering/anchors.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <span>
#include <tuple>

#include "binary/lines.hpp"
#include "ptx/control_flow.hpp"
#include "ptx/scopes.hpp"

namespace bankshot::lowering {
namespace {

using binary::SassInstruction;

// How far an instruction can be trusted to stay in its block, once for each copy of that.
enum class Hold : std::uint8_t { integer, floating, load, branch, effect };

struct Descent {
  std::string_view statements;    // mnemonics of PTX
  std::string_view instructions;  // what ptxas turns each into, one for one
  Hold hold;
};

constexpr std::array descents{
    Descent{"st stmatrix", "ST STG STS STL STSM", Hold::effect},
    Descent{"atom red", "ATOM ATOMG ATOMS RED REDG", Hold::effect},
    Descent{"bar barrier shfl vote redux match", "BAR SHFL VOTE VOTEU REDUX MATCH", Hold::effect},
    Descent{"cp", "LDGSTS UTMALDG UTMASTG UBLKCP", Hold::effect},
    Descent{"bra", "BRA EXIT", Hold::branch},
    Descent{"ld ldmatrix", "LD LDG LDS LDL LDSM", Hold::load},
    Descent{"add sub mul fma mad min max", "FADD FMUL FFMA FMNMX DADD DMUL DFMA HADD2 HMUL2 HFMA2", Hold::floating},
    Descent{"ex2 lg2 sin cos tanh rsqrt sqrt rcp div rem", "MUFU", Hold::floating},
    Descent{"add sub mul mad min max", "IADD3 VIADD IMAD VIMNMX IMNMX", Hold::integer},
    Descent{"and or xor shl shr selp setp popc", "LOP3 SHF SEL FSEL ISETP FSETP DSETP POPC", Hold::integer},
    Descent{"mma wmma cvt", "HMMA IMMA DMMA F2F F2I I2F I2FP F2FP", Hold::integer},
};

bool lists(std::string_view words, std::string_view word) {
  while (!words.empty())
    if (binary::take_until(words, ' ') == word) return true;
  return false;
}

const Descent* descent_of(const ptx::Statement& statement, const SassInstruction& instruction) {
  const auto found = std::ranges::find_if(descents, [&](const Descent& descent) {
    return lists(descent.statements, statement.mnemonic()) && lists(descent.instructions, instruction.mnemonic);
  });
  if (found == descents.end() || instruction.has_modifier("MOV")) return nullptr;
  // Instructions that ptxas makes up, such as a jump back from a slow path, carry the line of the one before.
  if (found->hold == Hold::branch && (!statement.guard || instruction.guard.empty())) return nullptr;
  return &*found;
}

struct Candidate {
  Hold hold = Hold::integer;
  std::vector<std::size_t> instructions{};
};

// The instructions of a statement that share an opcode. Where one statement is several alike, only the first of each
// block stands for it.
std::vector<Candidate> candidates_of(const ptx::Statement& statement, std::span<const std::size_t> indices,
                                     const KernelCode& code, bool may_be_unrolled) {
  const bool one_for_one = may_be_unrolled && !lists("mma wmma", statement.mnemonic());
  std::map<std::string_view, Candidate> groups;
  for (const std::size_t index : indices) {
    const SassInstruction& instruction = code.instructions[index];
    const Descent* descent = descent_of(statement, instruction);
    if (descent == nullptr) continue;
    const bool arithmetic = descent->hold <= Hold::floating;
    Candidate& group =
        groups[arithmetic && instruction.mnemonic != "HFMA2" ? instruction.opcode : instruction.mnemonic];
    group.hold = descent->hold;
    if (one_for_one || group.instructions.empty() ||
        code.instructions[group.instructions.back()].block != instruction.block)
      group.instructions.push_back(index);
  }
  std::vector<Candidate> candidates;
  candidates.reserve(groups.size());
  for (auto& [opcode, group] : groups) candidates.push_back(std::move(group));
  return candidates;
}

// What was hoisted out of a loop will not do. Of the rest, the most repeated shows how far the loop was unrolled,
// though address arithmetic must lead by far to be believed.
auto merit_of(const Candidate& candidate, const std::vector<int>& depths, int loop_depth, bool may_be_unrolled) {
  int depth = 0;
  for (const std::size_t index : candidate.instructions) depth = std::max(depth, std::min(depths[index], loop_depth));
  const std::size_t copies = may_be_unrolled ? candidate.instructions.size() : 0;
  return std::tuple(depth, candidate.hold == Hold::integer ? copies : 2 * copies, candidate.hold);
}

// Loops are contiguous in this order, so an innermost one is a stretch of one depth that ends in its own back edge.
std::vector<int> innermost_loops(const std::vector<ptx::BasicBlock>& blocks) {
  std::vector<int> loops(blocks.size(), Anchors::none);
  for (int last = 0, latest_end = -1; last < std::ssize(blocks); ++last) {
    int head = blocks[last].next == ptx::BasicBlock::none ? last + 1 : blocks[last].next;
    for (const int target : blocks[last].targets) head = std::min(head, target);
    if (head > last) continue;
    if (head > latest_end) std::fill(loops.begin() + head, loops.begin() + last + 1, head);
    latest_end = last;
  }
  return loops;
}

}  // namespace

Anchors::Anchors(const KernelCode& code, const std::vector<int>& depths) : anchored_(code.instructions.size(), none) {
  std::unordered_map<int, std::vector<std::size_t>> by_line;
  for (std::size_t index = 0; index < code.instructions.size(); ++index)
    by_line[code.instructions[index].line].push_back(index);

  for (const auto& [syntax, body] : code.functions) {
    const std::vector<ptx::BasicBlock> blocks = ptx::order_for_reconvergence(body, ptx::Scopes(*syntax, body));
    const std::vector<int> loops = innermost_loops(blocks);
    const int first_part = static_cast<int>(parts_.size());
    for (std::size_t index = 0; index < blocks.size(); ++index) {
      const ptx::BasicBlock& block = blocks[index];
      const int number = first_part + static_cast<int>(index);
      const bool may_be_unrolled = loops[index] != none;
      Part& part = parts_.emplace_back(may_be_unrolled ? first_part + loops[index] : none, block.end - block.begin);
      const auto merit = [&](const Candidate& one) { return merit_of(one, depths, block.loop_depth, may_be_unrolled); };

      Candidate best;
      bool waits = false;
      for (std::size_t at = block.begin; at < block.end; ++at) {
        const ptx::Statement& statement = body.statements[at];
        if (at == block.begin) starts_.emplace(statement.line, number);
        const bool shares_line = (at > 0 && body.statements[at - 1].line == statement.line) ||
                                 (at + 1 < body.statements.size() && body.statements[at + 1].line == statement.line);
        holders_.emplace(statement.line, number);
        // ptxas moves all but the first turn of a wait out of the way, and only that copy has the branch's line.
        waits |= statement.opcode.starts_with("mbarrier.try_wait");
        if (shares_line || (waits && statement.mnemonic() == "bra")) continue;
        for (Candidate& candidate : candidates_of(statement, by_line[statement.line], code, may_be_unrolled))
          if (best.instructions.empty() || merit(candidate) > merit(best)) best = std::move(candidate);
      }
      part.anchored = !best.instructions.empty();
      part.firm = best.hold >= Hold::load;
      for (const std::size_t instruction : best.instructions) anchored_[instruction] = number;
    }
  }
}

}  // namespace bankshot::lowering
