#include "model/facts/races.hpp"

#include "model/text.hpp"
#include "report/wording/phrases.hpp"

namespace bankshot::report {
namespace {

using facts::Race;
using Cause = Race::Cause;
using Reach = Race::Reach;

struct Explanation {
  std::string missing;
  std::string advice;
};

// The lines of a race, as seen from that of its finding.
struct Lines {
  std::string earlier, later, via;
  SourceLocation seen_from;
};

std::string who(const Race::Access& access) {
  const std::string block = to_string(access.thread.block);
  switch (access.completion) {
    case Completion::at_once: return name_of(access.thread);
    case Completion::copy_group: return format("a `cp.async` of {}", name_of(access.thread));
    case Completion::wgmma_group: return format("a `wgmma` of block {}", block);
    case Completion::bulk_group:
    case Completion::mbarrier: break;
  }
  return format("a bulk copy of block {}", block);
}

std::string verb(const Race::Access& access) {
  return format("{}{}s", access.kind == AccessKind::atomic ? "atomically " : "", verb_of(access.kind));
}

std::string memory_of(const facts::Buffer& buffer) {
  return buffer.space == Space::shared ? format("`{}`", buffer.name) : name_of(buffer);
}

// Other threads than these two may share global data from further apart.
std::string_view fence_for(const Race& race) {
  return race.reach <= Reach::block && race.buffer.space == Space::shared ? "__threadfence_block()" : "__threadfence()";
}

// A barrier belongs in the function where the ways to the two accesses part, and not inside the helpers that it calls.
std::string place_between(const Race& race, const Lines& lines) {
  const std::vector<SourceLocation> one = user_lines(race.earlier.stack), other = user_lines(race.later.stack);
  const auto [earlier, later] = std::mismatch(one.rbegin(), one.rend(), other.rbegin(), other.rend());
  if (earlier == one.rend() || later == other.rend()) return "between the two accesses";
  // A function that is not inlined has no stack to show if it is called from several places.
  const std::string &first_root = race.earlier.stack.back().function, &second_root = race.later.stack.back().function;
  if (first_root != second_root && !first_root.empty() && !second_root.empty())
    return format("between the call of `{}` and that of `{}`", first_root, second_root);
  const std::string first = line_seen_from(*earlier, lines.seen_from), second = line_seen_from(*later, lines.seen_from);
  if (*earlier < *later)
    return race.across_barrier ? format("after {}, before the next turn reaches {}", second, first)
                               : format("between {} and {}", first, second);
  if (race.in_next_turn || race.across_barrier)
    return format("after {}, before the next turn reaches {}", first, second);
  return format("between {} and {}", second, first);
}

Explanation explain_no_barrier(const Race& race, const Lines& lines) {
  const auto &earlier = race.earlier, &later = race.later;
  if (later.completion == Completion::mbarrier)
    return {
        "nothing keeps the copy from starting first",
        format("let the thread that starts the copy wait until all are done with the buffer{}",
               race.reach == Reach::cluster
                   ? ", in every block that it reaches: by `cluster.sync()`, or an mbarrier at which they all arrive"
                   : "")};

  const bool one_is_atomic = (earlier.kind == AccessKind::atomic) != (later.kind == AccessKind::atomic);
  const bool one_line = lines.earlier == lines.later;
  const std::string between = place_between(race, lines);
  const std::string aside = one_is_atomic                              ? "only one of them is atomic, and "
                            : earlier.is_volatile || later.is_volatile ? "`volatile` orders nothing, and "
                                                                       : "";
  if (race.reach == Reach::grid && race.has_signals && !one_is_atomic)
    return {"the kernel synchronises its blocks, but not between these two accesses",
            format("add a barrier of the grid {}; with a flag or a lock, signal only after the first access and a "
                   "`__syncthreads()`, and have the waiting thread meet the others before the second",
                   between)};
  if (one_line && writes(earlier.kind) && writes(later.kind) && !one_is_atomic)
    return {"the values differ, so which one stays is undefined",
            "give each thread an element of its own, or use an atomic"};
  switch (race.reach) {
    case Reach::warp:
      return {aside + "the lanes of a warp need not run in step; shuffles and votes do not order memory",
              format("add `__syncwarp()` {}, or `__syncthreads()` if other warps take part{}", between,
                     one_line ? "; or use an atomic" : "")};
    case Reach::block:
      return {aside + "no barrier orders them",
              format("add `__syncthreads()` {}{}{}", between, one_line ? ", or use an atomic" : "",
                     race.has_signals ? "; if the warps have different roles, arrive only after the first access, and "
                                        "wait before the second"
                                      : "")};
    case Reach::cluster:
      return {aside + "the cluster does not synchronise between them", format("add `cluster.sync()` {}", between)};
    case Reach::grid: break;
  }
  return {aside + "blocks run in any order",
          one_is_atomic ? "make the other access atomic too, or move it to a launch of its own"
                        : "write to another buffer than is read, use an atomic, or split the kernel in two"};
}

Explanation explain_not_waited_for(const Race& race, const Lines& lines) {
  if (race.earlier.completion == Completion::mbarrier)
    return {"nothing waits for the copy's mbarrier between them",
            format("wait for the phase of the mbarrier that the copy completes, before {}", lines.later)};
  if (race.earlier.completion == Completion::bulk_group && writes(race.earlier.kind))
    return {"the copy is asynchronous, and `wait_group.read` says only that it has read its source",
            "wait with `cp.async.bulk.wait_group`, without `.read`, before telling others that the data is there"};
  return {
      format("the one at {} is asynchronous, and may not be over", lines.earlier),
      format(
          "have the thread that started it commit and wait for its group (a wait for N leaves the latest N pending), "
          "and only then synchronise with the other threads{}",
          race.reach == Reach::block
              ? format("; or if {} is meant to come first, add `__syncthreads()` before {}", lines.later, lines.earlier)
              : "")};
}

Explanation explain(const Race& race, const Lines& lines) {
  const std::string_view fence = fence_for(race);
  switch (race.cause) {
    case Cause::no_barrier: return explain_no_barrier(race, lines);
    case Cause::one_store:
      return {"the values differ, so which one stays is undefined",
              "give each thread an element of its own, or use an atomic"};
    case Cause::no_fence:
      return {format("a relaxed atomic or a volatile store, as at {}, orders nothing else", lines.via),
              format("add `{}` before {}, and after the read that sees it; or order the two with a barrier", fence,
                     lines.via)};
    case Cause::relaxed_flag:
      return {format("the flag is read at {} with relaxed order, which orders nothing else", lines.via),
              format("read it with acquire order, or add `{}` between {} and {}", fence, lines.via, lines.later)};
    case Cause::relaxed_arrival:
      return {format("the arrival at {} is `.relaxed`, and releases no writes", lines.via),
              format("drop `.relaxed` at {}, or add a fence before it", lines.via)};
    case Cause::restricted:
      return {
          "`__restrict__` promises that only this thread's copy of the pointer reaches those bytes, so the compiler "
          "may keep them in registers across a barrier",
          format("drop `__restrict__` from `{}`", race.pointer)};
    case Cause::not_gathered:
      return {
          "one thread signals for its warp or block, but has not waited for the others",
          format("after {} and before the signal, add `__syncwarp()` if each warp signals; otherwise a barrier of the "
                 "threads concerned, such as `__syncthreads()`",
                 lines.earlier)};
    case Cause::narrow_fence:
      return {format("the scope of {} does not reach the other block", lines.via),
              race.reach == Reach::cluster
                  ? format("give {} the scope of the cluster, as `.release.cluster` and `__threadfence()` reach it",
                           lines.via)
                  : format("give {} the scope of the device, as `__threadfence()` and atomics without `_block` have",
                           lines.via)};
    case Cause::narrow_atomic:
      return {"the scope of one of them does not reach the other block, so they are not atomic to each other",
              "give both the scope of the device: drop `_block`, or use `cuda::thread_scope_device`"};
    case Cause::not_waited_for: return explain_not_waited_for(race, lines);
    case Cause::old_phase:
      return {format("the wait at {} passed on an old phase: its parity is that of a phase that was over before",
                     lines.via),
              "flip the parity with every phase of that mbarrier, counting from its initialisation and not from the "
              "start of a loop"};
    case Cause::no_proxy_fence:
    case Cause::no_proxy_fence_tolerated:
      return {
          "TMA and `wgmma` reach memory through a proxy of their own, which barriers do not order",
          format("add `fence.proxy.async` after {}, before the barrier that leads to {}", lines.earlier, lines.later)};
    case Cause::read_only_path:
    case Cause::read_only_then_written:
      return {
          "the read goes through the read-only path, which promises that nothing writes those bytes while the kernel "
          "runs",
          format("drop `__ldg`, or the `const __restrict__` of the pointer that {} reads through",
                 race.later.read_only ? lines.later : lines.earlier)};
    case Cause::no_acquire:
      return {"the writer has a fence before its flag, but the reader has none after it",
              format("add `{}` between the read of the flag and {}", fence, lines.later)};
    case Cause::no_fence_after_read:
      return {"only a flag without a fence keeps the write after the read",
              "set that flag with release semantics, and poll it with acquire"};
    case Cause::never_read:
      return {"the values differ, but nothing reads the one that stays", "skip the stores whose values are not wanted"};
    case Cause::seeds_swap:
      return {"the plain read is only the first guess of a compare-and-swap",
              "read it with a relaxed atomic load, or through a volatile pointer"};
    case Cause::value_dropped:
      return {"no barrier orders them, but the value that is read is never used",
              "skip the load in the last turn of its loop"};
    case Cause::not_initialised:
      return {"nothing makes its initialisation visible first",
              race.reach == Reach::cluster
                  ? format("add `fence.mbarrier_init` and a barrier of the cluster after {}", lines.earlier)
                  : format("add `__syncthreads()` after {}", lines.earlier)};
    case Cause::initialised_without_fence:
      return {"neither a fence nor a barrier makes its initialisation visible to the copy",
              format("add `fence.proxy.async` or `fence.mbarrier_init` after {}", lines.earlier)};
    case Cause::block_exited:
      return {"a block's shared memory is gone once the block exits",
              "add `cluster.sync()` after the last access to another block's memory, before any block returns"};
    case Cause::source_gone:
      return {"no thread waits for the copy, and a block's shared memory is gone once the block exits",
              "commit its group, and wait with `cp.async.bulk.wait_group.read` before that thread returns"};
    case Cause::block_not_started:
      return {"a block's shared memory is not there until the block starts",
              format("add `cluster.sync()` before {}", lines.later)};
    case Cause::barrier_shared:
      return {"a named barrier opens for whichever warps come first, and nothing keeps these two groups apart",
              "give each group of warps a barrier number of its own"};
    case Cause::registers_in_flight:
      return {
          race.via.empty() ? "no `wgmma.wait_group` lies between them"
                           : format("the wait at {} leaves its group pending", lines.via),
          format(
              "wait for its group with `wgmma.wait_group` before {}; where ptxas notices, it serialises the products "
              "instead (message C7514)",
              lines.later)};
  }
  return {};
}

std::string headline(const Race& race, const Lines& lines) {
  const std::string memory = memory_of(race.buffer), block = to_string(race.earlier.thread.block);
  const std::string later = format("{} {} {}", who(race.later), verb(race.later), memory);
  switch (race.cause) {
    case Cause::registers_in_flight:
      return format("{} {} of the `wgmma` at {}, which may still be in flight", who(race.later),
                    writes(race.later.kind) ? "overwrites a factor" : "reads the sums", lines.earlier);
    case Cause::restricted:
      return format("threads exchange data through `{}`, which is `__restrict__`: {} reads at {} what {} wrote at {}",
                    race.pointer, who(race.later), lines.later, who(race.earlier), lines.earlier);
    case Cause::block_exited: return format("{} of block {}, which may have exited", later, block);
    case Cause::block_not_started: return format("{} of block {}, which may not have started", later, block);
    case Cause::barrier_shared:
      return format("{} may take the place of {} at barrier {}, which that comes to at {}", who(race.later),
                    who(race.earlier), race.offset, lines.earlier);
    case Cause::source_gone: return format("{}, and the block may exit first", later);
    case Cause::not_initialised:
    case Cause::initialised_without_fence:
      return format("{} uses an mbarrier in {} here, and {} initialises it at {}", who(race.later), memory,
                    who(race.earlier), lines.earlier);
    default: break;
  }
  if (race.later.kind == AccessKind::mbarrier)
    return format("{} need not wait here for the copy at {}", who(race.later), lines.earlier);
  return format("{} here, and {} {} it at {}", later, who(race.earlier), verb(race.earlier), lines.earlier);
}

}  // namespace

template <>
void word(const facts::Race& facts, Finding& finding) {
  // Two calls of one helper are told apart by their callers.
  const bool one_place = place_of(facts.earlier.stack).line == finding.source.line &&
                         place_of(facts.earlier.stack).file == finding.source.file;
  const bool in_one_call = !one_place && lead_of(facts.earlier.stack) == lead_of(facts.later.stack);
  const auto line = [&](const Stack& stack) {
    if (facts.cause == Cause::restricted || in_one_call) return line_seen_from(place_of(stack), finding.source);
    const std::vector<SourceLocation> own = user_lines(stack);
    return line_seen_from(one_place && !own.empty() ? own.back() : lead_of(stack), finding.source);
  };
  const Lines lines{line(facts.earlier.stack), line(facts.later.stack), line(facts.via), finding.source};
  auto [missing, advice] = explain(facts, lines);
  finding.message = headline(facts, lines);
  finding.advice = std::move(advice);

  const bool has_two_accesses = !facts.earlier.stack.empty() && facts.cause != Cause::registers_in_flight &&
                                facts.cause != Cause::barrier_shared && facts.earlier.kind != AccessKind::mbarrier &&
                                facts.later.kind != AccessKind::mbarrier;
  finding.cause = has_two_accesses ? format("both touch byte {} of {}; {}", with_commas(facts.offset),
                                            memory_of(facts.buffer), missing)
                                   : missing;
  if (finding.severity == Severity::warning && facts.cause != Cause::restricted)
    finding.cause += ". The memory model forbids this, but it works on current GPUs";
  if (finding.severity == Severity::warning && !facts::is_tolerated(facts.cause))
    finding.advice = "none is needed: both accesses are in NVIDIA's own code";

  if (has_two_accesses)
    finding.related.push_back(related_place(
        facts.earlier.stack,
        format("the other access: {} {} {}", who(facts.earlier), verb(facts.earlier), memory_of(facts.buffer))));
  else if (!facts.earlier.stack.empty())
    finding.related.push_back(related_place(facts.earlier.stack, "this comes first"));
  if (facts.cause == Cause::restricted) finding.related.push_back(related_place(facts.later.stack, "it is read here"));
  const bool is_wait = facts.cause == Cause::old_phase || facts.cause == Cause::registers_in_flight;
  if (!facts.via.empty() && facts.via != facts.later.stack)
    finding.related.push_back(related_place(facts.via, is_wait ? "the wait" : "this should order them"));
}

}  // namespace bankshot::report
