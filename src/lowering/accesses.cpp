#include "lowering/accesses.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>
#include <utility>

#include "lowering/unrolling.hpp"

namespace bankshot::lowering {
namespace {

using Instructions = std::vector<const SassInstruction*>;

AccessKind kind_of(const SassInstruction& instruction) {
  static const std::map<std::string_view, AccessKind> kinds{
      {"LD", AccessKind::load},      {"LDG", AccessKind::load},         {"LDS", AccessKind::load},
      {"LDL", AccessKind::load},     {"ST", AccessKind::store},         {"STG", AccessKind::store},
      {"STS", AccessKind::store},    {"STL", AccessKind::store},        {"ATOM", AccessKind::atomic},
      {"ATOMG", AccessKind::atomic}, {"ATOMS", AccessKind::atomic},     {"RED", AccessKind::atomic},
      {"REDG", AccessKind::atomic},  {"LDSM", AccessKind::matrix_load}, {"STSM", AccessKind::matrix_store}};
  const auto found = kinds.find(instruction.mnemonic);
  return found == kinds.end() ? AccessKind::none : found->second;
}

bool is_local(const SassInstruction* instruction) {
  return instruction->mnemonic == "LDL" || instruction->mnemonic == "STL";
}

AtomicForm form_of(const SiteCode& atomic, const Instructions& line) {
  const auto any_has = [&](std::string_view modifier) {
    return std::ranges::any_of(atomic.instructions,
                               [&](const SassInstruction* one) { return one->has_modifier(modifier); });
  };
  if (atomic.site->opcode.find(".cas") != std::string::npos) return AtomicForm::compare_and_swap;
  if (any_has("CAST") || any_has("CAS")) return AtomicForm::retry_loop;
  if (any_has("POPC")) return AtomicForm::counting;
  const SassInstruction& first = *atomic.instructions.front();
  const bool elects = std::ranges::find(line, "VOTEU", &SassInstruction::mnemonic) != line.end();
  const bool uniform = !first.address().starts_with('R') || first.address().starts_with("RZ");
  return !first.guard.empty() && (elects || uniform) ? AtomicForm::one_lane : AtomicForm::native;
}

// Different places, close enough to be in one 16-byte vector.
bool are_neighbours(const SassInstruction* one, const SassInstruction* other) {
  const auto base_of = [](const SassInstruction* access) {
    return access->address().substr(0, access->address().find('+'));
  };
  return base_of(one) == base_of(other) && one->offset() != other->offset() &&
         std::abs(one->offset() - other->offset()) < 16;
}

// Whether its instructions are of its own width and, two by two, neighbours that run together.
bool comes_in_pairs(const SiteCode& access) {
  Instructions rest = access.instructions;
  while (!rest.empty()) {
    const SassInstruction* one = rest.back();
    rest.pop_back();
    const auto other = std::ranges::find_if(rest, [&](const SassInstruction* candidate) {
      return candidate->block == one->block && candidate->guard == one->guard && are_neighbours(candidate, one);
    });
    if (other == rest.end() || one->width() != access.site->width) return false;
    rest.erase(other);
  }
  return true;
}

// How often a loop that only waits on a flag or a lock goes round is a matter of timing.
bool polls(const std::vector<SiteCode>& loop) {
  const Site& site = *loop.front().site;
  return loop.size() == 1 && site.strong &&
         (site.kind == AccessKind::load || site.lowering.atomic == AtomicForm::compare_and_swap);
}

bool are_guarded(const std::vector<SiteCode>& block) {
  const auto guarded = [](const SiteCode& access) {
    return !access.instructions.empty() && !access.instructions.front()->guard.empty();
  };
  return std::ranges::any_of(block, guarded) && block.front().site->lowering.atomic != AtomicForm::one_lane;
}

// Maps the sites of one kernel.
class Mapper {
 public:
  Mapper(const PtxLayout& layout, KernelInfo& kernel, std::span<const SassInstruction> code)
      : layout_(layout), kernel_(kernel), code_(code) {
    for (const SassInstruction& instruction : code) lines_[instruction.line].push_back(&instruction);
  }

  void add(Site& site) {
    if (layout_.line(site.ptx_line).block != 0) sites_[site.ptx_line].push_back(&site);
  }

  void map() {
    for (const auto& [line, sites] : sites_) claim_instructions(line, sites);
    for (const SassInstruction& instruction : code_) note_if_unclaimed(instruction);

    drop_repeated_fragments();
    find_doubled_accesses();
    return_sunken_halves();

    std::map<int, std::vector<SiteCode>> blocks, loops;
    for (const SiteCode& access : accesses_) {
      const PtxLayout::Line line = layout_.line(access.line);
      blocks[line.block].push_back(access);
      if (line.loop >= 0 && layout_.loop(line.loop).innermost) loops[line.loop].push_back(access);
    }
    for (const auto& [block, accesses] : blocks) lower_block(accesses);
    for (const auto& [loop, accesses] : loops) lower_loop(loop, accesses);
    for (const auto& [loop, accesses] : loops)
      if (polls(accesses)) accesses.front().site->lowering.exact = false;
    for (const auto& [line, sites] : sites_) {
      // A branch that became guards on the instructions that it skips has no instruction of its own.
      const auto skipped = blocks.find(layout_.line(line).block + 1);
      if (layout_.line(line).is_branch && skipped != blocks.end() && are_guarded(skipped->second))
        sites.front()->lowering.copies = {IssuedWidths()};
    }
  }

 private:
  // Spills can turn up on any line, so a local instruction is an access's own only if it has no other.
  Instructions candidates_for(const Site& site, int line) {
    Instructions found;
    for (const SassInstruction* instruction : lines_[line])
      if (kind_of(*instruction) == site.kind) found.push_back(instruction);
    const bool local =
        site.space == Space::local || (site.space == Space::generic && std::ranges::all_of(found, is_local));
    std::erase_if(found, [local](const SassInstruction* instruction) { return is_local(instruction) != local; });
    return found;
  }

  void claim_instructions(int line, const std::vector<Site*>& sites) {
    for (Site* site : sites) {
      if (site->space == Space::constant || site->space == Space::param) continue;
      const Instructions found = candidates_for(*site, line);
      claimed_.insert(found.begin(), found.end());
      if (found.empty() && site->opcode.starts_with("wmma.load")) missing_fragments_.push_back(site);
      const auto siblings = std::ranges::count(sites, site->kind, &Site::kind);
      const bool plain = site->kind == AccessKind::load || site->kind == AccessKind::store;

      if (site->kind == AccessKind::atomic && !found.empty()) {
        site->lowering.atomic = form_of(accesses_.emplace_back(site, line, found), lines_[line]);
      } else if (plain && siblings == 1 && !site->opcode.starts_with("wmma")) {
        accesses_.emplace_back(site, line, found);
      } else if (plain) {
        // Several accesses on one line cannot be told apart, and the interpreter lowers wmma itself: those are only
        // checked.
        site->lowering.exact =
            std::ssize(found) >= siblings &&
            std::ranges::all_of(found, [site](const SassInstruction* one) { return one->width() == site->width; });
      } else {
        // ptxas keeps the other kinds as they are, if it keeps them at all.
        site->lowering.exact = !found.empty() || site->kind != AccessKind::matrix_load;
      }
    }
  }

  void note_if_unclaimed(const SassInstruction& instruction) {
    const AccessKind kind = kind_of(instruction);
    if (kind == AccessKind::none || claimed_.contains(&instruction)) return;
    if (is_local(&instruction))
      (writes(kind) ? kernel_.spills.store_bytes : kernel_.spills.load_bytes) += instruction.width();
    else if (!sites_.contains(instruction.line))
      strays_.insert(kind);
  }

  // ptxas loads a fragment once, however often the PTX does between two stores.
  void drop_repeated_fragments() {
    for (Site* site : missing_fragments_)
      if (!strays_.contains(site->kind)) site->lowering = {.exact = true, .copies = {IssuedWidths()}};
  }

  void find_doubled_accesses() {
    for (auto access = accesses_.begin(); access != accesses_.end(); ++access) {
      if (access->instructions.empty() || !comes_in_pairs(*access)) continue;
      for (auto next = access + 1;
           next != accesses_.end() && layout_.line(next->line).block == layout_.line(access->line).block; ++next)
        access->doubled |= next->instructions.empty() && next->site->kind == access->site->kind &&
                           next->site->width == access->site->width;
    }
  }

  // When a branch lies between the two halves, the second is back where its own access is, and runs with that one's
  // lanes.
  void return_sunken_halves() {
    for (auto access = accesses_.begin(); access != accesses_.end(); ++access) {
      const Instructions& halves = access->instructions;
      if (halves.size() != 2 || layout_.line(access->line).loop >= 0 || halves[0]->block == halves[1]->block ||
          !are_neighbours(halves[0], halves[1]))
        continue;
      const auto owner = std::find_if(access + 1, accesses_.end(), [&](const SiteCode& later) {
        return later.instructions.empty() && later.site->kind == access->site->kind &&
               later.site->width == halves[1]->width() &&
               layout_.line(later.line).block > layout_.line(access->line).block;
      });
      if (owner == accesses_.end()) continue;
      owner->instructions = {halves[1]};
      access->instructions.pop_back();
    }
  }

  // An access with no instruction was merged, repeated an earlier one or was of no use, unless something says
  // otherwise.
  bool is_surely_dropped(const SiteCode& access, const std::vector<SiteCode>& block) const {
    const AccessKind kind = access.site->kind;
    return !strays_.contains(kind) &&
           (kind == AccessKind::load || std::ranges::any_of(block, [kind](const SiteCode& other) {
              return other.site->kind == kind && !other.instructions.empty();
            }));
  }

  // Outside loops and calls, only the two sides of a branch can hold copies of an access. So instructions that run
  // together are all one copy.
  IssuedWidths widths_of(const SiteCode& access) const {
    const bool may_repeat = layout_.line(access.line).loop >= 0 || access.site->function != kernel_.symbol;
    if (may_repeat || access.site->kind == AccessKind::atomic) return access.one_copy(access.instructions);
    IssuedWidths widths;
    for (const SassInstruction* instruction : access.instructions) {
      const SassInstruction& first = *access.instructions.front();
      if (instruction->block == first.block && instruction->guard == first.guard)
        widths.push_back(instruction->width());
    }
    return widths;
  }

  void lower_block(const std::vector<SiteCode>& block) {
    std::set<std::size_t> copies;
    for (const SiteCode& access : block) {
      Lowering& lowering = access.site->lowering;
      const IssuedWidths widths = widths_of(access);
      const auto is_among_them = [&](const SassInstruction* one) {
        return std::ranges::count(widths, access.one_copy({&one, 1}).front()) != 0;
      };
      lowering.exact =
          widths.empty() ? is_surely_dropped(access, block) : std::ranges::all_of(access.instructions, is_among_them);
      if (lowering.exact) lowering.copies = {widths};
      if (!widths.empty()) copies.insert(access.instructions.size() / widths.size());
    }
    // Some copies of this block lack an access that others have.
    if (copies.size() > 1 && layout_.line(block.front().line).loop >= 0)
      for (const SiteCode& access : block) access.site->lowering.exact = false;
  }

  void lower_loop(int index, const std::vector<SiteCode>& accesses) {
    const std::optional<Unrolling> unrolling = find_unrolling(layout_, index, accesses, code_);
    if (!unrolling) {
      // A second copy is only the head of a rotated loop; more may regroup the lanes.
      for (const SiteCode& access : accesses) access.site->lowering.exact &= access.instructions.size() <= 2;
      return;
    }
    const auto all_alike = [](const std::vector<IssuedWidths>& copies) {
      return std::ranges::adjacent_find(copies, std::not_equal_to{}) == copies.end();
    };
    const bool needs_replay = unrolling->regroups_lanes || !std::ranges::all_of(unrolling->copies, all_alike);
    const PtxLayout::Loop& loop = layout_.loop(index);
    const auto closing = sites_.find(loop.last);
    const bool replays = needs_replay && loop.single_exit && closing != sites_.end();
    const auto replay = [this](Site& site) {
      site.ordered = true;
      site.lowering.loop = static_cast<int>(kernel_.unrolled_loops.size());
    };

    for (std::size_t at = 0; at < accesses.size(); ++at) {
      Site& site = *accesses[at].site;
      if (accesses[at].instructions.empty()) continue;
      site.lowering.exact = replays || !needs_replay;
      site.lowering.copies = unrolling->copies[at];
      if (replays)
        replay(site);
      else
        site.lowering.copies.resize(1);
    }
    if (!replays) return;
    replay(*closing->second.front());
    kernel_.unrolled_loops.push_back({closing->second.front()->id, unrolling->versions});
  }

  const PtxLayout& layout_;
  KernelInfo& kernel_;
  std::span<const SassInstruction> code_;
  std::map<int, Instructions> lines_;
  std::map<int, std::vector<Site*>> sites_;  // by line
  std::vector<SiteCode> accesses_;
  std::vector<Site*> missing_fragments_;  // loads of wmma that have no instruction
  std::set<const SassInstruction*> claimed_;
  std::set<AccessKind> strays_;  // some instruction of this kind is on a line that has no access
};

}  // namespace

void map_accesses(KernelInfo& kernel, int unit, const PtxLayout& layout, std::span<const SassInstruction> code) {
  Mapper mapper(layout, kernel, code);
  for (Site& site : kernel.sites)
    if (site.unit == unit) mapper.add(site);
  mapper.map();
}

}  // namespace bankshot::lowering
