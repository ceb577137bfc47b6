// A block holds a stretch of the woven run in shared memory, and moves it to or from global memory a word per lane. On
// the strands' side a lane takes a word of one strand, so a warp covers 128 bytes of it; that is a piece.
#include <algorithm>
#include <bit>

#include "common/device.hpp"
#include "common/launch.hpp"
#include "instructions/sync.cuh"
#include "transpose/weave.hpp"

namespace bankshot::kernels {
namespace {

constexpr int warps = 8, threads = warps * warp_lanes;
constexpr int pieces_per_warp = 16, most_pieces = warps * pieces_per_warp;
constexpr int most_strands = 63;

struct Params {
  char *strands, *woven;
  int64_t strand_pitch, strands_batch_pitch, woven_batch_pitch;  // in bytes
  int64_t length;                                                // of a strand, in elements
  int groups;                                                    // pieces of each strand in a block
  Divisor strand_count, blocks_per_matrix;
  // Lanes are `strand_count` words apart in the woven run. If that is even they would share banks, so a word is skipped
  // after each of these many rows of 32.
  Divisor rows_per_gap;
};

template <class T>
class Stretch {
 public:
  static constexpr int per_word = 4 / sizeof(T), piece_elements = warp_lanes * per_word;

  BANKSHOT_DEVICE Stretch(const Params& params, uint32_t* shared) : params_(params), shared_(shared) {
    const auto [matrix, block] = params.blocks_per_matrix.divide(blockIdx.x);
    const int64_t start = int64_t{block} * params.groups * piece_elements;
    length_ = min(params.length - start, int64_t{params.groups} * piece_elements);
    strands_ = params.strands + matrix * params.strands_batch_pitch + start * sizeof(T);
    woven_ = params.woven + matrix * params.woven_batch_pitch + start * params.strand_count.value() * sizeof(T);
  }

  // Calls visit(i, global, left, staged) for the thread's words of the strands. `left` elements of the strand start at
  // `global`, and staged(j) is the place of the word's element j in shared memory.
  template <class Visit>
  BANKSHOT_DEVICE void for_strands(const Visit& visit) const {
    const int count = params_.strand_count.value();
#pragma unroll
    for (int i = 0; i < pieces_per_warp; ++i) {
      const auto [group, strand] = params_.strand_count.divide(i * warps + warp_);
      const int word = group * warp_lanes + lane_index(), at = word * per_word;
      T* first = reinterpret_cast<T*>(shared_ + word * count + gaps_before(word * count / warp_lanes)) + strand;
      visit(i, reinterpret_cast<T*>(strands_ + strand * params_.strand_pitch) + at, length_ - at,
            [=](int j) { return first + j * count; });
    }
  }

  // The same for the woven run, whose words stay whole in shared memory.
  template <class Visit>
  BANKSHOT_DEVICE void for_woven(const Visit& visit) const {
#pragma unroll
    for (int i = 0; i < pieces_per_warp; ++i) {
      const int row = i * warps + warp_, word = row * warp_lanes + lane_index();
      visit(i, reinterpret_cast<T*>(woven_) + word * per_word, length_ * params_.strand_count.value() - word * per_word,
            shared_ + word + gaps_before(row));
    }
  }

 private:
  BANKSHOT_DEVICE int gaps_before(int row) const { return params_.rows_per_gap.divide(row).quotient; }

  const Params& params_;
  uint32_t* shared_;
  char *strands_, *woven_;
  int length_, warp_ = warp_index();
};

// With `whole_words`, every run is made of aligned words.
template <bool whole_words, class T>
BANKSHOT_DEVICE uint32_t load_word(const T* source, int left, bool aligned) {
  if (whole_words ? left > 0 : left > 1 && aligned) return *reinterpret_cast<const uint32_t*>(source);
  if constexpr (whole_words) return 0;
  return (left > 0 ? source[0] : 0U) | (left > 1 ? source[1] : 0U) << 16;
}

template <bool whole_words, class T>
BANKSHOT_DEVICE void store_word(T* target, uint32_t word, int left, bool aligned) {
  if (whole_words || (left > 1 && aligned)) {
    *reinterpret_cast<uint32_t*>(target) = word;
  } else {
    target[0] = word;
    if (left > 1) target[1] = word >> 16;
  }
}

// All of a thread's loads are issued before the first is used.
template <class T, bool weaves, bool whole_words>
__global__ void __launch_bounds__(threads, 4) transpose_weave(const __grid_constant__ Params params) {
  __shared__ uint32_t shared[most_pieces * (warp_lanes + 1)];
  const Stretch<T> stretch(params, shared);
  constexpr int per_word = Stretch<T>::per_word;
  wait_for_previous_kernel();
  let_next_kernel_start();

  uint32_t words[pieces_per_warp];
  if constexpr (weaves) {
    stretch.for_strands(
        [&](int i, T* global, int left, auto) { words[i] = load_word<whole_words>(global, left, false); });
    stretch.for_strands([&](int i, T*, int left, auto staged) {
#pragma unroll
      for (int j = 0; j < per_word; ++j) {
        if (left > 0) *staged(j) = words[i] >> 16 * j;
      }
    });
    __syncthreads();
    stretch.for_woven([&](int, T* global, int left, uint32_t* staged) {
      if (left > 0) store_word<whole_words>(global, *staged, left, true);
    });
  } else {
    stretch.for_woven(
        [&](int i, T* global, int left, uint32_t*) { words[i] = load_word<whole_words>(global, left, true); });
    stretch.for_woven([&](int i, T*, int, uint32_t* staged) { *staged = words[i]; });
    __syncthreads();
    stretch.for_strands([&](int, T* global, int left, auto staged) {
      if (left > 0)
        store_word<whole_words>(global, *staged(0) | (per_word == 2 ? uint32_t{*staged(1)} << 16 : 0), left, false);
    });
  }
}

template <bool weaves>
auto find_kernel(int element_bytes, bool whole_words) {
  if (element_bytes == 4) return transpose_weave<uint32_t, weaves, true>;
  return whole_words ? transpose_weave<uint16_t, weaves, true> : transpose_weave<uint16_t, weaves, false>;
}

}  // namespace

bool suits_weave(const Region& in, const Region& out, int element_bytes, bool whole_vectors) {
  const Region& woven = in.runs <= out.runs ? out : in;
  const bool dense = woven.runs == 1 || woven.pitch == woven.run_bytes;
  return woven.run_bytes / element_bytes <= (whole_vectors ? 16 : most_strands) && dense &&
         (woven.address | woven.batch_pitch) % 4 == 0;
}

void launch_weave(const Region& in, const Region& out, int element_bytes, cudaStream_t stream) {
  const bool weaves = in.runs <= out.runs;
  const Region &strands = weaves ? in : out, &woven = weaves ? out : in;
  const int count = static_cast<int>(strands.runs), groups = most_pieces / count;
  const int64_t blocks_per_matrix = ceil_div(strands.run_bytes, groups * warp_lanes * 4);
  require(static_cast<double>(blocks_per_matrix) * in.batch <= INT_MAX, BANKSHOT_TOO_LARGE);
  const Params params{
      .strands = reinterpret_cast<char*>(strands.address),
      .woven = reinterpret_cast<char*>(woven.address),
      .strand_pitch = strands.pitch,
      .strands_batch_pitch = strands.batch_pitch,
      .woven_batch_pitch = woven.batch_pitch,
      .length = woven.runs,
      .groups = groups,
      .strand_count = Divisor(count),
      .blocks_per_matrix = Divisor(static_cast<int>(blocks_per_matrix)),
      .rows_per_gap = Divisor(count % 2 == 1 ? INT_MAX : count >> std::min(std::countr_zero<unsigned>(count), 5))};
  const bool whole_words = strands.aligned_to(4) && strands.run_bytes % 4 == 0;
  enqueue(weaves ? find_kernel<true>(element_bytes, whole_words) : find_kernel<false>(element_bytes, whole_words),
          {.blocks = blocks_per_matrix * in.batch,
           .threads = threads,
           .starts_early = current_device().is_hopper(),
           .stream = stream},
          params);
}

}  // namespace bankshot::kernels
