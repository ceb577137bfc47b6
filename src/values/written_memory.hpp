#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "model/memory_events.hpp"

namespace bankshot::values {

// The bytes of one allocation that have been written. The set only grows, and any thread may add to it.
class WrittenBytes {
 public:
  explicit WrittenBytes(Region region);
  WrittenBytes(const WrittenBytes&) = delete;
  WrittenBytes& operator=(const WrittenBytes&) = delete;
  ~WrittenBytes();

  Region region() const { return region_; }
  bool complete() const { return written_until(region_.begin + region_.bytes); }
  // A quick answer, which may be no although they all were.
  bool written_until(std::uint64_t end) const { return end <= first_gap_.load(std::memory_order_relaxed); }
  bool holds(Region bytes) const;
  // Those of the 32 bytes from `32 * word` that are not in the set.
  std::uint32_t missing(std::uint64_t word) const;

  void add(Region bytes);
  void add_to_word(std::uint64_t word, std::uint32_t mask);
  // Brings the quick answer up to date.
  void skip_written_start();

 private:
  using Word = std::atomic<std::uint32_t>;
  static constexpr std::uint64_t chunk_words = 8192;

  // A chunk has bits only once a part of it is written.
  struct Chunk {
    std::atomic<Word*> words = nullptr;
    std::atomic<bool> whole = false;
  };

  Region region_;
  std::uint64_t first_word_;
  std::uint64_t word_count_;
  std::atomic<std::uint64_t> first_gap_;
  std::vector<Chunk> chunks_;
};

// Which bytes of global memory have been written, by kernels, copies, fills or the host. Thread-safe.
class WrittenMemory final : public MemoryObserver {
 public:
  void on_allocate(Region region, MemoryKind kind) override;
  void on_release(Region region) override;
  void on_write(Region region) override;
  void on_copy(Region to, std::uint64_t from) override;

  // Before kernels run. The host writes managed memory unseen, so all of that counts once anything has touched it.
  void refresh();
  // For when writes went unobserved, as those of blocks that a sample leaves out do.
  void assume_all_written();

  // Null if the allocation at `address` is written all over, or is of a kind that is not followed.
  std::shared_ptr<WrittenBytes> find(std::uint64_t address) const;
  // It changes when an allocation ends, and what find() gave may then be out of date.
  std::uint64_t generation() const { return generation_.load(std::memory_order_relaxed); }

 private:
  using Allocations = std::map<std::uint64_t, std::shared_ptr<WrittenBytes>>;

  mutable std::mutex mutex_;
  Allocations incomplete_;
  Allocations untouched_managed_;
  mutable Allocations used_;  // since the last refresh
  std::atomic<std::uint64_t> generation_ = 1;
};

}  // namespace bankshot::values
