#include "checks/races/shadow.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>
#include <utility>

namespace bankshot::checks {
namespace {

constexpr std::size_t first_chunk_bytes = 4 << 10, largest_chunk_bytes = 1 << 20;
// With the page's own table, and the other checks' bits for its bytes, that makes three times its size.
constexpr std::int64_t room_for_page = Shadow::page_bytes * 5 / 2;

// The system gives large blocks as pages of zeros that take no memory until they are touched.
template <typename T>
T* allocate_zeroed(std::size_t count) {
  void* memory = std::calloc(count, sizeof(T));
  if (memory == nullptr) throw std::bad_alloc();
  return static_cast<T*>(memory);
}

}  // namespace

Shadow::Shadow(Region region, ShadowRoom* room)
    : room_(room),
      first_page_(region.begin >> page_shift),
      pages_(allocate_zeroed<std::atomic<Page*>>((region.bytes >> page_shift) + 2)) {}

bool Shadow::claim(std::size_t bytes) {
  if (room_ == nullptr) return true;
  const bool fits = room_->bytes >= static_cast<std::int64_t>(bytes);
  if (fits)
    room_->bytes -= static_cast<std::int64_t>(bytes);
  else
    room_->ran_out = true;
  return fits;
}

template <typename T>
T* Shadow::take(std::size_t count) {
  const std::size_t bytes = count * sizeof(T);
  if (chunk_used_ + bytes > chunk_bytes_) {
    chunk_bytes_ = std::max(bytes, std::clamp(2 * chunk_bytes_, first_chunk_bytes, largest_chunk_bytes));
    chunks_.emplace_back(allocate_zeroed<std::byte>(chunk_bytes_));
    chunk_used_ = 0;
  }
  return reinterpret_cast<T*>(&chunks_.back()[std::exchange(chunk_used_, chunk_used_ + bytes)]);
}

Shadow::Plane& Shadow::make_plane(std::uint64_t address, int index) {
  const std::scoped_lock lock(mutex_);
  std::atomic<Page*>& slot = pages_[(address >> page_shift) - first_page_];
  if (slot == nullptr) {
    slot.store(take<Page>(1), std::memory_order_release);
    if (room_ != nullptr) room_->bytes += room_for_page;
  }
  Page& page = *slot;
  if (page.planes[index] == nullptr) {
    page.planes[index].store(take<Plane>(1), std::memory_order_release);
    page.used.store(page.used | std::uint64_t{1} << index, std::memory_order_release);
  }
  return *page.planes[index];
}

Shadow::Cell* Shadow::make_way(Plane& plane, int way, int shift) {
  const std::scoped_lock lock(mutex_);
  const std::size_t count = page_bytes >> shift;
  if (plane.cells[way] == nullptr && claim(count * sizeof(Cell)))
    plane.cells[way].store(all_cells_.emplace_back(take<Cell>(count), count).data(), std::memory_order_release);
  return plane.cells[way];
}

Shadow::Crowd* Shadow::crowd(Plane& plane, int shift) {
  if (Crowd* crowd = plane.crowd) return crowd;
  const std::scoped_lock lock(mutex_);
  if (plane.crowd == nullptr && claim((page_bytes >> shift) * sizeof(std::vector<Stamp>))) {
    crowds_.emplace_back().by_cell.resize(page_bytes >> shift);
    plane.crowd = &crowds_.back();
  }
  return plane.crowd;
}

void Shadow::prefetch(AccessClass kind, const MemoryAccess& access) const {
  if (access.pattern.span < page_bytes) return;
  const int shift = std::countr_zero(access.site().width);
  for (const int lane : each_lane(access.pattern.lanes)) {
    const Page* page = find_page(access.address(lane));
    const Plane* plane = page == nullptr ? nullptr : page->planes[plane_index(kind, shift)].load();
    for (int way = 0; plane != nullptr && way < ways && plane->cells[way] != nullptr; ++way)
      __builtin_prefetch(plane->cells[way] + cell_index(access.address(lane), shift));
  }
}

void Shadow::clear() {
  for (const std::span<Cell> cells : all_cells_) std::memset(static_cast<void*>(cells.data()), 0, cells.size_bytes());
  for (Crowd& crowd : crowds_)
    for (std::vector<Stamp>& stamps : crowd.by_cell) stamps.clear();
}

}  // namespace bankshot::checks
