#include "machine/whereabouts.hpp"

#include <algorithm>

#include "model/text.hpp"

namespace bankshot::machine {
namespace {

constexpr std::size_t most_places_shown = 6;

// Threads of one block that do the same thing at the same place.
struct Crowd {
  const Block* block;
  SourceLocation source;
  std::string doing;
  std::vector<int> threads;
};

bool is_waiting(const Path& path) { return path.state != Path::State::ready && path.state != Path::State::yielded; }

// Where a path waits, or the next place it will come to. A loop that polls is best named by its poll.
const Site* site_of(const Path& path) {
  if (is_waiting(path)) return (path.next - 1)->site;
  const auto& code = path.frame->function->code;
  const Instruction* end = code.data() + code.size();
  const Instruction* found =
      std::find_if(path.next, end, [](const Instruction& instruction) { return instruction.site != nullptr; });
  return found == end ? nullptr : found->site;
}

std::string describe_activity(const Block& block, const Warp& warp, const Path& path, const Site* site) {
  switch (path.state) {
    case Path::State::ready: return "running";
    case Path::State::yielded:
      return site != nullptr && site->kind == AccessKind::mbarrier ? "waiting for a phase of an mbarrier to complete"
                                                                   : "looping until memory changes";
    case Path::State::at_collective:
      return format("waiting in `{}` for lanes {} of their warp", site->opcode,
                    lane_list(path.awaited & warp.live() & ~path.lanes));
    case Path::State::at_cluster_barrier: return "waiting for the whole cluster";
    default: break;
  }
  if (path.awaited >= Block::barrier_count) return "waiting for the other warps of their warpgroup";
  const Block::Barrier& barrier = block.barrier(path.awaited);
  if (barrier.threads == BarrierArrival::whole_block)
    return format("waiting at barrier {} for the whole block", path.awaited);
  return format("waiting at barrier {}, where {} of {} threads have arrived", path.awaited, barrier.arrived * warp_size,
                barrier.threads);
}

std::vector<Crowd> find_crowds(const Cluster& cluster) {
  std::vector<Crowd> crowds;
  for (const Block& block : cluster.blocks())
    for (const Warp& warp : block.warps())
      for (const Path& path : warp.parked()) {
        const Site* site = site_of(path);
        Crowd own{&block,
                  site != nullptr ? site->source : cluster.grid().program.info.source,
                  describe_activity(block, warp, path, site),
                  {}};
        auto crowd = std::ranges::find_if(crowds, [&](const Crowd& other) {
          return other.block == own.block && other.source == own.source && other.doing == own.doing;
        });
        if (crowd == crowds.end()) crowd = crowds.insert(crowd, std::move(own));
        for (const int lane : each_lane(path.lanes)) crowd->threads.push_back(warp.index() * warp_size + lane);
      }
  return crowds;
}

std::string describe(Crowd& crowd) {
  std::ranges::sort(crowd.threads);
  const int first = crowd.threads.front(), last = crowd.threads.back();
  const std::string block = to_string(crowd.block->index());
  if (first == last) return format("thread {} of block {} is {}", first, block, crowd.doing);
  if (last - first + 1 == std::ssize(crowd.threads))
    return format("threads {}-{} of block {} are {}", first, last, block, crowd.doing);
  return format("{} threads from {} to {} of block {} are {}", crowd.threads.size(), first, last, block, crowd.doing);
}

Finding describe_crowds(const Cluster& cluster, const std::string& verdict, std::string advice) {
  std::vector<Crowd> crowds = find_crowds(cluster);
  Finding finding{.kind = FindingKind::deadlock,
                  .source = cluster.grid().program.info.source,
                  .message = verdict,
                  .advice = std::move(advice)};
  for (Crowd& crowd : std::span(crowds).first(std::min(crowds.size(), most_places_shown))) {
    if (&crowd == crowds.data()) {
      finding.source = crowd.source;
      finding.message += ": " + describe(crowd);
    } else {
      finding.related.push_back({crowd.source, describe(crowd)});
    }
  }
  return finding;
}

}  // namespace

Finding describe_deadlock(const Cluster& cluster) {
  return describe_crowds(
      cluster, "no thread can go on",
      "check that every thread that is waited for does arrive, and the counts and masks that say who is waited for");
}

Finding describe_vain_wait(const Cluster& cluster) {
  Finding finding = describe_crowds(cluster, "--sample cannot run blocks that wait for one another",
                                    "run without --sample, on a smaller input");
  finding.kind = FindingKind::unsupported;
  return finding;
}

Finding describe_timeout(const Cluster& cluster, double seconds) {
  return describe_crowds(
      cluster, format("the kernel did not end within {:g} s", seconds),
      "check the loop's exit condition; if the kernel is only long, raise --timeout or use --sample");
}

}  // namespace bankshot::machine
