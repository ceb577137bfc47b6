#include "analysis/example.hpp"

#include <cstdlib>
#include <tuple>

#include "model/text.hpp"

namespace bankshot::analysis {
namespace {

bool comes_before(const WarpAccess& one, const WarpAccess& other) {
  const auto place = [](const WarpAccess& access) { return std::tuple(access.block, access.warp, ~access.lanes); };
  if (place(one) != place(other)) return place(one) < place(other);
  for (const int lane : each_lane(one.lanes))
    if (one.address[lane] != other.address[lane]) return one.address[lane] < other.address[lane];
  return false;
}

}  // namespace

void Example::offer(const WarpAccess& candidate, std::uint32_t candidate_width, std::uint32_t candidate_waste) {
  if (access.site != nullptr && (candidate_waste != waste ? candidate_waste < waste : !comes_before(candidate, access)))
    return;
  waste = candidate_waste;
  width = candidate_width;
  access = candidate;
  access.other_side = nullptr;
}

void Example::merge(const Example& other) {
  if (other.access.site != nullptr) offer(other.access, other.width, other.waste);
}

Progression progression_of(LaneMask lanes, const PerLane<std::uint64_t>& address) {
  int previous = first_lane(lanes);
  Progression progression{.lanes = lane_bit(previous)};
  for (const int lane : each_lane(lanes & ~progression.lanes)) {
    const auto step = static_cast<std::int64_t>(address[lane] - address[previous]);
    if (previous != first_lane(lanes) && step != progression.step) break;
    progression = {progression.lanes | lane_bit(lane), step};
    previous = lane;
  }
  return progression;
}

std::string offset_list(const Example& example, LaneMask lanes) {
  constexpr int most_shown = 3;
  std::string list;
  int shown = 0;
  for (const int lane : each_lane(lanes)) {
    if (shown++ == most_shown) return list + ", ...";
    list += format("{}{}", list.empty() ? "" : ", ", static_cast<std::int64_t>(example.offset(lane)));
  }
  return list;
}

std::string spaced_offset_list(const Example& example, LaneMask lanes, std::int64_t step) {
  const std::string list = offset_list(example, lanes);
  return format("{}{} {} bytes apart", list, list.ends_with('.') ? "" : ",", with_commas(std::abs(step)));
}

std::string_view verb_of(AccessKind kind) {
  return kind == AccessKind::atomic ? "update" : writes(kind) ? "write" : "read";
}

std::string_view gerund_of(AccessKind kind) {
  return kind == AccessKind::atomic ? "updating" : writes(kind) ? "writing" : "reading";
}

}  // namespace bankshot::analysis
