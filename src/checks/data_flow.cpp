#include "checks/data_flow.hpp"

#include <algorithm>
#include <deque>
#include <vector>

#include "analysis/sheet.hpp"

namespace bankshot::checks {
namespace {

// Following every byte is slow, so a larger grid has this many of its blocks traced, and its last.
constexpr std::uint64_t most_traced = 16;

std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15 + 1;
  return (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
}

// Each byte of shared memory remembers who wrote it: the thread, the barriers before that, and its place among all the
// bytes that the thread has stored. Each thread's loads, in their order, make a chain of those. Counting bytes keeps
// the chain the same where the compiler merges neighbouring accesses, though not where it moves or drops one.
class Tracer final : public SyncObserver {
 public:
  explicit Tracer(const analysis::Launch& launch) : launch_(launch) {}

  const DataFlow& digests() const { return digests_; }

  Events on_start(const std::byte* /*shared_memory*/, std::span<const std::uint64_t> blocks) override {
    const std::uint64_t all = launch_.config.grid.volume(), sampled = launch_.options.sample_blocks;
    // Odd, so that they are not all in one column of the grid.
    const std::uint64_t every = (sampled != 0 ? std::min(sampled, all) : all) / most_traced | 1;
    const auto is_traced = [&](std::uint64_t block) { return block % every == 0 || block + 1 == all; };
    if (std::ranges::none_of(blocks, is_traced)) return {};
    const ClusterShape& shape = launch_.shape;
    cluster_ = blocks.front();
    origins_.assign(std::size_t{shape.block_bytes} * shape.blocks, 0);
    barriers_.assign(shape.blocks, 0);
    threads_.assign(std::size_t{warp_size} * shape.warps_per_block * shape.blocks, {});
    return {Event::shared_access, Event::global_write, Event::transfer, Event::synchronisation};
  }

  void on_end() override {
    for (std::size_t thread = 0; thread < threads_.size(); ++thread)
      digests_.origins += mix(mix(cluster_, thread), threads_[thread].chain);
    threads_.clear();
  }

  void on_read(const MemoryAccess& access) override {
    const Site& site = access.site();
    // How often a thread polls a flag is chance.
    if (access.pattern.space != Space::shared || site.kind == AccessKind::atomic || site.kind == AccessKind::mbarrier ||
        (site.strong && site.use.polled))
      return;
    const std::uint64_t barriers = barriers_of(access.warp);
    for (const int lane : each_lane(access.pattern.lanes)) {
      std::uint64_t& chain = threads_[access.warp * warp_size + lane].chain;
      for (const std::uint32_t origin : origins_at(access.address(lane), site.width))
        chain = mix(chain, barriers << 32 | origin);
    }
  }

  void on_writing(const MemoryAccess& access, const std::byte* values) override {
    if (access.pattern.space != Space::global || values == nullptr) return;
    const std::uint32_t width = access.site().width;
    for (const int lane : each_lane(access.pattern.lanes)) {
      const std::uint64_t offset = access.address(lane) - access.pattern.region.begin;
      for (std::uint32_t i = 0; i < width; ++i)
        digests_.values += mix(mix(cluster_, offset + i), std::to_integer<std::uint64_t>(values[lane * width + i]));
    }
  }

  void on_write(const MemoryAccess& access) override {
    const Site& site = access.site();
    if (access.pattern.space != Space::shared || site.kind == AccessKind::mbarrier) return;
    for (const int lane : each_lane(access.pattern.lanes)) {
      const std::uint32_t thread = access.warp * warp_size + lane;
      const std::uint32_t writer = writer_of(thread, access.warp);
      // Atomics add up, in any order.
      for (std::uint32_t& origin : origins_at(access.address(lane), site.width))
        origin = writer + (site.kind == AccessKind::atomic ? origin : threads_[thread].stored_bytes++);
    }
  }

  void on_transfer(const BulkTransfer& transfer) override {
    if (transfer.space != Space::shared || !writes(transfer.issuer.site->kind)) return;
    for (const Extent& range : transfer.ranges)
      std::ranges::fill(origins_at(range.begin, range.bytes), writer_of(~transfer.issuer.warp, transfer.issuer.warp));
  }

  void on_block_sync(int block) override { ++barriers_[block]; }

 private:
  struct Thread {
    std::uint64_t chain = 0;
    std::uint32_t stored_bytes = 0;
  };

  std::uint64_t barriers_of(int warp) const { return barriers_[warp / launch_.shape.warps_per_block]; }

  std::uint32_t writer_of(std::uint32_t thread, int warp) const {
    return static_cast<std::uint32_t>(mix(mix(1, thread), barriers_of(warp)) >> 32);
  }

  std::span<std::uint32_t> origins_at(std::uint64_t address, std::uint32_t size) {
    return address + size <= origins_.size() ? std::span(origins_).subspan(address, size) : std::span<std::uint32_t>();
  }

  const analysis::Launch& launch_;
  DataFlow digests_;
  std::uint64_t cluster_ = 0;
  std::vector<std::uint32_t> origins_;   // of each byte
  std::vector<std::uint64_t> barriers_;  // that each block has passed
  std::vector<Thread> threads_;
};

class Digest final : public analysis::Analysis {
 public:
  explicit Digest(const analysis::Launch& launch) : launch_(launch) {}

  SyncObserver* add_sync_observer(std::size_t /*cpu_thread*/) override {
    return launch_.options.digest_results ? &tracers_.emplace_back(launch_) : nullptr;
  }

  void report(analysis::Sheet& sheet) override {
    for (const Tracer& tracer : tracers_) {
      sheet.record.data_flow.origins += tracer.digests().origins;
      sheet.record.data_flow.values += tracer.digests().values;
    }
  }

 private:
  const analysis::Launch& launch_;
  std::deque<Tracer> tracers_;
};

}  // namespace

std::unique_ptr<analysis::Analysis> digest_data_flow(const analysis::Launch& launch) {
  return std::make_unique<Digest>(launch);
}

}  // namespace bankshot::checks
