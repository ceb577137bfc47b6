#include "binary/unrolling.hpp"

#include <algorithm>
#include <bit>
#include <map>

namespace bankshot::binary {
namespace {

using Instructions = std::vector<const SassInstruction*>;

// The blocks of machine code from the top of a loop to its branch backwards.
struct SassLoop {
  int first_block = 0;
  int last_block = 0;

  bool holds(int block) const { return block >= first_block && block <= last_block; }
};

// The copies of one block of the PTX that each block of machine code holds.
using CopiesByBlock = std::map<int, int>;

std::map<int, Instructions> by_block(const SiteCode& access) {
  std::map<int, Instructions> blocks;
  for (const SassInstruction* instruction : access.instructions) blocks[instruction->block].push_back(instruction);
  return blocks;
}

class LoopReader {
 public:
  LoopReader(const PtxOutline& outline, int loop, std::span<const SiteCode> accesses,
             std::span<const SassInstruction> code)
      : outline_(outline), accesses_(accesses), code_(code), single_exit_(outline.loop(loop).single_exit) {
    for (const SassInstruction& instruction : code) {
      if (outline.line(instruction.line).loop != loop) continue;
      // The retry loop of an atomic is no copy of this one.
      const bool retries = std::ranges::find(accesses, instruction.line, &SiteCode::line) != accesses.end();
      if (instruction.loop_top >= 0 && !retries)
        loops_.push_back({code[instruction.loop_top].block, instruction.block});
      if (outline.line(instruction.line).is_float_arithmetic && instruction.mnemonic.size() == 4 &&
          (instruction.mnemonic.ends_with("FMA") || instruction.mnemonic.ends_with("ADD") ||
           instruction.mnemonic.ends_with("MUL")))
        ++arithmetic_[{instruction.block, instruction.line}];
    }
  }

  std::optional<Unrolling> read() const {
    std::map<int, CopiesByBlock> parts;  // by block of the PTX
    for (const SiteCode& access : accesses_) count_copies(access, parts[outline_.line(access.line).block]);

    Unrolling unrolling;
    for (auto& [ptx_block, copies] : parts) {
      if (copies.empty()) continue;
      // ptxas may put one copy first, for a loop whose condition is false from the start. nvcc never enters such a
      // loop.
      if (single_exit_ && !loops_.empty() && copies.size() > 2 && copies.begin()->first < loops_.front().first_block &&
          copies.begin()->second == 1)
        copies.erase(copies.begin());
      std::vector<int> versions = versions_of(copies);
      if (versions.empty() || (!unrolling.versions.empty() && versions != unrolling.versions)) return std::nullopt;
      unrolling.versions = std::move(versions);
    }
    if (unrolling.versions.empty()) return std::nullopt;

    int total = 0;
    for (const int copies : unrolling.versions) total += copies;
    for (const SiteCode& access : accesses_)
      unrolling.copies.push_back(deal(access, parts[outline_.line(access.line).block], total));
    // ptxas gathers the lanes after a loop only if it could not prove that they leave together.
    unrolling.regroups_lanes =
        unrolling.versions.size() > 1 && std::ranges::any_of(code_, [this](const SassInstruction& next) {
          return next.block == loops_.front().last_block + 2 && next.mnemonic == "BSYNC";
        });
    return unrolling;
  }

 private:
  // A block has as many copies as the access or the arithmetic that it repeats most often.
  void count_copies(const SiteCode& access, CopiesByBlock& copies) const {
    const bool may_stand_for_neighbours = std::ranges::any_of(accesses_, [&](const SiteCode& other) {
      return other.instructions.empty() && other.site->kind == access.site->kind;
    });
    for (const auto& [block, instructions] : by_block(access)) {
      int count = 0;
      for (auto line = arithmetic_.lower_bound({block, 0}); line != arithmetic_.end() && line->first.first == block;
           ++line)
        if (outline_.line(line->first.second).block == outline_.line(access.line).block)
          count = std::max(count, line->second);
      // The bytes and the instructions of a merged neighbour would pass for further copies.
      if (count == 0 || !may_stand_for_neighbours)
        count = std::max<int>(count, instructions.size() / access.one_copy(instructions).size());
      if (!may_stand_for_neighbours) {
        std::uint32_t bytes = 0;
        for (const SassInstruction* instruction : instructions) bytes += instruction->width();
        count = std::max<int>(count, bytes / access.site->width);
      }
      copies[block] = std::max(copies[block], count);
    }
  }

  std::vector<int> versions_of(const CopiesByBlock& copies) const {
    const auto within = [&](SassLoop loop) {
      int sum = 0;
      for (const auto& [block, count] : copies) sum += loop.holds(block) ? count : 0;
      return sum;
    };
    const SassLoop everything{0, code_.back().block};
    if (loops_.empty()) return {within(everything)};
    if (!loops_.front().holds(copies.begin()->first)) return {};

    // Unrolling an outer loop or inlining repeats the whole arrangement; the first stands for all.
    const int first = within(loops_.front());
    const auto again =
        std::find_if(loops_.begin() + 1, loops_.end(), [&](SassLoop loop) { return within(loop) >= first; });
    if (again != loops_.end() && within(*again) > first) return {};
    const int rest = within({0, again == loops_.end() ? everything.last_block : again->first_block - 1}) - first;
    std::vector<int> versions{first};
    if (rest == first - 1 && std::has_single_bit(static_cast<unsigned>(first))) {
      while (versions.back() > 1) versions.push_back(versions.back() / 2);
    } else if (rest > 0) {
      versions.push_back(rest);
    }
    return versions;
  }

  // Which of a block's `count` copies has the instruction at `index` of the `size` that an access has there.
  static int copy_of(int index, int size, int count, bool merges_copies, bool ends_loop) {
    if (size >= count) return index * count / size;
    if (merges_copies) return (index * count + size - 1) / size;
    // Later copies use what earlier ones loaded, but a last version that was predicated into this block stands alone.
    return ends_loop && index > 0 && index == size - 1 ? count - 1 : index;
  }

  static std::vector<IssuedWidths> deal(const SiteCode& access, const CopiesByBlock& copies, int total) {
    std::vector<IssuedWidths> dealt(total);
    std::map<int, Instructions> blocks = by_block(access);
    int first = 0;
    for (const auto& [block, count] : copies) {
      const Instructions& instructions = blocks[block];
      const int size = static_cast<int>(instructions.size());
      for (int index = 0; index < size && first + count <= total; ++index) {
        const bool merges_copies = instructions[index]->width() > access.site->width;
        const int copy = copy_of(index, size, count, merges_copies, first > 0 && first + count == total);
        dealt[first + copy].push_back(access.one_copy({&instructions[index], 1}).front());
      }
      first += count;
    }
    for (IssuedWidths& widths : dealt) std::ranges::sort(widths);
    return dealt;
  }

  const PtxOutline& outline_;
  std::span<const SiteCode> accesses_;
  std::span<const SassInstruction> code_;
  bool single_exit_;
  std::vector<SassLoop> loops_;
  std::map<std::pair<int, int>, int> arithmetic_;  // the instructions of each block of machine code and line of PTX
};

}  // namespace

std::optional<Unrolling> find_unrolling(const PtxOutline& outline, int loop, std::span<const SiteCode> accesses,
                                        std::span<const SassInstruction> code) {
  return LoopReader(outline, loop, accesses, code).read();
}

}  // namespace bankshot::binary
