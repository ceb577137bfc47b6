#pragma once

#include <cstdint>
#include <utility>

#include "analysis/example.hpp"
#include "analysis/sheet.hpp"
#include "analysis/site_map.hpp"

namespace bankshot::analysis {

// Counts the requests and sectors of global memory, and explains those that neighbouring addresses would have saved.
class Coalescing final : public Observer {
 public:
  Events needs() const override { return {Event::issue, Event::bulk_access}; }
  void on_issue(const WarpAccess& access, std::uint32_t width, std::uint64_t times) override;
  void on_bulk_access(const BulkAccess& access) override {
    if (access.space != Space::shared) sites_[*access.site].bulk = true;
  }
  void merge(const Coalescing& other) { sites_.merge(other.sites_); }
  // Weighs the waste against the record's bulk traffic too, so that is to be there already.
  void report(Sheet& sheet) const;

  struct Tally {
    std::uint64_t requests = 0;
    std::uint64_t sectors = 0;
    std::uint64_t wasted = 0;
    std::uint32_t starts = 0;  // bit b: some warp's lane 0 was, or would have been, b bytes into a sector
    bool bulk = false;
    // The lowest address that thread 0 used, in block 0 and in the first other block that was seen.
    std::uint64_t first_address = UINT64_MAX;
    std::pair<std::uint64_t, std::uint64_t> next_block_and_address{UINT64_MAX, 0};
    Example worst{};

    void merge(const Tally& other);
  };

 private:
  SiteMap<Tally> sites_;
};

}  // namespace bankshot::analysis
