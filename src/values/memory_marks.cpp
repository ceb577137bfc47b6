#include "values/memory_marks.hpp"

#include <algorithm>

namespace bankshot::values {

SharedMarks::SharedMarks(const machine::Grid& grid, bool starts_unwritten)
    : fresh_(std::size_t{grid.shape.block_bytes} * grid.shape.blocks / bytes_per_word + 1) {
  for (int rank = 0; starts_unwritten && rank < grid.shape.blocks; ++rank)
    for (const SharedArray& array : grid.shared_arrays) {
      if (array.symbol.empty()) continue;  // the system's own
      for_each_word(rank * grid.shape.block_bytes + array.address, array.bytes,
                    [this](std::uint64_t word, std::uint32_t mask) { fresh_[word] |= mask; });
    }
  fresh_marked_words_ = static_cast<int>(std::ssize(fresh_) - std::ranges::count(fresh_, 0U));
}

void SharedMarks::reset() {
  words_ = fresh_;
  marked_words_ = fresh_marked_words_;
  if (!stored_.empty()) stored_ = {};
}

bool SharedMarks::any_in(Region bytes) const {
  std::uint32_t found = 0;
  for_each_word(bytes.begin, bytes.bytes,
                [&](std::uint64_t word, std::uint32_t mask) { found |= words_[word] & mask; });
  return found != 0;
}

// Most accesses are narrow and far from any mark. Padding is never written, so a wide one is looked at lane by lane.
bool SharedMarks::search(const MemoryAccess& access) const {
  constexpr std::uint32_t narrow = 512;
  constexpr int half = warp_size / 2;
  const std::uint32_t width = access.site().width;
  const auto in_run = [&](int lane, int lanes) {
    const std::uint64_t begin = access.address(lane), last = begin + std::uint64_t{width} * lanes - 1;
    std::uint32_t bits = words_[begin / bytes_per_word] & ~0U << begin % bytes_per_word, before = 0;
    for (std::uint64_t word = begin / bytes_per_word; word < last / bytes_per_word; bits = words_[++word])
      before |= bits;
    return (before | bits << (bytes_per_word - 1 - last % bytes_per_word)) != 0;
  };
  using enum LanePattern::Shape;
  switch (access.pattern.shape) {
    case consecutive: return in_run(0, warp_size);
    case uniform: return marked(access.begin(), width) != 0;
    case half_runs: return in_run(0, half) || in_run(half, half);
    case half_points: return (marked(access.address(0), width) | marked(access.address(half), width)) != 0;
    default: break;
  }
  std::uint32_t found = 0;
  if (access.pattern.span <= narrow) {
    for (std::uint64_t word = access.begin() / bytes_per_word; word * bytes_per_word < access.end(); ++word)
      found |= words_[word];
    if (found == 0) return false;
  }
  found = 0;
  for (int lane = 0; lane < warp_size; ++lane)
    found |= words_[access.address(lane) / bytes_per_word] >> access.address(lane) % bytes_per_word;
  return (found & low_bits(width)) != 0;
}

const Mark* SharedMarks::stored_at(std::uint64_t address) const {
  const auto found = stored_.find(address / 4);
  return found == stored_.end() ? nullptr : &found->second;
}

void SharedMarks::clear_word(std::uint64_t word, std::uint32_t mask) {
  if (words_[word] == 0) return;
  words_[word] &= ~mask;
  if (words_[word] == 0) --marked_words_;
}

void SharedMarks::clear(Region bytes) {
  if (marked_words_ == 0) return;
  for_each_word(bytes.begin, bytes.bytes, [this](std::uint64_t word, std::uint32_t mask) { clear_word(word, mask); });
}

void SharedMarks::clear(const MemoryAccess& access) {
  if (access.pattern.shape == LanePattern::Shape::consecutive) return clear({access.begin(), access.pattern.span});
  if (!any_in(access)) return;
  for (const int lane : each_lane(access.pattern.lanes))
    clear_word(access.address(lane) / bytes_per_word, low_bits(access.site().width)
                                                          << access.address(lane) % bytes_per_word);
}

void SharedMarks::store(std::uint64_t address, std::uint32_t bytes, const Mark& mark) {
  for (const int byte : each_lane(bytes)) {
    std::uint32_t& word = words_[(address + byte) / bytes_per_word];
    marked_words_ += word == 0 ? 1 : 0;
    word |= 1U << (address + byte) % bytes_per_word;
    stored_[(address + byte) / 4] = mark;
  }
}

void LocalMarks::set(LaneMask lanes, Region bytes, bool written) {
  if (!written) words_.resize(std::max(words_.size(), word_of(bytes.begin + bytes.bytes) + 1));
  for_each_word(bytes.begin - machine::stack_origin, bytes.bytes, [&](std::uint64_t word, std::uint32_t mask) {
    for (const int lane : each_lane(word < words_.size() ? lanes : 0))
      words_[word][lane] = written ? words_[word][lane] & ~mask : words_[word][lane] | mask;
  });
  if (written || stored_.empty()) return;
  for (std::uint64_t address = bytes.begin; address < bytes.begin + bytes.bytes; address += 4)
    for (const int lane : each_lane(lanes)) stored_.erase(key_of(lane, address));
}

const Mark* LocalMarks::stored_at(int lane, std::uint64_t address) const {
  const auto found = stored_.find(key_of(lane, address));
  return found == stored_.end() ? nullptr : &found->second;
}

void LocalMarks::store(int lane, std::uint64_t address, std::uint32_t bytes, Mark mark) {
  for (const int byte : each_lane(bytes)) {
    set(lane_bit(lane), {address + byte, 1}, false);
    stored_[key_of(lane, address + byte)] = mark;
  }
}

}  // namespace bankshot::values
