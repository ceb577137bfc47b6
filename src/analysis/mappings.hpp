#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "analysis/sheet.hpp"
#include "analysis/site_map.hpp"
#include "model/tile_mapping.hpp"

namespace bankshot::analysis {

// Finds tiles that are written through one mapping and read through another, from a few accesses of the first block.
class Mappings final : public Observer {
 public:
  explicit Mappings(const Launch& launch) : has_tiles_(!launch.kernel.shared_arrays.empty()) {}

  Events needs() const override { return {Event::bulk_access}; }
  // The analysis of access patterns traces this block anyway.
  bool traces(std::uint64_t block) const override { return block == 0 && has_tiles_; }

  void on_traced_access(const WarpAccess& access) override;
  void on_bulk_access(const BulkAccess& access) override;
  void merge(const Mappings& other) { sites_.merge(other.sites_); }
  void report(Sheet& sheet) const;

  struct Tally {
    Region array{};
    std::uint64_t begin = ~std::uint64_t{0};
    std::uint64_t end = 0;
    std::vector<LaneOffsets> accesses{};
    std::map<int, int> kept_of_warp{};
    bool permutes_source = false;  // a cp.async, whose swizzle may be on its global side
    std::map<std::pair<std::uint64_t, std::uint32_t>, std::uint64_t> boxes{};  // bytes, by start and hardware swizzle

    void merge(const Tally& other);
  };

 private:
  bool has_tiles_;
  SiteMap<Tally> sites_;
};

}  // namespace bankshot::analysis
