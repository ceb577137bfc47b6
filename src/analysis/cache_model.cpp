#include "analysis/cache_model.hpp"

#include <algorithm>
#include <bit>

#include "model/sector_rule.hpp"

namespace bankshot::analysis {
namespace {

constexpr std::size_t most_requests = 1 << 18;

// From the place in the allocation, so that the sample is the same wherever the allocation lies.
std::uint8_t rarity_of(std::uint64_t tag, Region region) {
  std::uint64_t hash = (tag - region.begin / cache_line_bytes + region.bytes) * 0x9e3779b97f4a7c15;
  hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
  return static_cast<std::uint8_t>(std::countl_zero(hash));
}

// DRAM is read two sectors at a time.
constexpr std::uint8_t with_partners(std::uint8_t sectors) {
  return sectors | (sectors & 0b0101) << 1 | (sectors & 0b1010) >> 1;
}

int count_of(unsigned sectors) { return std::popcount(sectors); }

}  // namespace

CacheModel::CacheModel(const Launch& launch) : wanted_(launch.options.cache_model) {
  if (!launch.options.cache_model) return;
  const Occupancy occupancy = occupancy_of(launch.device, demand_of(launch.kernel, launch.config));
  const std::uint64_t per_multiprocessor = (launch.config.grid.volume() - 1) / launch.device.multiprocessors + 1;
  const std::uint64_t neighbours = std::clamp<std::uint64_t>(occupancy.blocks, 1, per_multiprocessor);
  l1_lines_ =
      (launch.device.l1_bytes - occupancy.blocks * occupancy.allocated_shared_bytes) / neighbours / cache_line_bytes;
}

void CacheModel::on_traced_access(const WarpAccess& access) {
  const std::vector<IssuedWidths>& copies = access.site->lowering.copies;
  if (access.space != Space::global || (copies.size() == 1 && copies.front().empty())) return;
  SectoredCache& l1 = l1_by_block_.try_emplace(access.block, l1_lines_).first->second;
  for (LaneMask rest = access.lanes; rest != 0;) {
    const std::uint64_t tag = access.address[first_lane(rest)] / cache_line_bytes;
    std::uint8_t sectors = 0;
    for (const int lane : each_lane(rest)) {
      if (access.address[lane] / cache_line_bytes != tag) continue;
      sectors |= 1U << access.address[lane] % cache_line_bytes / sector_bytes;
      rest &= ~lane_bit(lane);
    }
    on_line(access, l1, tag, sectors);
  }
}

void CacheModel::on_line(const WarpAccess& access, SectoredCache& l1, std::uint64_t tag, std::uint8_t sectors) {
  const Site& site = *access.site;
  const bool streaming = site.cache == CacheHint::cs || site.cache == CacheHint::lu;
  const bool bypasses = site.strong || site.cache == CacheHint::cg || site.cache == CacheHint::cv;
  std::uint8_t hits = 0;
  if (!bypasses) {
    SectoredCache::Line& line = l1.touch(tag, streaming);
    hits = line.present & sectors;
    line.present |= sectors;
  }
  l1_sectors_ += count_of(sectors);
  l1_hits_ += count_of(hits);

  const std::uint8_t onward = writes(site.kind) ? sectors : sectors & ~hits;  // L1 writes through
  l2_sectors_ += count_of(onward);
  const std::uint8_t rarity = rarity_of(tag, access.region);
  if (onward == 0 || rarity < rarity_) return;
  sample_.push_back({access.block, tag, onward, rarity, site.kind != AccessKind::store, writes(site.kind), streaming});
  thin_out();
}

void CacheModel::thin_out() {
  while (sample_.size() > most_requests) {
    ++rarity_;
    std::erase_if(sample_, [this](const Request& request) { return request.rarity < rarity_; });
  }
}

void CacheModel::merge(const CacheModel& other) {
  l1_sectors_ += other.l1_sectors_;
  l1_hits_ += other.l1_hits_;
  l2_sectors_ += other.l2_sectors_;
  rarity_ = std::max(rarity_, other.rarity_);
  sample_.insert(sample_.end(), other.sample_.begin(), other.sample_.end());
  std::erase_if(sample_, [this](const Request& request) { return request.rarity < rarity_; });
  thin_out();
}

void CacheModel::report(Sheet& sheet) {
  if (!sheet.launch.options.cache_model) return;
  const DeviceProfile& device = sheet.launch.device;
  std::ranges::stable_sort(sample_, {}, &Request::block);
  SectoredCache l2(device.l2_bytes / cache_line_bytes >> rarity_);
  std::uint64_t read = 0, written = 0;
  for (const Request& request : sample_) {
    SectoredCache::Line& line = l2.touch(request.tag, request.streaming);
    const std::uint8_t fetched = request.reads ? with_partners(request.sectors & ~line.present) & ~line.present : 0;
    read += count_of(fetched);
    line.present |= fetched | request.sectors;
    if (request.writes) {
      written += count_of(request.sectors & ~line.dirty);
      line.dirty |= request.sectors;
    }
  }

  MemoryRecord& memory = sheet.record.memory;
  CacheRecord& cache = memory.cache_estimate.emplace();
  cache.l1_hit_percent = l1_sectors_ == 0 ? 0 : 100.0 * l1_hits_ / l1_sectors_;
  cache.l2_bytes = sheet.scaled(l2_sectors_) * sector_bytes + memory.bulk_bytes;
  cache.dram_read_bytes = (sheet.scaled(read) << rarity_) * sector_bytes;
  cache.dram_write_bytes = (sheet.scaled(written) << rarity_) * sector_bytes;

  const double flops = std::max<double>(memory.flops + memory.tensor_flops, 1);
  const double clocks = std::max(1.0 * memory.flops, 1.0) / device.fp32_flops_per_clock +
                        1.0 * memory.tensor_flops / device.tensor_flops_per_clock;
  const double peak = flops / clocks * device.multiprocessors * device.clock_khz * 1e3;
  cache.flops_per_dram_byte =
      (memory.flops + memory.tensor_flops) / std::max<double>(cache.dram_read_bytes + cache.dram_write_bytes, 1);
  cache.ridge_flops_per_byte = peak / device.dram_bytes_per_second;
  cache.bound = sheet.record.time.bound;
}

}  // namespace bankshot::analysis
