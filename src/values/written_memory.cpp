#include "values/written_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "values/mark.hpp"

namespace bankshot::values {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

// Whether the process has read or written any of these pages, or cannot tell.
bool is_touched(Region region) {
  const auto page = static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  std::vector<unsigned char> states((region.bytes + page - 1) / page);
  return mincore(reinterpret_cast<void*>(region.begin), region.bytes, states.data()) != 0 ||
         std::ranges::any_of(states, [](unsigned char state) { return (state & 1) != 0; });
}

}  // namespace

WrittenBytes::WrittenBytes(Region region)
    : region_(region),
      first_word_(region.begin / bytes_per_word),
      word_count_((region.begin + region.bytes) / bytes_per_word + 1 - first_word_),
      first_gap_(region.begin),
      chunks_((word_count_ + chunk_words - 1) / chunk_words) {}

WrittenBytes::~WrittenBytes() {
  for (const Chunk& chunk : chunks_) delete[] chunk.words.load();
}

std::uint32_t WrittenBytes::missing(std::uint64_t word) const {
  const Chunk& chunk = chunks_[(word - first_word_) / chunk_words];
  if (chunk.whole.load(relaxed)) return 0;
  const Word* words = chunk.words.load(std::memory_order_acquire);
  return words == nullptr ? ~0U : ~words[(word - first_word_) % chunk_words].load(relaxed);
}

bool WrittenBytes::holds(Region bytes) const {
  if (written_until(bytes.begin + bytes.bytes)) return true;
  std::uint32_t gaps = 0;
  for_each_word(bytes.begin, bytes.bytes,
                [&](std::uint64_t word, std::uint32_t mask) { gaps |= missing(word) & mask; });
  return gaps == 0;
}

void WrittenBytes::add_to_word(std::uint64_t word, std::uint32_t mask) {
  Chunk& chunk = chunks_[(word - first_word_) / chunk_words];
  if (chunk.whole.load(relaxed)) return;
  Word* words = chunk.words.load(std::memory_order_acquire);
  if (words == nullptr) {
    auto fresh = std::make_unique<Word[]>(std::min(chunk_words, word_count_));
    if (chunk.words.compare_exchange_strong(words, fresh.get())) words = fresh.release();
  }
  Word& bits = words[(word - first_word_) % chunk_words];
  if (mask == ~0U)
    bits.store(mask, relaxed);
  else if ((~bits.load(relaxed) & mask) != 0)
    bits.fetch_or(mask, relaxed);
}

void WrittenBytes::add(Region bytes) {
  constexpr std::uint64_t chunk_bytes = chunk_words * bytes_per_word;
  const std::uint64_t origin = first_word_ * bytes_per_word, last = region_.begin + region_.bytes;
  const std::uint64_t end = std::min(bytes.begin + bytes.bytes, last);
  for (std::uint64_t begin = bytes.begin; begin < end;) {
    const std::uint64_t index = (begin - origin) / chunk_bytes;
    const std::uint64_t chunk_begin = origin + index * chunk_bytes,
                        chunk_end = std::min(chunk_begin + chunk_bytes, last);
    if (begin == chunk_begin && end >= chunk_end)
      chunks_[index].whole.store(true, relaxed);
    else
      for_each_word(begin, std::min(end, chunk_end) - begin,
                    [this](std::uint64_t word, std::uint32_t mask) { add_to_word(word, mask); });
    begin = chunk_end;
  }
}

void WrittenBytes::skip_written_start() {
  std::uint64_t word = first_gap_.load(relaxed) / bytes_per_word - first_word_;
  while (word < word_count_ && missing(first_word_ + word) == 0)
    word = chunks_[word / chunk_words].whole ? (word / chunk_words + 1) * chunk_words : word + 1;
  const int within = word < word_count_ ? std::countr_zero(missing(first_word_ + word)) : 0;
  first_gap_.store((first_word_ + word) * bytes_per_word + within, relaxed);
}

void WrittenMemory::on_allocate(Region region, MemoryKind kind) {
  if (kind != MemoryKind::device && kind != MemoryKind::heap && kind != MemoryKind::managed) return;
  const auto written = std::make_shared<WrittenBytes>(region);
  const std::scoped_lock lock(mutex_);
  incomplete_[region.begin] = written;
  if (kind == MemoryKind::managed) untouched_managed_[region.begin] = written;
}

void WrittenMemory::on_release(Region region) {
  const std::scoped_lock lock(mutex_);
  for (Allocations* allocations : {&incomplete_, &untouched_managed_, &used_}) allocations->erase(region.begin);
  ++generation_;
}

void WrittenMemory::on_write(Region region) {
  if (const auto written = find(region.begin)) written->add(region);
}

// Copying unwritten bytes is no bug, but it does not make them written.
void WrittenMemory::on_copy(Region to, std::uint64_t from) {
  const auto target = find(to.begin);
  if (target == nullptr) return;
  refresh();
  const auto source = find(from);
  if (source == nullptr || !source->region().holds(from, to.bytes) || source->holds({from, to.bytes}))
    return on_write(to);
  for_each_word(from, to.bytes, [&](std::uint64_t word, std::uint32_t mask) {
    const std::uint64_t start = to.begin + word * bytes_per_word - from;
    const std::uint64_t copied = std::uint64_t{mask & ~source->missing(word)} << start % bytes_per_word;
    for (const int half : {0, 1})
      if (const auto bits = static_cast<std::uint32_t>(copied >> half * bytes_per_word))
        target->add_to_word(start / bytes_per_word + half, bits);
  });
}

void WrittenMemory::refresh() {
  const std::scoped_lock lock(mutex_);
  std::erase_if(untouched_managed_, [this](const auto& entry) {
    WrittenBytes& written = *entry.second;
    if (!is_touched(written.region())) return false;
    written.add(written.region());
    incomplete_.erase(entry.first);
    return true;
  });
  for (const auto& [address, written] : std::exchange(used_, {})) {
    written->skip_written_start();
    if (written->complete()) incomplete_.erase(address);
  }
}

void WrittenMemory::assume_all_written() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [address, written] : incomplete_) written->add(written->region());
  for (Allocations* allocations : {&incomplete_, &untouched_managed_, &used_}) allocations->clear();
}

std::shared_ptr<WrittenBytes> WrittenMemory::find(std::uint64_t address) const {
  const std::scoped_lock lock(mutex_);
  const auto following = incomplete_.upper_bound(address);
  if (following == incomplete_.begin() || !std::prev(following)->second->region().holds(address, 1)) return nullptr;
  return used_.insert(*std::prev(following)).first->second;
}

}  // namespace bankshot::values
