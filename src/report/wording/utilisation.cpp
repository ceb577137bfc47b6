#include "model/facts/utilisation.hpp"

#include <algorithm>
#include <cmath>

#include "model/text.hpp"
#include "report/wording/phrases.hpp"

namespace bankshot::report {
namespace {

std::string why_few_blocks_fit(const facts::LowOccupancy& facts) {
  const std::string blocks = counted(facts.occupancy.blocks, "block");
  switch (facts.occupancy.limiter) {
    case Limiter::registers:
      return format("{} threads with {} registers each leave room for {} on an SM", facts.demand.threads,
                    facts.demand.registers, blocks);
    case Limiter::shared_memory:
      return format("{} bytes of shared memory per block leave room for {} on an SM",
                    with_commas(facts.demand.shared_bytes), blocks);
    case Limiter::barriers:
      return format("{} per block leave room for {} on an SM", counted(facts.demand.barriers, "named barrier"), blocks);
    default: return format("an SM holds at most {}, and these have one or two warps each", blocks);
  }
}

}  // namespace

template <>
void word(const facts::Divergence& facts, Finding& finding) {
  using enum facts::Divergence::Cause;
  finding.message =
      format("{:.0f}% of the launch's lanes sit idle behind this {} ({:.1f} of 32 active; it splits a warp {})",
             100 * facts.idle_share, facts.cause == uneven_loop ? "loop" : "branch", facts.active_lanes,
             counted(facts.splits, "time"));
  const std::string busy = lane_list(facts.busy), others = lane_list(facts.others);
  switch (facts.cause) {
    case uneven_loop:
      finding.cause = format("lanes {} leave the loop and wait while lanes {} go on", others, busy);
      finding.advice =
          "give the lanes of a warp similar numbers of turns: sort the work by length, or let a warp share each item";
      break;
    case two_sides:
      finding.cause =
          format("lanes {} go one way and lanes {} the other, so the warp runs both sides in turn", busy, others);
      finding.advice =
          "make the condition the same for a whole warp: branch on `threadIdx.x / 32`, or group the data by case";
      break;
    case one_side:
      finding.cause = format("only lanes {} take the branch, and the others wait for them", busy);
      finding.advice = "give the work to consecutive threads, so that whole warps either do it or skip it";
      break;
  }
}

template <>
void word(const facts::LowOccupancy& facts, Finding& finding) {
  const Occupancy& occupancy = facts.occupancy;
  finding.message = format(
      "{:.3g}% occupancy: {} of an SM's {} warps, limited by {}", occupancy.percent, occupancy.warps, facts.most_warps,
      occupancy.limiter == Limiter::shared_memory ? "shared memory" : bankshot::name_of(occupancy.limiter));
  finding.cause = why_few_blocks_fit(facts) + ", too few to hide the wait for memory";
  finding.advice = facts.next_step.empty() ? "use smaller blocks" : facts.next_step;
  if (!facts.step_to_enough.empty() && facts.step_to_enough != facts.next_step)
    finding.advice += "; " + facts.step_to_enough;
  if (occupancy.limiter == Limiter::registers)
    finding.advice += "; __launch_bounds__ sets such a limit, at the risk of spills";
}

template <>
void word(const facts::LongBlock& facts, Finding& finding) {
  finding.message = format("block {} does {:.0f}x the work of the others ({} warp instructions against {} on average)",
                           to_string(facts.block), facts.work / std::max(facts.mean_of_others, 1.0),
                           with_commas(facts.work), with_commas(std::llround(facts.mean_of_others)));
  finding.cause = "a block stays on one SM, so the launch lasts as long as its longest block while other SMs sit idle";
  finding.advice = "split the long block's work among several blocks, or deal out equal pieces from an atomic counter";
}

template <>
void word(const facts::IdleMultiprocessors& facts, Finding& finding) {
  finding.message = format("{} of the {}'s {} SMs stay idle", facts.idle, facts.device, facts.multiprocessors);
  finding.cause = format("the grid has {} of {} warp instructions, and a block runs on one SM",
                         counted(facts.blocks, "block"), with_commas(facts.block_work));
  finding.advice =
      format("split the work into at least {} blocks, if the real input is this small", facts.multiprocessors);
}

template <>
void word(const facts::ThinLastWave& facts, Finding& finding) {
  finding.message = format("the last wave has {} where the {} holds {}", counted(facts.blocks % facts.wave, "block"),
                           facts.device, with_commas(facts.wave));
  finding.cause = format("{} make {:.2f} waves, and most SMs sit idle through the last", counted(facts.blocks, "block"),
                         static_cast<double>(facts.blocks) / static_cast<double>(facts.wave));
  finding.advice =
      format("size the blocks' work so that the grid is a multiple of {}, or just below one", with_commas(facts.wave));
}

template <>
void word(const facts::SmallBlocks& facts, Finding& finding) {
  finding.message = format("blocks of {} leave {:.0f}% of the lanes empty", counted(facts.threads, "thread"),
                           100 - 100 * static_cast<double>(facts.threads) / static_cast<double>(facts.lanes));
  finding.cause = format("a block takes whole warps of 32 lanes, and each of these {} blocks fills {} of its {}",
                         with_commas(facts.blocks), facts.threads, facts.lanes);
  finding.advice = "use 128 to 256 threads per block, a multiple of 32, and that many times fewer blocks";
}

template <>
void word(const facts::IdleBlocks& facts, Finding& finding) {
  const std::string working = counted(facts.working, "block");
  finding.message = format("{} of {} do nothing", with_commas(facts.idle), counted(facts.blocks, "block"));
  finding.cause =
      format("only {} touch memory{}", working,
             facts.undivided ? ": the grid has a block for each element, as if it was not divided by the block size"
                             : ", and the rest start only to exit");
  finding.advice =
      format("size the grid as `(n + {}) / {}`: {} would do", facts.block_width - 1, facts.block_width, working);
}

template <>
void word(const facts::UnusedAxis& facts, Finding& finding) {
  const char axis = "xyz"[facts.axis];
  const std::string_view who = facts.of_grid ? "blocks" : "threads";
  const std::string extent = format("{}.{}", facts.of_grid ? "gridDim" : "blockDim", axis);
  const std::string index = format("{}.{}", facts.of_grid ? "blockIdx" : "threadIdx", axis);
  finding.message =
      format("{} {} repeat each other's work: the kernel never reads {}", with_commas(facts.extent), who, index);
  finding.cause = format("{} is {}, and {} that differ only in {} compute and write the same things", extent,
                         with_commas(facts.extent), who, index);
  finding.advice = format("launch with {} = 1, or use {} in the index", extent, index);
}

}  // namespace bankshot::report
