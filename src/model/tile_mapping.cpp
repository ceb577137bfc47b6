#include "model/tile_mapping.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <optional>
#include <set>
#include <utility>

#include "model/text.hpp"

namespace bankshot {
namespace {

constexpr int lane_number_bits = 5;
constexpr int highest_flipped_bit = 7;  // a swizzle serves to change banks
constexpr int highest_read_bit = 14;
constexpr std::uint32_t least_pitch = 32;

using Strides = std::array<std::optional<std::int64_t>, lane_number_bits>;

// Adds the strides that an access shows. False if it has none, or others.
bool keeps_to(Strides& strides, const LaneOffsets& access, ByteSwizzle swizzle) {
  for (int bit = 0; bit < lane_number_bits; ++bit) {
    for (const int lane : each_lane(access.lanes)) {
      const int other = lane | 1 << bit;
      if (other == lane || !has_lane(access.lanes, other)) continue;
      const std::int64_t stride = std::int64_t{swizzle.undone(access.at[other])} - swizzle.undone(access.at[lane]);
      if (strides[bit].value_or(stride) != stride) return false;
      strides[bit] = stride;
    }
  }
  return true;
}

std::optional<Strides> strides_of(std::span<const LaneOffsets> accesses, ByteSwizzle swizzle) {
  Strides strides;
  for (const LaneOffsets& access : accesses)
    if (!keeps_to(strides, access, swizzle)) return std::nullopt;
  return strides;
}

// Plain code steps forwards, and by powers of two.
int roughness_of(const Strides& strides) {
  int roughness = 0;
  for (const std::optional<std::int64_t>& stride : strides)
    roughness +=
        std::popcount(static_cast<std::uint64_t>(std::abs(stride.value_or(0)))) + (stride.value_or(0) < 0 ? 1 : 0);
  return roughness;
}

std::vector<ByteSwizzle> swizzles_from(std::uint64_t start) {
  std::vector<ByteSwizzle> swizzles;
  for (const bool is_skew : {false, true}) {
    // To add one bit is to flip it.
    for (int bits = is_skew ? 2 : 1; bits <= lane_number_bits; ++bits) {
      for (int base = 0; base + bits <= highest_flipped_bit + 1; ++base) {
        for (int shift = bits; base + shift + bits <= highest_read_bit + 1; ++shift) {
          ByteSwizzle& swizzle = swizzles.emplace_back(ByteSwizzle{bits, base, shift, is_skew});
          swizzle.origin = start % swizzle.period();
        }
      }
    }
  }
  return swizzles;
}

}  // namespace

ByteSwizzle ByteSwizzle::of_hardware(std::uint32_t bytes) {
  return bytes == 0 ? ByteSwizzle{} : ByteSwizzle{std::countr_zero(bytes) - 4, 4, 3};
}

std::string ByteSwizzle::text() const {
  if (is_skew) return format("({}-byte chunk + {}-byte row) % {}", 1 << base, 1 << (base + shift), 1 << bits);
  return format("{}-byte chunk ^ ({}-byte row % {})", 1 << base, 1 << (base + shift), 1 << bits);
}

bool fits(std::span<const LaneOffsets> accesses, ByteSwizzle swizzle) {
  return strides_of(accesses, swizzle).has_value();
}

std::vector<ByteSwizzle> swizzles_behind(std::span<const LaneOffsets> accesses, std::span<const std::uint64_t> starts) {
  if (fits(accesses, {})) return {ByteSwizzle{}};
  using Ranked = std::pair<int, ByteSwizzle>;
  std::vector<Ranked> ranked;
  std::set<std::uint64_t> origins(starts.begin(), starts.end());
  origins.insert(0);
  for (const std::uint64_t start : origins) {
    for (const ByteSwizzle& swizzle : swizzles_from(start)) {
      if (std::ranges::count(ranked, swizzle, &Ranked::second) != 0) continue;
      if (const auto strides = strides_of(accesses, swizzle)) ranked.emplace_back(roughness_of(*strides), swizzle);
    }
  }
  std::ranges::stable_sort(ranked, {}, &Ranked::first);
  std::vector<ByteSwizzle> swizzles;
  swizzles.reserve(ranked.size());
  for (const auto& [roughness, swizzle] : ranked) swizzles.push_back(swizzle);
  return swizzles;
}

std::uint32_t pitch_behind(std::span<const LaneOffsets> accesses, ByteSwizzle swizzle) {
  const std::optional<Strides> strides = strides_of(accesses, swizzle);
  if (!strides || accesses.empty()) return 0;
  std::set<std::uint64_t> steps;
  for (const std::optional<std::int64_t>& stride : *strides) steps.insert(std::abs(stride.value_or(0)));
  std::uint64_t run = accesses.front().width;
  for (const std::uint64_t step : steps) {
    if (step > run && step >= least_pitch) return step;
    run = std::max(run, 2 * step);
  }

  // Each access lies within a row, so the rows show only in where the accesses start.
  std::set<std::uint32_t> starts;
  for (const LaneOffsets& access : accesses) starts.insert(swizzle.undone(access.at[first_lane(access.lanes)]));
  const std::uint32_t row_start = *starts.begin();
  std::uint32_t end = row_start;
  for (const std::uint32_t start : starts) {
    if (start > end && start - row_start >= least_pitch) return start - row_start;
    end = start + run;
  }
  return 0;
}

}  // namespace bankshot
