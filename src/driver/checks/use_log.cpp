#include "driver/checks/use_log.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <utility>

namespace bankshot::driver {
namespace {

constexpr std::size_t weight_of_an_entry = 64;  // its actor takes the memory of about that many touches
constexpr std::size_t least_weight_to_thin = 1 << 19;

// A set of bytes: wide ranges as they are, and a bit for each byte of the narrow ones.
class Coverage {
 public:
  // False only if all of them were there already.
  bool add(Region region) {
    std::uint64_t covered = 0;
    if (region.bytes >= page_bytes) {
      wide_.visit(region, [&](Region part, bool) { covered += part.bytes; });
      if (covered != region.bytes) wide_.assign(region, true);
      page_ = nullptr;
      return covered != region.bytes;
    }
    std::uint64_t added = 0;
    for (std::uint64_t address = region.begin, end = address + region.bytes; address < end;) {
      const std::uint64_t count = std::min(end - address, 64 - address % 64);
      const std::uint64_t bits = ~std::uint64_t{0} >> (64 - count) << address % 64;
      std::uint64_t& word = page_of(address)[address % page_bytes / 64];
      added |= bits & ~std::exchange(word, word | bits);
      address += count;
    }
    return added != 0;
  }

 private:
  static constexpr std::uint64_t page_bytes = 1024;
  using Page = std::array<std::uint64_t, page_bytes / 64>;

  Page& page_of(std::uint64_t address) {
    if (page_ != nullptr && address / page_bytes == page_number_) return *page_;
    page_number_ = address / page_bytes;
    page_ = &narrow_[page_number_];
    wide_.visit({page_number_ * page_bytes, page_bytes}, [this](Region part, bool) {
      if (part.bytes == page_bytes) page_->fill(~std::uint64_t{0});
    });
    return *page_;
  }

  RangeMap<bool> wide_;
  std::unordered_map<std::uint64_t, Page> narrow_;
  Page* page_ = nullptr;
  std::uint64_t page_number_ = 0;
};

}  // namespace

facts::Deed PastUse::deed() const {
  facts::Deed deed = actor->deed;
  deed.writes = writes();
  if (site != nullptr) deed.access = site->stack;
  return deed;
}

void UseLog::add(std::shared_ptr<const Actor> actor, std::vector<Touch> touches) {
  weight_ += weight_of_an_entry + touches.size();
  listed_.push_back({std::move(actor), std::move(touches)});
  if (weight_ > least_weight_to_thin + 2 * weight_kept_) drop_superseded();
}

void UseLog::drop_superseded() const {
  std::array<Coverage, kinds> later;
  weight_ = 0;
  for (Entry& entry : listed_ | std::views::reverse) {
    std::vector<Touch> kept;
    for (const Touch& touch : entry.touches | std::views::reverse)
      if (later[static_cast<std::size_t>(touch.use)].add(touch.region)) kept.push_back(touch);
    entry.touches = std::vector(kept.rbegin(), kept.rend());
    if (!kept.empty()) weight_ += weight_of_an_entry + kept.size();
  }
  std::erase_if(listed_, [](const Entry& entry) { return entry.touches.empty(); });
  weight_kept_ = weight_;
}

const UseLog::Maps& UseLog::by_address() const {
  if (listed_.size() > 1) drop_superseded();
  for (const auto& [actor, touches] : std::exchange(listed_, {}))
    for (const Touch& touch : touches)
      sorted_[static_cast<std::size_t>(touch.use)].assign(touch.region, {actor, touch.use, touch.site, touch.late});
  weight_ = weight_kept_ = 0;
  return sorted_;
}

void UseLog::forget(Region region) {
  by_address();
  for (RangeMap<PastUse>& uses : sorted_) uses.erase(region);
}

}  // namespace bankshot::driver
