#include "checks/races/clock.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace bankshot::checks {

bool Clock::covers_unevenly(int agent, LaneMask lanes, Time time) const {
  const auto uneven = std::ranges::find(uneven_, agent, &Uneven::agent);
  if (uneven == uneven_.end()) return false;
  for (const int lane : each_lane(lanes))
    if (uneven->times[lane] < time) return false;
  return true;
}

bool Clock::covers(const Clock& other) const {
  for (int agent = 0; agent < std::ssize(other.whole_); ++agent)
    if (other.whole_[agent] != 0 && !covers(agent, all_lanes, other.whole_[agent])) return false;
  for (const auto& [agent, times] : other.uneven_)
    for (int lane = 0; lane < warp_size; ++lane)
      if (!covers(agent, lane_bit(lane), times[lane])) return false;
  return true;
}

void Clock::make_room(std::size_t agents) {
  if (whole_.size() < agents) whole_.resize(agents);
}

void Clock::drop_even() {
  std::erase_if(uneven_, [this](const Uneven& uneven) {
    Time least = uneven.times[0], most = least;
    for (const Time time : uneven.times) {
      least = std::min(least, time);
      most = std::max(most, time);
    }
    Time& whole = whole_[uneven.agent];
    whole = std::max(whole, least);
    return most <= whole;
  });
}

void Clock::add(int agent, LaneMask lanes, Time time) {
  if (lanes == all_lanes) return add_whole(agent, 1, time);
  PerLane<Time> times;
  times.fill(time);
  add(agent, lanes, times);
}

void Clock::add(int agent, LaneMask lanes, const PerLane<Time>& times) {
  if (lanes == 0) return;
  make_room(agent + 1);
  auto uneven = std::ranges::find(uneven_, agent, &Uneven::agent);
  if (uneven == uneven_.end()) uneven = uneven_.insert(uneven, {agent});
  if (std::has_single_bit(lanes)) {
    Time& time = uneven->times[first_lane(lanes)];
    time = std::max(time, times[first_lane(lanes)]);
  } else {
    for (int lane = 0; lane < warp_size; ++lane)
      uneven->times[lane] = std::max(uneven->times[lane], has_lane(lanes, lane) ? times[lane] : 0);
  }
  // Lanes that come one by one come in rising order.
  if (has_lane(lanes, warp_size - 1)) drop_even();
}

void Clock::add_whole(int first_agent, int agents, Time time) {
  make_room(first_agent + agents);
  for (int agent = first_agent; agent < first_agent + agents; ++agent) whole_[agent] = std::max(whole_[agent], time);
}

void Clock::forget(int first_agent, int agents) {
  make_room(first_agent + agents);
  std::fill_n(whole_.begin() + first_agent, agents, 0);
  std::erase_if(uneven_, [&](const Uneven& uneven) {
    return uneven.agent >= first_agent && uneven.agent < first_agent + agents;
  });
}

void Clock::join(const Clock& other) {
  if (other.empty() || &other == this) return;
  make_room(other.whole_.size());
  for (std::size_t agent = 0; agent < other.whole_.size(); ++agent)
    whole_[agent] = std::max(whole_[agent], other.whole_[agent]);
  for (const Uneven& theirs : other.uneven_) {
    const auto ours = std::ranges::find(uneven_, theirs.agent, &Uneven::agent);
    if (ours == uneven_.end()) {
      uneven_.push_back(theirs);
      continue;
    }
    for (int lane = 0; lane < warp_size; ++lane) ours->times[lane] = std::max(ours->times[lane], theirs.times[lane]);
  }
  drop_even();
}

namespace {

constexpr int bits_per_level = 3;
constexpr int branches = 1 << bits_per_level;

int branch_of(std::uint64_t cluster, int level) { return cluster >> (level * bits_per_level) & (branches - 1); }

}  // namespace

struct ClusterClocks::Node {
  std::array<Link, branches> children{};
  Clock clock{};  // of a leaf
};

ClusterClocks::ClusterClocks(std::uint64_t cluster, std::uint64_t clusters, Clock clock)
    : root_(std::make_shared<Node>(Node{.clock = std::move(clock)})),
      levels_(static_cast<int>(std::bit_width(clusters - 1) + bits_per_level - 1) / bits_per_level) {
  for (int level = 0; level < levels_; ++level) {
    auto parent = std::make_shared<Node>();
    parent->children[branch_of(cluster, level)] = std::move(root_);
    root_ = std::move(parent);
  }
}

const Clock* ClusterClocks::find(std::uint64_t cluster) const {
  const Node* node = root_.get();
  for (int level = levels_ - 1; level >= 0 && node != nullptr; --level)
    node = node->children[branch_of(cluster, level)].get();
  return node == nullptr ? nullptr : &node->clock;
}

// Of two equal nodes every caller keeps the same one, so that equal trees become one.
ClusterClocks::Link ClusterClocks::joined(const Link& one, const Link& other, int levels) {
  if (one == other || other == nullptr) return one;
  if (one == nullptr) return other;
  const auto& [first, second] = std::minmax(one, other);
  Node node;
  if (levels == 0) {
    if (first->clock.covers(second->clock)) return first;
    if (second->clock.covers(first->clock)) return second;
    node.clock = first->clock;
    node.clock.join(second->clock);
  } else {
    for (int branch = 0; branch < branches; ++branch)
      node.children[branch] = joined(first->children[branch], second->children[branch], levels - 1);
    if (node.children == first->children) return first;
    if (node.children == second->children) return second;
  }
  return std::make_shared<Node>(std::move(node));
}

bool ClusterClocks::join(const ClusterClocks& other) {
  const bool related = lineage_ != nullptr && lineage_ == other.lineage_;
  if (other.empty() || other.root_ == root_ || (related && other.version_ <= version_)) return false;
  Link root = related ? other.root_ : joined(root_, other.root_, other.levels_);
  if (root == root_) return false;
  label(root == other.root_ ? other.lineage_ : nullptr, other.version_);
  root_ = std::move(root);
  levels_ = other.levels_;
  return true;
}

}  // namespace bankshot::checks
