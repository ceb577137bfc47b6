#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "machine/addresses.hpp"
#include "machine/grid.hpp"
#include "values/mark.hpp"

namespace bankshot::values {

// The bytes of a cluster's shared memory that are unwritten, or that were given a marked value.
class SharedMarks {
 public:
  SharedMarks(const machine::Grid& grid, bool starts_unwritten);

  void reset();

  bool any_in(Region bytes) const;
  bool any_in(const MemoryAccess& access) const { return marked_words_ != 0 && search(access); }
  // A bit for each byte of an aligned access.
  std::uint32_t marked(std::uint64_t address, std::uint32_t bytes) const {
    return words_[address / bytes_per_word] >> address % bytes_per_word & low_bits(bytes);
  }
  // Of a marked byte. Null if it was never written.
  const Mark* stored_at(std::uint64_t address) const;

  void clear(Region bytes);
  void clear(const MemoryAccess& access);
  void store(std::uint64_t address, std::uint32_t bytes, const Mark& mark);

 private:
  bool search(const MemoryAccess& access) const;
  void clear_word(std::uint64_t word, std::uint32_t mask);

  std::vector<std::uint32_t> fresh_;
  int fresh_marked_words_ = 0;
  std::vector<std::uint32_t> words_;
  int marked_words_ = 0;
  std::unordered_map<std::uint64_t, Mark> stored_;  // for each four bytes
};

// The same for the stacks of one warp.
class LocalMarks {
 public:
  void reset() {
    if (has_stored()) stored_ = {};
  }
  bool has_stored() const { return !stored_.empty(); }
  void set(LaneMask lanes, Region bytes, bool written);

  std::uint32_t marked(int lane, std::uint64_t address, std::uint32_t bytes) const {
    const std::uint64_t word = word_of(address);
    return word < words_.size() ? words_[word][lane] >> address % bytes_per_word & low_bits(bytes) : 0;
  }
  const Mark* stored_at(int lane, std::uint64_t address) const;

  void clear(int lane, std::uint64_t address, std::uint32_t bytes) {
    if (const std::uint64_t word = word_of(address); word < words_.size())
      words_[word][lane] &= ~(low_bits(bytes) << address % bytes_per_word);
  }
  void store(int lane, std::uint64_t address, std::uint32_t bytes, Mark mark);

 private:
  static std::uint64_t word_of(std::uint64_t address) { return (address - machine::stack_origin) / bytes_per_word; }
  static std::uint64_t key_of(int lane, std::uint64_t address) { return address / 4 * warp_size + lane; }

  std::vector<PerLane<std::uint32_t>> words_;
  std::unordered_map<std::uint64_t, Mark> stored_;
};

}  // namespace bankshot::values
