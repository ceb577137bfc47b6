#pragma once

#include <cstdint>
#include <map>
#include <set>

#include "analysis/sheet.hpp"
#include "analysis/site_map.hpp"
#include "model/shared_use.hpp"

namespace bankshot::analysis {

// Records the distinct patterns of the accesses to each shared array, for the search for a better layout.
//
// Folded events say how often each pattern occurs in the whole grid, but not where in the array. That comes from a few
// traced blocks. A site with very many patterns keeps those with the lowest hashes, which is a fair sample and the same
// one whichever thread saw what.
class AccessPatterns final : public Observer {
 public:
  explicit AccessPatterns(const Launch& launch);

  Events needs() const override { return {Event::issue, Event::bulk_access}; }
  bool traces(std::uint64_t block) const override;
  void on_traced_access(const WarpAccess& access) override;
  void on_issue(const WarpAccess& access, std::uint32_t width, std::uint64_t times) override;
  void on_bulk_access(const BulkAccess& access) override {
    if (access.space == Space::shared) bulk_arrays_.insert(access.region.begin);
  }
  void merge(const AccessPatterns& other);
  void report(Sheet& sheet) const;

  struct Seen {
    AccessPattern pattern{};  // without its source; the bases are those of traced blocks
    std::uint64_t array = 0;
    std::uint64_t first_block = ~std::uint64_t{0};
    std::uint32_t first_base = 0;
  };

  struct Tally {
    std::map<std::uint64_t, Seen> by_hash{};
    double times = 0;  // of the patterns that were not kept, too

    void merge(const Tally& other);
  };

 private:
  std::uint64_t traced_every_ = 0;  // 0 for no block
  SiteMap<Tally> sites_;
  std::set<std::uint64_t> bulk_arrays_;  // by address
};

}  // namespace bankshot::analysis
