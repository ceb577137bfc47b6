#include <algorithm>
#include <bit>
#include <map>
#include <set>
#include <string_view>

#include "costs/suspects.hpp"
#include "model/facts/costs.hpp"
#include "model/sector_rule.hpp"

namespace bankshot::costs {
namespace {

using LocalCause = facts::LocalMemory::Cause;
using ActionKind = timing::Action::Kind;

// Less than this is a spill outside the loops, the arguments of printf, or the slow path of sinf.
constexpr double least_local_share = 0.02;
constexpr double least_gain_of_atomics = 0.15;
constexpr double least_atomics_on_a_sector = 64;
constexpr double least_by_one_lane_of_each_warp = 2048;  // a usual compromise, until the grid is large
constexpr double least_constant_addresses = 2;

// nvcc copies a parameter by storing to local memory what ld.param gave.
bool copies_a_parameter(const ptx::Body& body) {
  constexpr int least_stores = 4;
  std::set<std::string_view> parameters;
  int copies = 0, others = 0;
  for (const ptx::Statement& statement : body.statements) {
    const auto names = [&](std::size_t index) {
      const ptx::Operand& operand = statement.operands[index];
      return operand.elements.empty() ? std::vector{operand} : operand.elements;
    };
    if (statement.opcode.starts_with("ld.param"))
      for (const ptx::Operand& target : names(0)) parameters.insert(target.name);
    if (statement.opcode.starts_with("st.local")) ++(parameters.contains(names(1).front().name) ? copies : others);
  }
  return copies >= least_stores && copies > others;
}

const Site* site_on(const KernelInfo& kernel, int ptx_line) {
  const auto site = std::ranges::find(kernel.sites, ptx_line, &Site::ptx_line);
  return site == kernel.sites.end() ? nullptr : &*site;
}

}  // namespace

void find_local_memory(const Profile& profile, std::vector<Suspect>& suspects) {
  const KernelInfo& kernel = profile.launch.kernel;
  std::set<int> own_accesses;
  for (const Site& site : kernel.sites)
    if (site.kind != AccessKind::none && (site.space == Space::local || site.space == Space::generic))
      own_accesses.insert(site.ptx_line);

  std::map<bool, Group> groups;  // by whether the PTX asks for it
  for (const auto& [number, line] : profile.lines())
    if (line.local_bytes > 0) groups[own_accesses.contains(number)].add(number, line.local_bytes);

  for (const auto& [is_array, group] : groups) {
    if (profile.share_of(group.weight / (warp_size * sizeof(float))) < least_local_share) continue;
    const auto loads = [&](int line) { return profile.lines().at(line).statement->mnemonic() == "ld"; };
    if (is_array && std::ranges::none_of(group.lines, loads) &&
        !copies_a_parameter(profile.code.functions.front().body))
      continue;  // the arguments of printf
    LocalCause cause = LocalCause::spills;
    if (is_array)
      cause = copies_a_parameter(profile.code.functions.front().body) ? LocalCause::copied_parameter
                                                                      : LocalCause::indexed_array;
    const facts::LocalMemory facts{cause, profile.in_grid(group.weight), kernel.resources.local_bytes,
                                   kernel.resources.registers, kernel.max_block.has_value()};
    suspects.push_back({finding_in(profile.stack_at(group.heaviest), FindingKind::local_memory, facts),
                        cure_by({timing::Cause::local_memory, group.lines})});
  }
}

void find_contended_atomics(const Profile& profile, std::vector<Suspect>& suspects) {
  struct Atomics : Group {
    std::map<std::uint64_t, std::uint8_t> sectors{};  // by cache line
    std::set<const timing::BlockTrace*> blocks{};
    std::uint64_t visits = 0;  // of a sector by a warp
    bool irregular = false;
  };
  std::map<std::uint32_t, Atomics> routes;
  for (const auto& [number, line] : profile.lines()) {
    if (line.actions.empty() || line.actions.front().second->kind != ActionKind::atomic) continue;
    const Site* site = site_on(profile.launch.kernel, number);
    if (site == nullptr) continue;
    Atomics& atomics = routes[site->route];
    double bytes = 0;
    for (const auto& [block, action] : line.actions) {
      bytes += action->bytes;
      atomics.blocks.insert(block);
      atomics.irregular |= action->irregular;
      for (const timing::Line& touched : block->lines_of(*action)) {
        atomics.sectors[touched.tag] |= touched.sectors;
        atomics.visits += std::popcount(touched.sectors);
      }
    }
    atomics.add(number, bytes / site->width);
  }

  for (const auto& [route, atomics] : routes) {
    facts::AtomicContention facts{.atomics = profile.in_grid(atomics.weight)};
    for (const auto& [tag, sectors] : atomics.sectors) facts.sectors += std::popcount(sectors);
    const bool by_one_lane = atomics.weight <= static_cast<double>(atomics.visits) && facts.sectors == 1;
    const double least = by_one_lane ? least_by_one_lane_of_each_warp : least_atomics_on_a_sector;
    if (static_cast<double>(facts.atomics) < least * static_cast<double>(facts.sectors)) continue;
    // A block that adds to each word once, and comes to each sector once, has been reduced already, which is the cure.
    const std::uint64_t visits = facts.sectors * atomics.blocks.size(), words = visits * sector_bytes / sizeof(float);
    if (atomics.visits <= visits && atomics.weight <= static_cast<double>(words) && !atomics.irregular) continue;
    suspects.push_back({finding_in(profile.stack_at(atomics.heaviest), FindingKind::atomic_contention, facts),
                        cure_by({timing::Cause::atomic_contention, atomics.lines}), least_gain_of_atomics});
  }
}

void find_serialised_constants(const Profile& profile, std::vector<Suspect>& suspects) {
  struct Reads : Group {
    double count = 0;
  };
  std::map<std::vector<SourceLocation>, Reads> places;
  for (const auto& [number, line] : profile.lines()) {
    double addresses = 0;
    for (const auto& [block, action] : line.actions)
      if (action->kind == ActionKind::constant) addresses += action->wavefronts;
    const auto count = static_cast<double>(line.actions.size());
    if (addresses == 0 || addresses < least_constant_addresses * count) continue;
    Reads& reads = places[user_lines(profile.stack_at(number))];
    reads.add(number, addresses);
    reads.count += count;
  }
  for (const auto& [place, reads] : places)
    suspects.push_back({finding_in(profile.stack_at(reads.heaviest), FindingKind::serialised_constant,
                                   facts::SerialisedConstant{reads.weight / reads.count}),
                        cure_by({timing::Cause::serialised_constants, reads.lines})});
}

}  // namespace bankshot::costs
