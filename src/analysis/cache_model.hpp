#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "analysis/sectored_cache.hpp"
#include "analysis/sheet.hpp"

namespace bankshot::analysis {

// Estimates what global accesses cost below L1, and sets that against the device's roofline.
//
// Each block has its share of an L1 to itself. What misses there is kept, for a sample of the lines that shrinks as the
// launch grows, and played through an L2 in the order of the blocks. Neither depends on which thread ran a block.
class CacheModel final : public Observer {
 public:
  explicit CacheModel(const Launch& launch);

  Events needs() const override { return {Event::block}; }
  bool traces(std::uint64_t /*block*/) const override { return wanted_; }
  void on_traced_access(const WarpAccess& access) override;
  void on_block(const BlockWork& work) override { l1_by_block_.erase(work.block); }
  void merge(const CacheModel& other);
  // Needs the record's flops and bulk traffic.
  void report(Sheet& sheet);

 private:
  struct Request {
    std::uint64_t block = 0;
    std::uint64_t tag = 0;
    std::uint8_t sectors = 0;
    std::uint8_t rarity = 0;  // the line is in every sample of one in 2^rarity or more
    bool reads = false;
    bool writes = false;
    bool streaming = false;
  };

  void on_line(const WarpAccess& access, SectoredCache& l1, std::uint64_t tag, std::uint8_t sectors);
  void thin_out();

  bool wanted_;
  std::uint64_t l1_lines_ = 0;
  std::unordered_map<std::uint64_t, SectoredCache> l1_by_block_;
  std::uint64_t l1_sectors_ = 0;
  std::uint64_t l1_hits_ = 0;
  std::uint64_t l2_sectors_ = 0;
  std::vector<Request> sample_;
  int rarity_ = 0;  // the least in the sample
};

}  // namespace bankshot::analysis
