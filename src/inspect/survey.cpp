#include "inspect/survey.hpp"

#include <array>
#include <utility>

#include "inspect/opcode.hpp"

namespace bankshot::inspect {
namespace {

std::span<const Extent> ranges_of(const MemoryAccess& access, PerLane<Extent>& storage) {
  std::size_t count = 0;
  if (access.pattern.shape == LanePattern::Shape::consecutive)
    storage[count++] = {access.begin(), access.pattern.span};
  else
    for (const int lane : each_lane(access.pattern.lanes))
      storage[count++] = {access.address(lane), access.site().width};
  return std::span(storage).first(count);
}

}  // namespace

Events Survey::ClusterSurvey::on_start(const std::byte* /*shared_memory*/, std::span<const std::uint64_t> blocks) {
  const analysis::Launch& launch = survey_.launch_;
  const auto [grid, extent] = std::pair(launch.config.grid, launch.config.cluster);
  const Dim3 corner = grid.index_of(blocks.front());
  const Dim3 clusters{grid.x / extent.x, grid.y / extent.y, grid.z / extent.z};
  cluster_ = clusters.position_of({corner.x / extent.x, corner.y / extent.y, corner.z / extent.z});
  gathers_ = cluster_ == 0 || cluster_ + 1 == clusters.volume();
  if (!gathers_) return {Event::global_write, Event::transfer};
  visits_.assign(launch.kernel.sites.size() * launch.shape.blocks * launch.shape.warps_per_block, 0);
  return {Event::global_read, Event::global_write, Event::transfer};
}

void Survey::ClusterSurvey::on_end() {
  const std::scoped_lock lock(survey_.mutex_);
  survey_.written_allocations.merge(written_allocations_);
  if (!writes_.ranges().empty()) survey_.writes[cluster_] = std::exchange(writes_, {});
  if (gathers_) survey_.evidence[cluster_] = std::exchange(evidence_, {});
}

void Survey::ClusterSurvey::on_write(const MemoryAccess& access) {
  written_allocations_.insert(access.pattern.region.begin);
  PerLane<Extent> storage;
  if (survey_.watched_.holds(access.end() - 1, 1))
    for (const auto [begin, bytes] : ranges_of(access, storage)) writes_.add({begin, bytes});
  if (gathers_) gather(access);
}

void Survey::ClusterSurvey::on_transfer(const BulkTransfer& transfer) {
  if (transfer.space != Space::global || transfer.ranges.empty()) return;
  if (gathers_) gather(*transfer.issuer.site, transfer.issuer.warp, transfer.ranges);
  if (!bankshot::writes(transfer.issuer.site->kind)) return;
  written_allocations_.insert(transfer.allocation.begin);
  for (const auto [begin, bytes] : transfer.ranges)
    if (survey_.watched_.holds(begin + bytes - 1, 1)) writes_.add({begin, bytes});
}

void Survey::ClusterSurvey::gather(const MemoryAccess& access) {
  PerLane<Extent> storage;
  Evidence* first = gather(access.site(), access.warp, ranges_of(access, storage));
  if (first == nullptr || first->site != &access.site()) return;
  for (const int lane : each_lane(access.pattern.lanes))
    first->first_of_thread[access.warp * warp_size + lane] = access.address(lane);
}

// Null unless this is the warp's first time at the site.
Evidence* Survey::ClusterSurvey::gather(const Site& site, int warp, std::span<const Extent> ranges) {
  const int array = survey_.arrays_.find(ranges.front().begin, &site);
  if (array == Arrays::none) return nullptr;
  Evidence& evidence = evidence_[array];
  const auto add_to = [&](ByteSet& set) {
    for (const auto [begin, bytes] : ranges) set.add({begin, bytes});
  };
  if (survey_.arrays_.has_shape(array) && survey_.arrays_.views[array].type != ElementType::unknown) return nullptr;
  add_to(evidence.all);
  const std::size_t visit = warp * survey_.launch_.kernel.sites.size() + site.id;
  constexpr int pieces_of_a_fragment = 8;  // wmma makes several accesses for one instruction
  if (visits_[visit] == (site.for_tensor_cores ? pieces_of_a_fragment : 1)) return nullptr;
  ++visits_[visit];

  if (evidence.site == nullptr) {
    evidence.site = &site;
    evidence.warp = warp;
    add_to(evidence.first_access);
  }
  add_to(evidence.at_first);
  if (warp == evidence.warp) add_to(evidence.first_warp);
  if (!is_floating(evidence.type)) evidence.type = Opcode(site.opcode).input().elements.type;
  return &evidence;
}

}  // namespace bankshot::inspect
