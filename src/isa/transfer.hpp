#pragma once

#include <algorithm>
#include <array>
#include <cstring>

#include "machine/patterns.hpp"
#include "machine/simd.hpp"
#include "machine/warp.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

// Moves `Count` elements of type T per lane between rows and memory, as directly as the pattern's shape allows.
namespace bankshot::isa {

template <typename T>
T read_bytes(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof(T));
  return value;
}

// Highest first: of lanes that write a word at once, a GPU lets the lowest win.
void for_each_writer(LaneMask lanes, auto write) {
  while (lanes != 0) {
    const int lane = std::bit_width(lanes) - 1;
    lanes ^= lane_bit(lane);
    write(lane);
  }
}

#ifdef __x86_64__
// Pattern::matches, with mask registers in place of a sum across the lanes.
[[BANKSHOT_AVX512]] inline bool matches_avx512(const machine::Pattern& pattern, const PerLane<std::uint32_t>& row,
                                               std::uint32_t shift) {
  LaneMask different = 0;
  for (const int lane : {0, 16}) {
    const __m512i offsets = _mm512_add_epi32(_mm512_load_si512(&row[lane]), _mm512_set1_epi32(static_cast<int>(shift)));
    different |= LaneMask{_mm512_cmpneq_epi32_mask(offsets, _mm512_load_si512(&pattern.offsets[lane]))} << lane;
  }
  return (different & pattern.lanes) == 0;
}

// A gather from 32 words is one permutation per vector.
[[BANKSHOT_AVX512]] inline void permute_window(PerLane<std::uint32_t>& row, LaneMask lanes, const std::byte* origin,
                                               const machine::Pattern& pattern) {
  const __m512i first = _mm512_loadu_si512(origin + pattern.low),
                second = _mm512_loadu_si512(origin + pattern.low + 64);
  for (const int lane : {0, 16}) {
    const __m512i offsets = _mm512_sub_epi32(_mm512_load_si512(&pattern.offsets[lane]), _mm512_set1_epi32(pattern.low));
    const __m512i words = _mm512_permutex2var_epi32(first, _mm512_maskz_srli_epi32(0xffff, offsets, 2), second);
    if (lanes == all_lanes)
      _mm512_store_si512(&row[lane], words);
    else
      _mm512_mask_store_epi32(&row[lane], static_cast<__mmask16>(lanes >> lane), words);
  }
}
#endif

template <typename T, int Count>
void load_rows(machine::Warp& warp, const machine::Operand* rows, LaneMask lanes, const std::byte* origin,
               const machine::Pattern& pattern) {
  using Shape = machine::Pattern::Shape;
  const std::byte* packed = origin + pattern.low;
  if (pattern.shape == Shape::uniform) {
    for (int element = 0; element < Count; ++element)
      warp.write<T>(rows[element], lanes, [value = read_bytes<T>(packed + element * sizeof(T))](int) { return value; });
    return;
  }

  constexpr std::size_t width = Count * sizeof(T);
  constexpr int half = warp_size / 2;
  if (Count == 1 && (pattern.shape == Shape::half_runs || pattern.shape == Shape::half_points)) {
    machine::Row<T>& row = warp.row<T>(rows[0]);
    for (const int first : {0, half}) {
      const auto* from = reinterpret_cast<const T*>(origin + pattern.offsets[first]);
      if (pattern.shape == Shape::half_runs) {
        BANKSHOT_LANE_LOOP
        for (int lane = 0; lane < half; ++lane) row[first + lane] = from[lane];
      } else {
        std::fill_n(&row[first], half, T{*from});
      }
    }
    return;
  }

  alignas(64) std::array<std::byte, warp_size * width> gathered;
  if (pattern.shape != Shape::consecutive) {
    for (int lane = 0; lane < warp_size; ++lane)
      std::memcpy(&gathered[lane * width], origin + pattern.offsets[lane], width);
    packed = gathered.data();
  }
  const auto* values = reinterpret_cast<const T*>(packed);
  alignas(64) std::array<PerLane<T>, Count> split;
  for (int lane = 0; lane < warp_size; ++lane)
    for (int element = 0; element < Count; ++element) split[element][lane] = values[lane * Count + element];
  for (int element = 0; element < Count; ++element)
    warp.write<T>(rows[element], lanes, [&](int lane) { return split[element][lane]; });
}

// The values that the lanes store, lane after lane.
template <typename T, int Count>
using Joined = std::array<T, std::size_t{warp_size} * Count>;

template <typename T, int Count>
void join_rows(const machine::Warp& warp, const machine::Operand* rows, Joined<T, Count>& joined) {
  std::array<const machine::Lane<T>*, Count> sources;
  for (int element = 0; element < Count; ++element) sources[element] = warp.row<T>(rows[element]).data();
  for (int lane = 0; lane < warp_size; ++lane)
    for (int element = 0; element < Count; ++element)
      joined[lane * Count + element] = static_cast<T>(sources[element][lane]);
}

template <typename T, int Count>
void store_joined(const Joined<T, Count>& joined, std::byte* origin, const machine::Pattern& pattern) {
  if (pattern.shape == machine::Pattern::Shape::consecutive) {
    std::memcpy(origin + pattern.low, joined.data(), sizeof(joined));
  } else if (pattern.shape == machine::Pattern::Shape::half_runs && !pattern.may_overlap) {
    for (const int first : {0, warp_size / 2})
      std::memcpy(origin + pattern.offsets[first], &joined[first * Count], sizeof(joined) / 2);
  } else {
    for_each_writer(pattern.lanes, [&](int lane) {
      std::memcpy(origin + pattern.offsets[lane], &joined[lane * Count], Count * sizeof(T));
    });
  }
}

}  // namespace bankshot::isa
