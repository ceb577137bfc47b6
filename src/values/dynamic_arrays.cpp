#include "values/dynamic_arrays.hpp"

#include <set>
#include <string_view>

#include "machine/flows.hpp"
#include "model/facts/misuse.hpp"

namespace bankshot::values {
namespace {

constexpr std::uint32_t word_bytes = 4;

}  // namespace

DynamicArrays::DynamicArrays(const machine::Grid& grid, Sightings& sightings) : grid_(grid), sightings_(sightings) {
  std::set<std::string_view> names;
  for (const machine::SiteFlow& site : grid.program.flows->by_site)
    if (!site.provenance.dynamic_name.empty()) names.insert(site.provenance.dynamic_name);
  watches_ = names.size() > 1;
}

void DynamicArrays::reset() {
  if (watches_) words_.assign(std::size_t{grid_.shape.block_bytes} * grid_.shape.blocks / word_bytes, {});
}

const std::string& DynamicArrays::name_at(const Site* site) const {
  return grid_.program.flows->by_site[site->id].provenance.dynamic_name;
}

void DynamicArrays::note(const MemoryAccess& access) {
  const Site& site = access.site();
  const std::string& name = name_at(&site);
  for (const int lane : each_lane(access.pattern.lanes))
    for (std::uint64_t address = access.address(lane); address < access.address(lane) + site.width;
         address += word_bytes) {
      Word& word = words_[address / word_bytes];
      if (writes(site.kind)) {
        if (word.writer != nullptr && name_at(word.writer) != name) word.victim = word.writer;
        word = name.empty() ? Word{} : Word{&site, word.victim};
      } else if (word.victim != nullptr && name_at(word.victim) == name) {
        const auto describe = [&] {
          const std::uint64_t offset = address % grid_.shape.block_bytes - grid_.shared_arrays.back().address;
          return facts::AliasedDynamicArrays{name_at(word.writer), name, offset, word.victim->stack, site.stack};
        };
        return sightings_.add(*word.writer, FindingKind::out_of_bounds, describe, Severity::warning);
      }
    }
}

}  // namespace bankshot::values
