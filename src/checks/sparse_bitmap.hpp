#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

namespace bankshot::checks {

// A set of numbers, which takes memory only near those that are in it.
class SparseBitmap {
 public:
  void add(std::uint64_t number) { word(number / 64) |= std::uint64_t{1} << number % 64; }

  void add(std::uint64_t first, std::uint64_t count) {
    while (count > 0) {
      const std::uint64_t taken = std::min(count, 64 - first % 64);
      word(first / 64) |= ~std::uint64_t{0} >> (64 - taken) << first % 64;
      first += taken;
      count -= taken;
    }
  }

  // `number_at(0)` to `number_at(count - 1)`. Neighbours often share a word, which is then written once.
  void add_each(int count, auto number_at) {
    std::uint64_t index = number_at(0) / 64, bits = 0;
    for (int position = 0; position < count; ++position) {
      const std::uint64_t number = number_at(position);
      if (number / 64 != index) word(std::exchange(index, number / 64)) |= std::exchange(bits, 0);
      bits |= std::uint64_t{1} << number % 64;
    }
    word(index) |= bits;
  }

  void merge(const SparseBitmap& other) {
    other.for_each_word([this](std::uint64_t index, std::uint64_t bits) { word(index) |= bits; });
  }

  // Calls `visit(first, count)` for each longest run of numbers, in rising order.
  void for_each_run(auto visit) const {
    std::uint64_t first = 0, end = 0;
    for_each_word([&](std::uint64_t index, std::uint64_t bits) {
      while (bits != 0) {
        const int skipped = std::countr_zero(bits), length = std::countr_one(bits >> skipped);
        if (index * 64 + skipped != end) {
          if (end != first) visit(first, end - first);
          first = index * 64 + skipped;
        }
        end = index * 64 + skipped + length;
        bits &= bits + (std::uint64_t{1} << skipped);
      }
    });
    if (end != first) visit(first, end - first);
  }

 private:
  static constexpr std::uint64_t page_words = 512;
  using Page = std::array<std::uint64_t, page_words>;

  std::uint64_t& word(std::uint64_t index) {
    const std::uint64_t page = index / page_words;
    if (page >= pages_.size() || pages_[page] == nullptr) [[unlikely]]
      make_page(page);
    return (*pages_[page])[index % page_words];
  }

  [[gnu::noinline]] void make_page(std::uint64_t page) {
    if (page >= pages_.size()) pages_.resize(page + 1);
    pages_[page] = std::make_unique<Page>();
  }

  void for_each_word(auto visit) const {
    for (std::uint64_t page = 0; page < pages_.size(); ++page)
      for (std::uint64_t index = 0; pages_[page] != nullptr && index < page_words; ++index)
        if (const std::uint64_t bits = (*pages_[page])[index]) visit(page * page_words + index, bits);
  }

  std::vector<std::unique_ptr<Page>> pages_;
};

}  // namespace bankshot::checks
