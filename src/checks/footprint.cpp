#include "checks/footprint.hpp"

#include <algorithm>
#include <bit>
#include <deque>
#include <map>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "analysis/sheet.hpp"
#include "checks/sparse_bitmap.hpp"

namespace bankshot::checks {
namespace {

using Manner = std::tuple<AccessKind, std::string_view, std::optional<std::uint64_t>>;

Manner manner_of(const Site& site) { return {site.kind, site.opcode, site.use.constant}; }

// By site: the first that does the same on the same line. The copies in an unrolled loop each touch a ragged part of
// what is one range together.
std::vector<std::uint32_t> representatives_of(const KernelInfo& kernel) {
  std::vector<std::uint32_t> representatives(kernel.sites.size());
  std::map<std::tuple<int, Manner, std::string_view>, std::uint32_t> first;
  for (const Site& site : kernel.sites)
    if (site.kind != AccessKind::none && site.space != Space::shared)
      representatives[site.id] =
          first.try_emplace({site.source.line, manner_of(site), site.source.file}, site.id).first->second;
  return representatives;
}

// What one CPU thread has seen touched: for each kind of access and allocation, a bit for every element.
class Canvas {
 public:
  // The site that stands for those like it, whether before the dependency wait, and where the allocation begins.
  using Key = std::tuple<std::uint32_t, bool, std::uint64_t>;

  explicit Canvas(const std::vector<std::uint32_t>& representatives)
      : representatives_(representatives), strokes_(representatives.size()) {}

  // A site's accesses mostly walk on in equal steps, and many warps make the same walk. It is painted when it ends.
  void add(const MemoryAccess& access, bool early) {
    Stroke& stroke = strokes_[access.site().id];
    Walk& walk = stroke.walk;
    if (walk.pattern == &access.pattern && stroke.early == early) {
      if (walk.count == 1) walk.step = access.base - walk.first;
      if (access.base == walk.first + walk.count * walk.step) {
        ++walk.count;
        return;
      }
    }
    start_walk(stroke, access, early);
  }

  void add(const BulkTransfer& transfer, bool early) {
    const Site& site = *transfer.issuer.site;
    Stroke& stroke = strokes_[site.id];
    choose_bitmap(stroke, site, transfer.allocation, early);
    for (const auto [begin, bytes] : transfer.ranges) stroke.bitmap->add(begin - stroke.origin, bytes);
  }

  std::map<Key, SparseBitmap>& finish() {
    for (Stroke& stroke : strokes_) end_walk(stroke);
    return bitmaps_;
  }

  static int element_shift(const Site& site) { return site.width == 0 ? 0 : std::countr_zero(site.width); }

 private:
  struct Walk {
    const LanePattern* pattern = nullptr;
    std::uint64_t first = 0;
    std::uint64_t step = 0;
    std::uint64_t count = 0;

    bool operator==(const Walk&) const = default;
  };

  struct Stroke {
    Walk walk{};
    bool early = false;
    SparseBitmap* bitmap = nullptr;
    std::uint64_t origin = 0;
  };

  [[gnu::noinline]] void start_walk(Stroke& stroke, const MemoryAccess& access, bool early) {
    end_walk(stroke);
    choose_bitmap(stroke, access.site(), access.pattern.region, early);
    if (access.pattern.lasting)
      stroke.walk = {&access.pattern, access.base, 0, 1};
    else
      paint(stroke, access.pattern, access.base);
  }

  void choose_bitmap(Stroke& stroke, const Site& site, Region allocation, bool early) {
    if (stroke.bitmap != nullptr && stroke.origin == allocation.begin && stroke.early == early) return;
    stroke.bitmap = &bitmaps_[{representatives_[site.id], early, allocation.begin}];
    stroke.origin = allocation.begin;
    stroke.early = early;
  }

  void end_walk(Stroke& stroke) {
    Walk walk = std::exchange(stroke.walk, {});
    if (walk.step == 0) walk.count = std::min<std::uint64_t>(walk.count, 1);
    if (walk.count > short_walk && !stroke.early) {
      painted_.resize(remembered_walks);
      const std::uint64_t hash = (walk.first + reinterpret_cast<std::uint64_t>(walk.pattern)) * 0x9e3779b97f4a7c15;
      if (std::exchange(painted_[(hash >> 32) % remembered_walks], walk) == walk) return;
    }
    for (std::uint64_t index = 0; index < walk.count; ++index)
      paint(stroke, *walk.pattern, walk.first + index * walk.step);
  }

  static void paint(const Stroke& stroke, const LanePattern& pattern, std::uint64_t base) {
    const int shift = element_shift(*pattern.site);
    const auto element = [&](int lane) { return ((base + pattern.offsets[lane]) >> shift) - (stroke.origin >> shift); };
    constexpr int half = warp_size / 2;
    using enum LanePattern::Shape;
    switch (pattern.shape) {
      case consecutive: return stroke.bitmap->add(element(0), warp_size);
      case uniform: return stroke.bitmap->add(element(0));
      case half_runs:
      case half_points:
        for (const int lane : {0, half}) stroke.bitmap->add(element(lane), pattern.shape == half_runs ? half : 1);
        return;
      default: stroke.bitmap->add_each(warp_size, element);  // inactive lanes repeat an active one
    }
  }

  static constexpr std::uint64_t short_walk = 8;
  static constexpr std::size_t remembered_walks = 4096;

  const std::vector<std::uint32_t>& representatives_;
  std::vector<Stroke> strokes_;  // by site
  std::vector<Walk> painted_;    // by hash
  std::map<Key, SparseBitmap> bitmaps_;
};

// A warp is after the dependency wait once it has run it, or has synchronised since another warp of its cluster did.
class ClusterFootprint final : public SyncObserver {
 public:
  ClusterFootprint(Canvas& canvas, const ClusterShape& shape, bool may_start_early)
      : canvas_(canvas),
        shape_(shape),
        may_start_early_(may_start_early),
        early_(static_cast<std::size_t>(shape.blocks) * shape.warps_per_block) {}

  Events on_start(const std::byte* /*shared_memory*/, std::span<const std::uint64_t> /*blocks*/) override {
    Events events{Event::global_read, Event::global_write, Event::transfer};
    if (!may_start_early_) return events;
    std::ranges::fill(early_, 1);
    someone_waited_ = false;
    events.add(Event::synchronisation);
    return events;
  }

  void on_read(const MemoryAccess& access) override { canvas_.add(access, early_[access.warp] != 0); }
  void on_write(const MemoryAccess& access) override { canvas_.add(access, early_[access.warp] != 0); }
  void on_transfer(const BulkTransfer& transfer) override {
    if (transfer.space == Space::global) canvas_.add(transfer, early_[transfer.issuer.warp] != 0);
  }

  void on_dependency_wait(const Actor& actor) override {
    someone_waited_ = true;
    early_[actor.warp] = 0;
  }
  void on_pass(const Actor& actor, SyncObject /*object*/) override {
    if (someone_waited_) early_[actor.warp] = 0;
  }
  void on_block_sync(int block) override {
    if (someone_waited_) std::fill_n(&early_[block * shape_.warps_per_block], shape_.warps_per_block, 0);
  }

 private:
  Canvas& canvas_;
  const ClusterShape& shape_;
  bool may_start_early_;
  bool someone_waited_ = false;
  std::vector<std::uint8_t> early_;  // by warp
};

class FootprintAnalysis final : public analysis::Analysis {
 public:
  FootprintAnalysis(const analysis::Launch& launch, Footprint& footprint) : launch_(launch), footprint_(footprint) {
    for (std::size_t thread = 0; thread < launch.cpu_threads; ++thread) canvases_.emplace_back(representatives_);
  }

  SyncObserver* add_sync_observer(std::size_t cpu_thread) override {
    return &clusters_.emplace_back(canvases_[cpu_thread], launch_.shape, launch_.config.programmatic);
  }

  void report(analysis::Sheet& sheet) override {
    constexpr std::uint64_t most_ranges = 1 << 20;  // the history of streams takes some 200 bytes for each
    std::uint64_t ranges = 0;
    auto& all = canvases_.front().finish();
    for (std::size_t thread = 1; thread < canvases_.size(); ++thread)
      for (const auto& [key, bitmap] : canvases_[thread].finish()) all[key].merge(bitmap);
    if (count_runs(all) > most_ranges) join_lines(all);
    for (const auto& [key, bitmap] : all) {
      const Site& site = launch_.kernel.sites[std::get<0>(key)];
      const int shift = Canvas::element_shift(site);
      const std::uint64_t origin = std::get<2>(key) >> shift;
      bitmap.for_each_run([&, early = std::get<1>(key)](std::uint64_t first, std::uint64_t count) {
        if (++ranges <= most_ranges) footprint_.push_back({{(origin + first) << shift, count << shift}, &site, early});
      });
    }
    if (ranges > most_ranges)
      sheet.record.gaps.push_back(
          {GapKind::not_checked, "races with other streams and the host, for some scattered bytes"});
  }

 private:
  using Bitmaps = std::map<Canvas::Key, SparseBitmap>;

  static std::uint64_t count_runs(const Bitmaps& bitmaps) {
    std::uint64_t runs = 0;
    for (const auto& [key, bitmap] : bitmaps) bitmap.for_each_run([&](std::uint64_t, std::uint64_t) { ++runs; });
    return runs;
  }

  // Lines that each take a member of an array of structs make one range together. The first then stands for them all.
  void join_lines(Bitmaps& bitmaps) const {
    const std::deque<Site>& sites = launch_.kernel.sites;
    if (std::ranges::count(sites, "griddepcontrol.launch_dependents", &Site::opcode) != 0) return;
    std::map<std::tuple<Manner, bool, std::uint64_t>, SparseBitmap*> first;
    for (auto& [key, bitmap] : bitmaps) {
      const auto [id, early, allocation] = key;
      if (sites[id].strong) continue;
      const auto [entry, is_first] = first.try_emplace({manner_of(sites[id]), early, allocation}, &bitmap);
      if (!is_first) entry->second->merge(std::exchange(bitmap, {}));
    }
  }

  const analysis::Launch& launch_;
  Footprint& footprint_;
  std::vector<std::uint32_t> representatives_ = representatives_of(launch_.kernel);
  std::deque<Canvas> canvases_;  // by CPU thread
  std::deque<ClusterFootprint> clusters_;
};

}  // namespace

std::unique_ptr<analysis::Analysis> record_footprint(const analysis::Launch& launch, Footprint& footprint) {
  const bool is_needed = launch.options.looks_for(FindingKind::race) || launch.options.looks_for(FindingKind::numeric);
  return is_needed ? std::make_unique<FootprintAnalysis>(launch, footprint) : nullptr;
}

}  // namespace bankshot::checks
