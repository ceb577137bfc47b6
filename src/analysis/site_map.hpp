#pragma once

#include <cstdint>
#include <vector>

#include "model/site.hpp"

namespace bankshot::analysis {

// A tally for each site that ran. A launch pays only for those: most analyses see few of a kernel's sites.
template <typename Tally>
class SiteMap {
 public:
  // The reference lasts until the next call.
  Tally& operator[](const Site& site) {
    if (site.id >= slots_.size()) slots_.resize(site.id + 1);
    if (slots_[site.id] == 0) {
      entries_.push_back({&site, Tally{}});
      slots_[site.id] = static_cast<std::uint32_t>(entries_.size());
    }
    return entries_[slots_[site.id] - 1].tally;
  }

  void merge(const SiteMap& other) {
    for (const Entry& entry : other.entries_) (*this)[*entry.site].merge(entry.tally);
  }

  // Calls `visit(site, tally)` in the order of the sites, whichever ran first.
  template <typename Visit>
  void for_each(Visit visit) const {
    for (const std::uint32_t slot : slots_)
      if (slot != 0) visit(*entries_[slot - 1].site, entries_[slot - 1].tally);
  }

 private:
  struct Entry {
    const Site* site;
    Tally tally;
  };

  std::vector<std::uint32_t> slots_;  // by site: one more than its index in entries_
  std::vector<Entry> entries_;
};

}  // namespace bankshot::analysis
