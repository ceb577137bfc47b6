#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "checks/races/roles.hpp"
#include "checks/races/stamp.hpp"

namespace bankshot::checks {

// Aligned bytes that one cell of a shadow can stand for.
struct Piece {
  std::uint64_t address = 0;
  int shift = 0;    // of their number
  Stamp lanes = 0;  // the field

  std::uint64_t bytes() const { return std::uint64_t{1} << shift; }
};

// What the shadows of a launch's global memory may still take. Each page that they cover adds to it.
struct ShadowRoom {
  std::atomic<std::int64_t> bytes = 160 << 20;
  std::atomic<bool> ran_out = false;
};

// The accesses that some memory has seen. Each page has a plane of cells for every class of access and size of piece
// that occurs in it, so a coalesced access of a whole warp takes one cell and nothing is ever split. CPU threads use
// the cells without locks: each is one word.
class Shadow {
 public:
  static constexpr int page_shift = 12;
  static constexpr std::uint64_t page_bytes = 1 << page_shift;
  static constexpr int largest_shift = 10;
  static constexpr int sizes = largest_shift + 1;
  static constexpr int ways = 4;

  using Cell = std::atomic<Stamp>;

  // For the cells of a plane that more unordered accesses have touched than there are ways.
  struct Crowd {
    std::mutex mutex;
    std::vector<std::vector<Stamp>> by_cell;
  };

  struct Plane {
    std::array<std::atomic<Cell*>, ways> cells;  // a cell is empty in all ways after the first that it is empty in
    std::atomic<Crowd*> crowd;
  };

  struct Page {
    std::atomic<std::uint64_t> used;  // a bit for each plane
    std::array<std::atomic<Plane*>, std::size_t{access_classes} * sizes> planes;
  };

  static constexpr int plane_index(AccessClass access, int shift) { return static_cast<int>(access) * sizes + shift; }
  static constexpr std::uint64_t planes_of(std::uint8_t classes) {
    std::uint64_t planes = 0;
    for (int access = 0; access < access_classes; ++access)
      if ((classes >> access & 1) != 0) planes |= ((std::uint64_t{1} << sizes) - 1) << (access * sizes);
    return planes;
  }
  static std::size_t cell_index(std::uint64_t address, int shift) { return address % page_bytes >> shift; }

  // Without `room` it has no limit.
  explicit Shadow(Region region, ShadowRoom* room = nullptr);

  // Null if nothing in it has been recorded.
  Page* find_page(std::uint64_t address) const {
    return pages_[(address >> page_shift) - first_page_].load(std::memory_order_acquire);
  }
  Plane& plane(AccessClass access, const Piece& piece) {
    const int index = plane_index(access, piece.shift);
    const Page* page = find_page(piece.address);
    Plane* plane = page == nullptr ? nullptr : page->planes[index].load(std::memory_order_acquire);
    return plane != nullptr ? *plane : make_plane(piece.address, index);
  }
  // These give null when there is no room.
  Cell* cell(Plane& plane, int way, const Piece& piece) {
    Cell* cells = plane.cells[way].load(std::memory_order_acquire);
    if (cells == nullptr) cells = make_way(plane, way, piece.shift);
    return cells == nullptr ? nullptr : cells + cell_index(piece.address, piece.shift);
  }
  Crowd* crowd(Plane& plane, int shift);

  // The cells of lanes that are far apart are each a miss in the CPU's caches, and this lets the misses overlap.
  void prefetch(AccessClass kind, const MemoryAccess& access) const;

  // Not while other threads use it.
  void clear();

 private:
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };

  Plane& make_plane(std::uint64_t address, int index);
  Cell* make_way(Plane& plane, int way, int shift);
  bool claim(std::size_t bytes);
  template <typename T>
  T* take(std::size_t count);

  ShadowRoom* room_;
  std::uint64_t first_page_;
  std::unique_ptr<std::atomic<Page*>[], Free> pages_;

  std::mutex mutex_;
  std::vector<std::unique_ptr<std::byte[], Free>> chunks_;
  std::size_t chunk_bytes_ = 0;
  std::size_t chunk_used_ = 0;
  std::vector<std::span<Cell>> all_cells_;
  std::deque<Crowd> crowds_;
};

}  // namespace bankshot::checks
