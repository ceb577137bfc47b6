#include "values/member_bounds.hpp"

#include <algorithm>
#include <set>
#include <string>

#include "machine/fault.hpp"
#include "model/facts/misuse.hpp"
#include "model/text.hpp"
#include "values/struct_variables.hpp"

namespace bankshot::values {
namespace {

using machine::Member;
using machine::Provenance;
using Home = StructVariable::Home;

std::vector<MemberUse> member_uses_in(Tokens tokens) {
  std::vector<MemberUse> uses;
  for (std::size_t index = 0; index < tokens.size(); ++index)
    if (const auto use = member_use_at(tokens, index)) uses.push_back(*use);
  return uses;
}

// The compiler may make one access of the two arms of a choice, and its line is then that of either.
bool may_choose_member(const SourceText& file, int line, std::string_view variable) {
  constexpr int reach = 6;
  const Tokens near = file.lines(line - reach, line + reach);
  std::set<std::string_view> members;
  for (const MemberUse& use : member_uses_in(near))
    if (use.variable == variable) members.insert(use.member);
  return members.size() > 1 && std::ranges::any_of(near, [](const ptx::Token& token) {
           return token.text == "else" || token.text == "?" || token.text == "case" || token.text == "continue";
         });
}

class MemberFinder {
 public:
  MemberFinder(machine::Program& program, SourceTexts& sources, const machine::GlobalMemory& memory)
      : info_(program.info), flows_(*program.flows), sources_(sources), memory_(memory) {}

  void describe(const Site& site) {
    const SourceText& file = sources_[site.source.file];
    const int line = site.source.line;
    const SourceText::Function* function = file.function_at(line);
    if (function == nullptr) return;
    const std::vector<MemberUse> uses = member_uses_in(file.lines(line, line));
    for (const MemberUse& use : uses) {
      if (!use.is_indexed) continue;
      const auto [entry, is_new] = variables_.try_emplace({function, use.variable});
      if (is_new) entry->second = find_struct_variable(file, *function, use.variable);
      if (!entry->second || !is_home_of(*entry->second, use.variable, site)) continue;
      if (!may_choose_member(file, line, use.variable))
        flows_.by_site[site.id].structure = structure_of(*entry->second, use.variable, uses);
      return;
    }
  }

 private:
  static machine::Structure structure_of(const StructVariable& variable, std::string_view name,
                                         const std::vector<MemberUse>& uses) {
    machine::Structure structure{variable.layout.members, variable.layout.bytes, variable.is_sealed};
    for (Member& member : structure.members) {
      for (const MemberUse& use : uses) {
        if (use.variable != name || use.member != member.name) continue;
        // A line that takes an address may mean to go on from there.
        if (use.takes_address) return {};
        member.is_named = true;
        member.is_indexed |= use.is_indexed;
      }
      member.name = format("{}{}{}", name, variable.home == Home::parameter ? "->" : ".", member.name);
    }
    return structure;
  }

  bool is_home_of(const StructVariable& variable, std::string_view name, const Site& site) const {
    const Provenance& from = flows_.by_site[site.id].provenance;
    const std::uint64_t bytes = variable.layout.bytes;
    switch (variable.home) {
      case Home::shared: {
        const auto array = std::ranges::find(info_.shared_arrays, from.start, &SharedArray::address);
        return from.kind == Provenance::Kind::shared && array != info_.shared_arrays.end() && array->name == name &&
               array->bytes % bytes == 0;
      }
      case Home::dynamic_shared: return from.dynamic_name == variable.array;
      case Home::parameter:
        return from.kind == Provenance::Kind::parameter && site.stack.size() == 1 &&
               variable.parameters == info_.parameters.size() &&
               from.start == info_.parameters[variable.parameter].offset;
      case Home::device: {
        const auto home = from.kind == Provenance::Kind::global ? memory_.find(from.start) : std::nullopt;
        return home && home->name == format("`{}`", name) && home->region.bytes % bytes == 0;
      }
      case Home::local: return from.kind == Provenance::Kind::local && from.bytes == bytes && is_only_local(site);
    }
    return false;
  }

  // Local variables have no names in PTX, only sizes.
  bool is_only_local(const Site& site) const {
    const Provenance& own = flows_.by_site[site.id].provenance;
    return std::ranges::none_of(info_.sites, [&](const Site& other) {
      const Provenance& from = flows_.by_site[other.id].provenance;
      return other.route == site.route && from.kind == own.kind && from.bytes == own.bytes && from.start != own.start;
    });
  }

  const KernelInfo& info_;
  machine::Flows& flows_;
  SourceTexts& sources_;
  const machine::GlobalMemory& memory_;
  std::map<std::pair<const SourceText::Function*, std::string_view>, std::optional<StructVariable>> variables_;
};

}  // namespace

void find_named_members(machine::Program& program, SourceTexts& sources, const machine::GlobalMemory& memory) {
  MemberFinder finder(program, sources, memory);
  for (const Site& site : program.info.sites)
    if (program.flows->by_site[site.id].provenance.kind != Provenance::Kind::unknown && !site.stack.empty() &&
        !site.stack.front().library)
      finder.describe(site);
}

bool MemberBounds::met_named(const Site& site) const {
  const auto visit = visits_.find(&site);
  return visit != visits_.end() && visit->second.met_named;
}

void MemberBounds::check_lane(const machine::Warp& warp, const Site& site, Space space,
                              const machine::Structure& structure, Visit& visit, Spot spot) {
  const auto touches = [&](const Member& member) {
    return spot.offset < member.offset + member.bytes && member.offset < spot.offset + site.width;
  };
  // A vector may begin in the member before.
  auto own = std::ranges::find_if(structure.members, [&](const Member& one) { return one.is_named && touches(one); });
  if (own == structure.members.end()) own = std::ranges::find_if(structure.members, touches);
  if (own == structure.members.end() || visit.first == &*own) return;

  const facts::Thread thread = machine::thread_of(warp, spot.lane);
  const auto report = [&](const Member& meant, const Member& hit, facts::Thread stray, std::uint64_t offset) {
    sightings_.add(site, FindingKind::out_of_bounds, [&] {
      return facts::MemberOverrun{
          stray, site.kind, space, meant.name, meant.bytes, static_cast<std::int64_t>(offset - meant.offset), hit.name};
    });
  };
  visit.met_named |= own->is_named;
  if (visit.first == nullptr) {
    visit = {&*own, thread, spot.offset, visit.met_named};
    const auto meant = std::ranges::find_if(structure.members, &Member::is_indexed);
    if (!own->is_named && structure.is_sealed && meant != structure.members.end())
      report(*meant, *own, thread, spot.offset);
  } else if (visit.first->is_indexed) {
    report(*visit.first, *own, thread, spot.offset);
  } else if (own->is_indexed) {
    report(*own, *visit.first, visit.thread, visit.offset);
  }
}

}  // namespace bankshot::values
