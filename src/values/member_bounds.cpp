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

class MemberFinder {
 public:
  MemberFinder(const machine::Program& program, SourceTexts& sources, const machine::GlobalMemory& memory)
      : info_(program.info), flows_(*program.flows), memory_(memory), variables_(program.info, sources) {}

  machine::Structure describe(const Site& site) {
    const auto own = std::ranges::find(site.stack, false, &bankshot::Frame::library);
    const std::span frames(own, site.stack.end());
    if (frames.empty()) return {};
    auto [entry, is_new] = statements_.try_emplace(site.route);
    if (is_new) entry->second = variables_.mentions_at(frames, frames.front().source.line);
    const std::vector<Mention>& mentions = entry->second;

    const auto first = std::ranges::find_if(mentions, [&](const Mention& mention) {
      return !mention.path.empty() && mention.indexed_until && is_home_of(mention.variable, site);
    });
    if (first == mentions.end()) return {};
    const StructVariable& variable = *first->variable;
    const StructLayout* layout = variables_.layout_of(variable);
    if (layout == nullptr || !fits(variable, layout->bytes, site)) return {};
    machine::Structure structure{layout->members, layout->bytes, true, flows_.by_site[site.id].structure.is_indexed};
    for (const Mention& mention : mentions)
      if (!add(structure, mention, variable, site)) return {};
    if (std::ranges::none_of(structure.members, &Member::is_indexed) || may_choose_member(frames, variable)) return {};
    for (Member& member : structure.members) member.name = variable.prefix + member.name;
    return structure;
  }

 private:
  // False if it may reach the struct in another way than by the name of a member.
  bool add(machine::Structure& structure, const Mention& mention, const StructVariable& variable,
           const Site& site) const {
    if (mention.variable == nullptr) structure.is_sealed = false;
    if (!is_home_of(mention.variable, site)) return true;
    // Local variables have no names in PTX, so any other that is indexed could be the site's.
    if (mention.variable != &variable)
      return flows_.by_site[site.id].provenance.kind == Provenance::Kind::local && !mention.indexed_until;
    bool is_member = false;
    for (Member& member : structure.members) {
      if (mention.path != member.name && !mention.path.starts_with(member.name + '.')) continue;
      const bool is_indexed = mention.indexed_until >= member.name.size();
      is_member = true;
      // The `top` of `items[top++]` is at a fixed address.
      member.is_named |= member.is_array || mention.indexed_until || !structure.is_indexed ||
                         room_for(variable, site) != structure.bytes;
      member.is_indexed |= is_indexed && member.is_array;
      structure.is_sealed &= is_indexed == member.is_array;
    }
    return is_member && !mention.may_go_on;
  }

  // The compiler may make one access of the two arms of a choice, and its line is then that of either.
  bool may_choose_member(std::span<const bankshot::Frame> frames, const StructVariable& variable) {
    constexpr int reach = 6;
    for (; !frames.empty(); frames = frames.subspan(1)) {
      const int line = frames.front().source.line;
      if (!variables_.has_choice(frames.front(), line - reach, line + reach)) continue;
      std::set<std::string> members;
      for (int near = line - reach; near <= line + reach; ++near)
        for (const Mention& mention : variables_.mentions_at(frames, near))
          if (mention.variable == &variable && !mention.path.empty()) members.insert(mention.path);
      if (members.size() > 1) return true;
    }
    return false;
  }

  bool is_parameter_itself(const StructVariable& variable, const Provenance& from) const {
    return from.kind == Provenance::Kind::global &&
           from.start == flows_.parameters + info_.parameters[variable.parameter].offset;
  }

  bool is_home_of(const StructVariable* variable, const Site& site) const {
    if (variable == nullptr) return false;
    const Provenance& from = flows_.by_site[site.id].provenance;
    switch (variable->home) {
      case Home::shared: {
        const auto array = std::ranges::find(info_.shared_arrays, from.start, &SharedArray::address);
        return from.kind == Provenance::Kind::shared && array != info_.shared_arrays.end() &&
               array->name == variable->name;
      }
      case Home::dynamic_shared: return from.dynamic_name == variable->name;
      case Home::pointed_to:
        return from.kind == Provenance::Kind::parameter && from.start == info_.parameters[variable->parameter].offset;
      case Home::device: {
        const auto home = from.kind == Provenance::Kind::global ? memory_.find(from.start) : std::nullopt;
        return home && home->name == format("`{}`", variable->name);
      }
      case Home::parameter: return is_parameter_itself(*variable, from) || from.kind == Provenance::Kind::local;
      case Home::local: return from.kind == Provenance::Kind::local;
    }
    return false;
  }

  // The size of the variable; 0 where only a pointer is known.
  std::uint64_t room_for(const StructVariable& variable, const Site& site) const {
    const Provenance& from = flows_.by_site[site.id].provenance;
    switch (variable.home) {
      case Home::shared: return std::ranges::find(info_.shared_arrays, from.start, &SharedArray::address)->bytes;
      case Home::device: return memory_.region_at(from.start).bytes;
      case Home::parameter:
      case Home::local:
        return from.kind == Provenance::Kind::local ? from.bytes : info_.parameters[variable.parameter].bytes;
      default: return 0;
    }
  }

  // The size of the memory shows whether the type was understood, and which local variable is the site's.
  bool fits(const StructVariable& variable, std::uint64_t bytes, const Site& site) const {
    // A parameter that is indexed is often copied to local memory first, by stores that are on no line of their own.
    if (variable.home == Home::parameter && site.kind != AccessKind::load) return false;
    const std::uint64_t room = room_for(variable, site);
    return variable.home == Home::parameter || variable.home == Home::local ? room == bytes : room % bytes == 0;
  }

  const KernelInfo& info_;
  const machine::Flows& flows_;
  const machine::GlobalMemory& memory_;
  StructVariables variables_;
  std::map<std::uint32_t, std::vector<Mention>> statements_;  // by route
};

}  // namespace

void find_named_members(machine::Program& program, SourceTexts& sources, const machine::GlobalMemory& memory) {
  MemberFinder finder(program, sources, memory);
  for (const Site& site : program.info.sites)
    if (machine::SiteFlow& flow = program.flows->by_site[site.id];
        site.width != 0 && flow.provenance.kind != Provenance::Kind::unknown)
      flow.structure = finder.describe(site);
}

bool MemberBounds::met_named(const Site& site) const {
  const auto visit = visits_.find(&site);
  return visit != visits_.end() && visit->second.met_named;
}

bool MemberBounds::is_off_by_one(const Site& site) const {
  const auto visit = visits_.find(&site);
  return visit != visits_.end() && visit->second.off_by_one;
}

void MemberBounds::check_lane(const machine::Warp& warp, const Site& site, Space space,
                              const machine::Structure& structure, Visit& visit, Spot spot) {
  const auto touches = [&](const Member& member) {
    return spot.offset < member.offset + member.bytes && member.offset < spot.offset + site.width;
  };
  // A vector may begin in the member before.
  auto own = std::ranges::find_if(structure.members, [&](const Member& one) { return one.is_named && touches(one); });
  if (own == structure.members.end()) own = std::ranges::find_if(structure.members, touches);
  const bool just_past = structure.is_indexed && own != structure.members.begin() && own != structure.members.end() &&
                         own[-1].is_indexed && spot.offset == own[-1].offset + own[-1].bytes;
  visit.off_by_one = just_past && (visit.first == nullptr || visit.off_by_one);
  if (own == structure.members.end() || (visit.first != nullptr && visit.first->name == own->name)) return;

  const facts::Thread thread = machine::thread_of(warp, spot.lane);
  const auto report = [&](const Member& meant, const Member& hit, facts::Thread stray, std::uint64_t offset) {
    // What lies before a member lies after that of the struct in front, and the nearer is the likelier.
    if (spot.follows_another && offset < meant.offset &&
        offset + structure.bytes - (meant.offset + meant.bytes) < meant.offset - offset)
      offset += structure.bytes;
    sightings_.add(site, FindingKind::out_of_bounds, [&] {
      return facts::MemberOverrun{
          stray, site.kind, space, meant.name, meant.bytes, static_cast<std::int64_t>(offset - meant.offset), hit.name};
    });
  };
  visit.met_named |= own->is_named;
  if (visit.first == nullptr) {
    visit = {&*own, thread, spot.offset, visit.met_named, visit.off_by_one};
    // An index more often runs past the end than before the start.
    auto meant = std::ranges::find_if(structure.members, &Member::is_indexed);
    for (auto other = meant; other < own; ++other) meant = other->is_indexed ? other : meant;
    if (!own->is_named && structure.is_sealed) report(*meant, *own, thread, spot.offset);
  } else if (visit.first->is_indexed) {
    report(*visit.first, *own, thread, spot.offset);
  } else if (own->is_indexed) {
    report(*own, *visit.first, visit.thread, visit.offset);
  }
}

}  // namespace bankshot::values
