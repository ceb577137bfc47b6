#include "timing/watcher.hpp"

#include <algorithm>

namespace bankshot::timing {

void WorkTotals::operator+=(const WorkTotals& more) {
  blocks += more.blocks;
  sum += more.sum;
  most = std::max(most, more.most);
}

bool Watcher::traces(std::uint64_t block) const { return std::ranges::binary_search(tracing_.blocks, block); }

void Watcher::on_traced_access(const WarpAccess& access) {
  if (const auto recorder = recorders_.find(access.block); recorder != recorders_.end())
    recorder->second.on_access(access);
}

void Watcher::on_block(const BlockWork& work) {
  totals_ += {1, work.warp_instructions, work.warp_instructions};
  const auto recorder = recorders_.find(work.block);
  if (recorder == recorders_.end()) return;
  traced_.push_back(recorder->second.finish(work.warp_instructions));
  recorders_.erase(recorder);
}

Events Watcher::Listener::on_start(const std::byte* /*shared_memory*/, std::span<const std::uint64_t> blocks) {
  const std::uint64_t block = blocks.front();
  if (!watcher_.traces(block)) return {};
  const Tracing& tracing = watcher_.tracing_;
  recorder_ = &watcher_.recorders_
                   .try_emplace(block, *tracing.anchors, tracing.sites, tracing.warps_per_block, block, tracing.room)
                   .first->second;
  return {Event::path, Event::transfer, Event::synchronisation};
}

}  // namespace bankshot::timing
