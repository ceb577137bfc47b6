// A pointer has no shape. But a block that works on a part of a matrix touches runs of elements that are a row apart,
// and the length of a row is often among the kernel's parameters.
#include <algorithm>
#include <set>
#include <tuple>

#include "inspect/survey.hpp"

namespace bankshot::inspect {
namespace {

constexpr std::size_t most_runs = 4096;
constexpr std::size_t most_gaps_tried = 8;
constexpr std::int64_t least_unnamed_pitch = 8;  // shorter ones are a thread's own few elements
constexpr std::int64_t least_divisor = 16;

struct Run {
  std::int64_t first;
  std::int64_t length;
};

class PitchFinder {
 public:
  PitchFinder(const ArrayView& view, const Arrays& arrays, const LaunchConfig& config) : view_(view), config_(config) {
    for (const std::int64_t value : arrays.integers)
      if (value > 1 && value < view.elements()) named_.insert(value);
  }

  // 0 if nothing shows it.
  std::int64_t pitch_in(Evidence& evidence) const {
    for (ByteSet* touched : {&evidence.all, &evidence.at_first, &evidence.first_warp, &evidence.first_access})
      if (const std::int64_t pitch = pitch_of(runs_in(*touched))) return pitch;

    // The rows are whole, and so lie side by side.
    const auto& starts = evidence.first_of_thread;
    const auto stride_to = [&](std::uint32_t thread) -> std::int64_t {
      const auto other = starts.find(static_cast<int>(thread));
      if (!starts.contains(0) || other == starts.end()) return 0;
      return static_cast<std::int64_t>(other->second - starts.at(0)) / bytes_of(view_.type);
    };
    if (config_.block.y > 1 && stride_to(config_.block.x) > 1) return stride_to(config_.block.x);
    for (ByteSet* touched : {&evidence.all, &evidence.first_warp, &evidence.first_access})
      if (const std::vector<Run> runs = runs_in(*touched); runs.size() == 1 && divides(runs.front().length))
        return runs.front().length;
    return divides(stride_to(warp_size)) ? stride_to(warp_size) : 0;
  }

 private:
  bool divides(std::int64_t pitch) const { return named_.contains(pitch) && view_.elements() % pitch == 0; }

  std::vector<Run> runs_in(ByteSet& touched) const {
    std::vector<Run> runs;
    const auto size = static_cast<std::int64_t>(view_.element_bytes());
    for (const auto [begin, bytes] : touched.ranges())
      if (view_.holds(begin) && runs.size() < most_runs)
        runs.push_back(
            {static_cast<std::int64_t>(begin - view_.begin) / size, static_cast<std::int64_t>(bytes) / size});
    return runs;
  }

  // How many stretches of rows and of columns it takes to describe the runs; 0 if they are not within several rows.
  static std::size_t pieces_under(const std::vector<Run>& runs, std::int64_t pitch) {
    std::set<std::pair<std::int64_t, std::int64_t>> columns;
    std::size_t gaps = 0;
    std::int64_t row = runs.front().first / pitch;
    for (const auto [first, length] : runs) {
      if (first % pitch + length > pitch) return 0;
      columns.emplace(first % pitch, length);
      gaps += first / pitch > row + 1 ? 1 : 0;
      row = first / pitch;
    }
    return row == runs.front().first / pitch ? 0 : gaps + 1 + columns.size();
  }

  // A loop that strides by the block or the grid makes runs too.
  bool is_stride_of_threads(std::int64_t pitch, std::int64_t run) const {
    const std::uint64_t warps = config_.block.x / warp_size, blocks = config_.grid.x;
    const auto times = static_cast<std::uint64_t>(pitch / std::max<std::int64_t>(run, 1));
    return config_.block.y == 1 && config_.grid.y == 1 && run >= warp_size &&
           (times == warps || times == blocks || times == warps * blocks);
  }

  std::int64_t pitch_of(const std::vector<Run>& runs) const {
    if (runs.size() < 2) return 0;
    std::set<std::int64_t> candidates = named_;
    for (std::size_t next = 1; next < std::min(runs.size(), most_gaps_tried); ++next)
      if (const std::int64_t gap = runs[next].first - runs.front().first;
          gap >= least_unnamed_pitch && !is_stride_of_threads(runs[1].first - runs[0].first, runs.front().length))
        candidates.insert(gap);

    std::tuple best{runs.size() / 2 + 2, false, std::int64_t{0}};
    for (const std::int64_t pitch : candidates)
      if (const std::size_t pieces = pieces_under(runs, pitch))
        best = std::min(best, {pieces, !named_.contains(pitch), pitch});
    const auto [pieces, is_unnamed, pitch] = best;
    // The block may take only every so many rows.
    for (auto shorter = named_.rbegin(); is_unnamed && shorter != named_.rend() && *shorter >= least_divisor; ++shorter)
      if (pitch % *shorter == 0 && divides(*shorter) && pieces_under(runs, *shorter) != 0) return *shorter;
    return pitch;
  }

  const ArrayView& view_;
  const LaunchConfig& config_;
  std::set<std::int64_t> named_;  // by a parameter
};

}  // namespace

void guess_shapes(Arrays& arrays, Survey& survey, const LaunchConfig& config) {
  for (auto& [cluster, by_array] : survey.evidence) {
    for (auto& [array, evidence] : by_array) {
      ArrayView& view = arrays.views[array];
      if (view.type == ElementType::unknown) {
        view.type = evidence.type == ElementType::unknown ? ElementType::u32 : evidence.type;
        if (!view.extents.empty()) view.set_rows({view.extents.begin() + 1, view.extents.end()});
      }
      if (!view.extents.empty()) continue;
      if (const std::int64_t pitch = PitchFinder(view, arrays, config).pitch_in(evidence)) {
        view.set_rows({pitch});
        view.guessed = true;
      }
    }
  }
  // Arrays of one size tend to have one shape, as the queries, keys and values of attention do.
  const auto parameters = std::span(arrays.views).first(arrays.of_parameters);
  for (ArrayView& view : parameters) {
    const auto twin = std::ranges::find_if(
        parameters, [&](const ArrayView& other) { return other.guessed && other.elements() == view.elements(); });
    if (!view.extents.empty() || twin == parameters.end()) continue;
    view.set_rows({twin->extents.back()});
    view.guessed = true;
  }
}

}  // namespace bankshot::inspect
