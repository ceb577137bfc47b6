#include "driver/checks/graph_sources.hpp"

#include <malloc.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <vector>

#include "driver/range_map.hpp"
#include "driver/status.hpp"

namespace bankshot::driver::graph_sources {
namespace {

struct Watched {
  std::recursive_mutex mutex;
  bool busy = false;  // the bookkeeping frees memory too
  RangeMap<std::optional<HostStack>> regions;
};

std::atomic<Watched*> watched = nullptr;
// Around all that is watched, so that most calls of free() take no lock.
std::atomic<std::uint64_t> lowest = ~std::uint64_t{0}, highest = 0;

void with_regions(const auto& body) {
  Watched* state = watched;
  if (state == nullptr) return;
  const std::scoped_lock lock(state->mutex);
  if (std::exchange(state->busy, true)) return;
  body(state->regions);
  state->busy = false;
}

}  // namespace

void watch(Region region) {
  if (watched == nullptr) watched = new Watched;
  with_regions([&](auto& regions) { regions.assign(region, std::nullopt); });
  lowest = std::min(lowest.load(), region.begin);
  highest = std::max(highest.load(), region.begin);
}

std::optional<HostStack> freed_by(Region region) {
  std::optional<HostStack> call;
  with_regions(
      [&](auto& regions) { regions.visit({region.begin, 1}, [&](Region, const auto& freed) { call = freed; }); });
  return call;
}

bool is_dead_stack(Region region, const void* caller_frame) {
  static thread_local const Region stack = [] {
    pthread_attr_t attributes;
    void* bottom = nullptr;
    std::size_t bytes = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return Region{};
    pthread_attr_getstack(&attributes, &bottom, &bytes);
    pthread_attr_destroy(&attributes);
    return Region{address_of(bottom), bytes};
  }();
  return stack.holds(address_of(caller_frame), 1) && stack.holds(region.begin, 1) &&
         region.begin < address_of(caller_frame);
}

void on_free(void* block) {
  if (block == nullptr || address_of(block) > highest) return;
  const Region freed{address_of(block), malloc_usable_size(block)};
  if (freed.begin + freed.bytes <= lowest) return;
  with_regions([&](auto& regions) {
    std::vector<Region> hit;
    regions.visit(freed, [&](Region part, const auto& earlier) {
      if (!earlier) hit.push_back(part);
    });
    for (const Region part : hit) regions.assign(part, HostStack::here());
  });
}

void stop_watching() { watched = nullptr; }

}  // namespace bankshot::driver::graph_sources
