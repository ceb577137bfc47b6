#include "checks/data_flow.hpp"

#include <algorithm>
#include <deque>
#include <set>
#include <vector>

#include "analysis/sheet.hpp"

namespace bankshot::checks {
namespace {

// Following every byte is slow, so a larger grid has this many of its blocks traced, and its last.
constexpr std::uint64_t most_traced = 16;
constexpr std::size_t least_reads_kept = 256;

std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15 + 1;
  return (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
}

// The compiler may charge a store to any line of its statement, so a line is known by its place among those that store.
std::vector<int> storing_lines(const KernelInfo& kernel) {
  std::set<int> lines;
  for (const Site& site : kernel.sites)
    if (writes(site.kind) && (site.space == Space::shared || site.space == Space::generic))
      lines.insert(site.source.line);
  return {lines.begin(), lines.end()};
}

// Each byte of shared memory remembers the store that wrote it: the thread, the line and the barriers before it. What a
// thread reads is a set of those, since a compiler may merge, split and repeat loads as it likes. It may also hand a
// thread's own store straight to its load, so those are left to the values that reach global memory.
class Tracer final : public SyncObserver {
 public:
  explicit Tracer(const analysis::Launch& launch) : launch_(launch), lines_(storing_lines(launch.kernel)) {}

  const DataFlow& digests() const { return digests_; }

  Events on_start(const std::byte* /*shared_memory*/, std::span<const std::uint64_t> blocks) override {
    const std::uint64_t all = launch_.config.grid.volume();
    const std::uint64_t every = all / most_traced | 1;  // odd, so that they are not all in one column of the grid
    const auto is_traced = [&](std::uint64_t block) { return block % every == 0 || block + 1 == all; };
    if (std::ranges::none_of(blocks, is_traced)) return {};
    const ClusterShape& shape = launch_.shape;
    cluster_ = blocks.front();
    bytes_.assign(std::size_t{shape.block_bytes} * shape.blocks, {});
    barriers_.assign(shape.blocks, 0);
    reads_.assign(std::size_t{warp_size} * shape.warps_per_block * shape.blocks, {});
    return {Event::shared_access, Event::global_write, Event::transfer, Event::synchronisation};
  }

  void on_end() override {
    for (int block = 0; block < std::ssize(barriers_); ++block) on_block_sync(block);
    barriers_.clear();
  }

  void on_read(const MemoryAccess& access) override {
    const Site& site = access.site();
    if (access.pattern.space != Space::shared || site.kind == AccessKind::atomic || site.kind == AccessKind::mbarrier)
      return;
    for (const int lane : each_lane(access.pattern.lanes)) {
      const std::uint32_t thread = access.warp * warp_size + lane;
      std::vector<std::uint32_t>& reads = reads_[thread];
      for (const Byte& byte : bytes_at(access.address(lane), site.width)) {
        if (byte.thread == thread || (!reads.empty() && reads.back() == byte.store)) continue;
        if (reads.size() == reads.capacity() && reads.size() >= least_reads_kept) make_room(reads);
        reads.push_back(byte.store);
      }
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
      const auto store = static_cast<std::uint32_t>(store_by(site, access.warp, thread) >> 32);
      // Atomics add up, in any order.
      for (Byte& byte : bytes_at(access.address(lane), site.width))
        byte = site.kind == AccessKind::atomic ? Byte{byte.store + store} : Byte{store, thread};
    }
  }

  void on_transfer(const BulkTransfer& transfer) override {
    const Site& site = *transfer.issuer.site;
    if (transfer.space != Space::shared || !writes(site.kind)) return;
    const auto store = static_cast<std::uint32_t>(store_by(site, transfer.issuer.warp, nobody) >> 32);
    for (const Extent& range : transfer.ranges) std::ranges::fill(bytes_at(range.begin, range.bytes), Byte{store});
  }

  void on_block_sync(int block) override {
    const std::size_t threads = std::size_t{warp_size} * launch_.shape.warps_per_block;
    for (std::size_t thread = block * threads; thread < (block + 1) * threads; ++thread) {
      std::vector<std::uint32_t>& reads = reads_[thread];
      drop_repeats(reads);
      const std::uint64_t reader = mix(mix(cluster_, thread), barriers_[block]);
      for (const std::uint64_t store : reads) digests_.origins += mix(reader, store);
      reads.clear();
    }
    ++barriers_[block];
  }

 private:
  static constexpr std::uint32_t nobody = ~0U;

  struct Byte {
    std::uint32_t store = 0;
    std::uint32_t thread = nobody;
  };

  static void drop_repeats(std::vector<std::uint32_t>& reads) {
    std::ranges::sort(reads);
    reads.erase(std::ranges::unique(reads).begin(), reads.end());
  }

  static void make_room(std::vector<std::uint32_t>& reads) {
    drop_repeats(reads);
    reads.reserve(2 * reads.size());
  }

  std::uint64_t store_by(const Site& site, int warp, std::uint32_t thread) const {
    const auto line = std::ranges::lower_bound(lines_, site.source.line) - lines_.begin();
    return mix(mix(thread + 1ULL, line), barriers_[warp / launch_.shape.warps_per_block]);
  }

  std::span<Byte> bytes_at(std::uint64_t address, std::uint32_t size) {
    return address + size <= bytes_.size() ? std::span(bytes_).subspan(address, size) : std::span<Byte>();
  }

  const analysis::Launch& launch_;
  std::vector<int> lines_;
  DataFlow digests_;
  std::uint64_t cluster_ = 0;
  std::vector<Byte> bytes_;
  std::vector<std::uint64_t> barriers_;            // that each block has passed
  std::vector<std::vector<std::uint32_t>> reads_;  // of each thread, since the last barrier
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
