#include "lowering/walk.hpp"

#include <algorithm>
#include <tuple>

namespace bankshot::lowering {
namespace {

using Route = FlowGraph::Route;

// For each step, how often its part runs from there until the warp leaves the loop.
std::vector<int> turns_left(const std::vector<Anchors::Part>& parts, std::span<const PathStep> path) {
  std::vector<int> left(path.size());
  std::vector<std::pair<std::size_t, int>> counts(parts.size());  // the end of a stay in the loop, and the turns in it
  std::size_t stay = 0;
  for (std::size_t at = path.size(); at-- > 0;) {
    const int loop = parts[path[at].part].loop;
    if (at + 1 == path.size() || loop == Anchors::none || loop != parts[path[at + 1].part].loop) stay = at + 1;
    auto& [counted_stay, count] = counts[path[at].part];
    left[at] = count = counted_stay == stay ? count + 1 : 1;
    counted_stay = stay;
  }
  return left;
}

class Walker {
 public:
  Walker(FlowGraph& graph, std::span<const PathStep> path)
      : graph_(graph), parts_(graph.anchors().parts()), path_(path), paid_(parts_.size()) {}

  std::vector<Visit> walk() {
    const std::vector<int> left = turns_left(parts_, path_);
    for (at_ = 0; at_ < path_.size(); ++at_) {
      const int part = path_[at_].part;
      if (!parts_[part].anchored) continue;
      if (paid_[part] == 0) go_to(part, left[at_]);
      paid_[part] = std::max(paid_[part] - 1, 0);
    }
    leave();
    return std::move(visits_);
  }

 private:
  // Of the versions of a loop, the longest that the remaining turns fill. The main one comes first in the code.
  void go_to(int part, int turns) {
    const auto demerit = [turns](const Route& route) {
      return std::tuple(route.conflicts, std::max(route.copies - turns, 0), route.passes, -route.copies,
                        route.blocks.back());
    };
    const std::vector<Route>& routes = graph_.routes(here_, part);
    const auto best = std::ranges::min_element(routes, {}, demerit);
    const bool other_side = at_ > 0 && (path_[at_].lanes & path_[at_ - 1].lanes) == 0;
    if (best != routes.end() && best->conflicts == 0) return follow(*best);
    // Arithmetic that is out of reach was moved to where the warp has been or will be.
    if (!other_side && !parts_[part].firm) return;
    if (!other_side && best != routes.end() && best->blocks.back() > here_) return follow(*best);
    enter(graph_.nearest_holder(here_, part));
    note_reach(visits_.size() - 1);
  }

  // What is left after the last anchor, unless the way out leads through parts that did not run.
  void leave() {
    const std::vector<Route>& ways = graph_.routes(here_, FlowGraph::any_exit);
    if (ways.empty() || ways.front().conflicts > 0) return;
    const std::vector<FlowGraph::Copies>& last = graph_.block(ways.front().blocks.back()).holds;
    const bool may_have_left = here_ != FlowGraph::start && graph_.block(here_).exits;
    if (may_have_left ? ways.front().passes == 0 && last.empty()
                      : std::ranges::none_of(last, &FlowGraph::Copies::certain))
      follow(ways.front());
  }

  void follow(const Route& route) {
    const std::size_t first = visits_.size();
    for (const int block : route.blocks) enter(block);
    note_reach(first);
  }

  void enter(int index) {
    const FlowGraph::Block& block = graph_.block(index);
    visits_.push_back({here_ = index, at_});
    for (const FlowGraph::Copies& copies : block.holds) paid_[copies.part] = copies.count;
    if (block.routine < 0) return;
    for (const int inner : graph_.way_through(block.routine)) visits_.push_back({inner, at_});
  }

  // The blocks just entered stand for all the steps that need no further block.
  void note_reach(std::size_t first_visit) {
    std::uint32_t reach = at_;
    const auto is_paid = [&](int part) { return !parts_[part].anchored || paid_[part] > 0; };
    for (; reach < path_.size() && is_paid(path_[reach].part); ++reach) --paid_[path_[reach].part];
    for (std::uint32_t step = at_; step < reach; ++step) ++paid_[path_[step].part];
    for (Visit& visit : std::span(visits_).subspan(first_visit)) visit.reach = reach;
  }

  FlowGraph& graph_;
  const std::vector<Anchors::Part>& parts_;
  std::span<const PathStep> path_;
  std::vector<int> paid_;  // by part: the copies that blocks already visited have run, and no step has used
  std::vector<Visit> visits_;
  std::uint32_t at_ = 0;
  int here_ = FlowGraph::start;
};

}  // namespace

std::vector<Visit> walk(FlowGraph& graph, std::span<const PathStep> path) { return Walker(graph, path).walk(); }

}  // namespace bankshot::lowering
