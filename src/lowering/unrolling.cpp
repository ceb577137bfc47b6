#include "lowering/unrolling.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>

namespace bankshot::lowering {
namespace {

using Instructions = std::vector<const SassInstruction*>;

// The loops that ptxas made of one in the PTX cut the machine code into stretches: 0 comes before the first loop, 1 is
// that loop, 2 follows it, and so on. Blocks would not do, since a division has branches of its own within a copy.
constexpr int first_loop = 1;
constexpr bool is_loop(int stretch) { return stretch % 2 == 1; }

// The copies of one block of the PTX that each stretch holds.
using Copies = std::map<int, int>;

std::vector<int> versions_of(const Copies& copies, bool has_loop) {
  const auto [stretch, first] = *copies.begin();
  if (has_loop && stretch != first_loop) return {};
  int rest = 0;
  for (const auto& [later, count] : copies) {
    if (later == stretch) continue;
    if (is_loop(later) && count > first) return {};
    // Unrolling an outer loop or inlining repeats the whole arrangement; the first stands for all.
    if (is_loop(later) && count == first) break;
    rest += count;
  }
  std::vector<int> versions{first};
  if (rest == first - 1 && std::has_single_bit(static_cast<unsigned>(first))) {
    while (versions.back() > 1) versions.push_back(versions.back() / 2);
  } else if (rest > 0) {
    versions.push_back(rest);
  }
  return versions;
}

// Which of a stretch's `count` copies has the instruction at `index` of the `size` that an access has there.
int copy_of(int index, int size, int count, bool merges_copies, bool ends_loop) {
  if (size >= count) return index * count / size;
  if (merges_copies) return (index * count + size - 1) / size;
  // Later copies use what earlier ones loaded, but the last version stands alone.
  return ends_loop && index > 0 && index == size - 1 ? count - 1 : index;
}

class LoopReader {
 public:
  LoopReader(const PtxLayout& layout, int loop, std::span<const SiteCode> accesses,
             std::span<const SassInstruction> code)
      : layout_(layout), accesses_(accesses), code_(code), single_exit_(layout.loop(loop).single_exit) {
    for (const SassInstruction& instruction : code) {
      if (!goes_back(instruction) || layout.line(instruction.line).loop != loop) continue;
      // The retry loop of an atomic is no copy of this one, and nor is the way back from a slow path.
      const bool retries = std::ranges::find(accesses, instruction.line, &SiteCode::line) != accesses.end();
      const SassInstruction* top = &code[instruction.target];
      if (!retries && (cuts_.empty() || top >= cuts_.back())) cuts_.insert(cuts_.end(), {top, &instruction + 1});
    }
  }

  std::optional<Unrolling> read() const {
    std::map<int, Copies> parts;  // by block of the PTX
    for (const SiteCode& access : accesses_) count_copies(access, parts[layout_.line(access.line).block]);

    Unrolling unrolling;
    for (auto& [ptx_block, copies] : parts) {
      if (copies.empty()) continue;
      // ptxas may put one copy first, for a loop whose condition is false from the start. nvcc never enters such a
      // loop.
      if (single_exit_ && copies.size() > 2 && *copies.begin() == Copies::value_type(0, 1)) copies.erase(0);
      std::vector<int> versions = versions_of(copies, !cuts_.empty());
      if (versions.empty() || (!unrolling.versions.empty() && versions != unrolling.versions)) return std::nullopt;
      unrolling.versions = std::move(versions);
    }
    if (unrolling.versions.empty()) return std::nullopt;

    const int total = std::reduce(unrolling.versions.begin(), unrolling.versions.end());
    for (const SiteCode& access : accesses_)
      unrolling.copies.push_back(deal(access, parts[layout_.line(access.line).block], total));
    unrolling.regroups_lanes = unrolling.versions.size() > 1 && gathers_lanes_after_first_loop();
    return unrolling;
  }

 private:
  bool goes_back(const SassInstruction& instruction) const {
    return instruction.mnemonic == "BRA" && instruction.target >= 0 && &code_[instruction.target] <= &instruction;
  }

  std::map<int, Instructions> by_stretch(const SiteCode& access) const {
    std::map<int, Instructions> stretches;
    for (const SassInstruction* instruction : access.instructions)
      stretches[static_cast<int>(std::ranges::upper_bound(cuts_, instruction) - cuts_.begin())].push_back(instruction);
    return stretches;
  }

  // A stretch has as many copies as the access that it repeats most often, or whose bytes it covers most often.
  void count_copies(const SiteCode& access, Copies& copies) const {
    // An atomic on a generic address has an instruction for each space that the address may be in.
    if (access.site->kind == AccessKind::atomic && access.site->space == Space::generic) return;
    const bool may_stand_for_neighbours = std::ranges::any_of(accesses_, [&](const SiteCode& other) {
      return other.instructions.empty() && other.site->kind == access.site->kind;
    });
    for (const auto& [stretch, instructions] : by_stretch(access)) {
      std::size_t count = instructions.size() / access.one_copy(instructions).size(), bytes = 0;
      for (const SassInstruction* instruction : instructions) bytes += instruction->width();
      if (!may_stand_for_neighbours && access.site->kind != AccessKind::atomic)
        count = std::max(count, bytes / access.site->width);
      copies[stretch] = std::max(copies[stretch], static_cast<int>(count));
    }
  }

  std::vector<IssuedWidths> deal(const SiteCode& access, const Copies& copies, int total) const {
    std::vector<IssuedWidths> dealt(total);
    if (access.site->kind == AccessKind::atomic) return {dealt.size(), access.one_copy(access.instructions)};
    std::map<int, Instructions> stretches = by_stretch(access);
    int first = 0;
    for (const auto& [stretch, count] : copies) {
      const Instructions& instructions = stretches[stretch];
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

  // ptxas does so only if it could not prove that they leave together.
  bool gathers_lanes_after_first_loop() const {
    const int exit_label = (cuts_[1] - 1)->block + 2;
    return std::ranges::any_of(
        code_, [=](const SassInstruction& next) { return next.block == exit_label && next.mnemonic == "BSYNC"; });
  }

  const PtxLayout& layout_;
  std::span<const SiteCode> accesses_;
  std::span<const SassInstruction> code_;
  bool single_exit_;
  Instructions cuts_;  // where each stretch but the first begins
};

}  // namespace

std::optional<Unrolling> find_unrolling(const PtxLayout& layout, int loop, std::span<const SiteCode> accesses,
                                        std::span<const SassInstruction> code) {
  return LoopReader(layout, loop, accesses, code).read();
}

}  // namespace bankshot::lowering
