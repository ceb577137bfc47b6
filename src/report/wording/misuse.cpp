#include "model/facts/misuse.hpp"

#include <cstdlib>

#include "model/text.hpp"
#include "report/wording/phrases.hpp"

namespace bankshot::report {

template <>
void word(const facts::NeighbourAccess& facts, Finding& finding) {
  const bool local = facts.meant.space == Space::local;
  const std::string meant = local ? "a local array" : name_of(facts.meant);
  finding.message = format("{} {} of {} by {} lands in {}", verb_of(facts.kind),
                           facts.offset < 0 ? "before the start" : "past the end", meant, name_of(facts.thread),
                           local ? "another local variable" : name_of(facts.hit));
  finding.cause =
      format("the address is at offset {}{} of {}, which has {}", facts.offset < 0 ? "-" : "",
             with_commas(std::abs(facts.offset)), local ? "the array" : meant, counted(facts.meant.bytes, "byte"));
  finding.advice = "check the index against the size; a GPU does not fault where it lands in other data";
}

template <>
void word(const facts::MemberOverrun& facts, Finding& finding) {
  const std::string_view memory = facts.space == Space::shared     ? "shared"
                                  : facts.space == Space::local    ? "local"
                                  : facts.space == Space::constant ? "constant"
                                                                   : "global";
  finding.message =
      format("{} {} of `{}` by {} lands in `{}`", verb_of(facts.kind),
             facts.offset < 0 ? "before the start" : "past the end", facts.meant, name_of(facts.thread), facts.hit);
  finding.cause =
      format("the address is at offset {}{} of that member, which has {} of {} memory", facts.offset < 0 ? "-" : "",
             with_commas(std::abs(facts.offset)), counted(facts.bytes, "byte"), memory);
  finding.advice = "check the index against the size; a GPU does not fault where it lands in other data";
}

template <>
void word(const facts::OverflowedIndex& facts, Finding& finding) {
  finding.message = format("{} outside {} by {}: the index overflowed 32 bits", verb_of(facts.kind),
                           name_of(facts.meant), name_of(facts.thread));
  finding.cause =
      format("the address is 2^32 elements of {} {} offset {}{} of the {}",
             counted(std::abs(facts.error) >> 32, "byte"), facts.error < 0 ? "before" : "past",
             facts.offset < 0 ? "-" : "", with_commas(std::abs(facts.offset)), counted(facts.meant.bytes, "byte"));
  finding.advice = facts.error < 0 ? "compute the index in 64 bits: make one factor a size_t before multiplying"
                                   : "an unsigned index went below zero: check it first, or make it signed";
  if (facts.product.line == 0 || facts.error > 0) return;
  finding.cause += format("; it comes from the 32-bit product at {}", line_seen_from(facts.product, finding.source));
  finding.related = {{facts.product, "this product has 32 bits"}};
}

template <>
void word(const facts::AliasedDynamicArrays& facts, Finding& finding) {
  finding.message =
      format("`{}` and `{}` are one array: this write to `{}` overwrites what {} stored in `{}`", facts.writer,
             facts.victim, facts.writer, line_seen_from(place_of(facts.lost_write), finding.source), facts.victim);
  finding.cause =
      format("every `extern __shared__` array starts at the same address, and offset {} is then read as `{}`",
             with_commas(facts.offset), facts.victim);
  finding.advice = "declare one such array, and take pointers to its parts";
  finding.related = {related_place(facts.lost_write, format("this write to `{}` is lost", facts.victim)),
                     related_place(facts.read, format("`{}` is read here", facts.victim))};
}

template <>
void word(const facts::OutsideOwnMask& facts, Finding& finding) {
  finding.message = format("lanes {} run `{}` with a mask that leaves them out", lane_list(facts.lanes), facts.opcode);
  finding.cause =
      format("{} gives the mask {:#010x}; what a GPU then does is undefined", name_of(facts.thread), facts.mask);
  finding.advice = "name every lane that makes the call in its mask, or keep the other lanes from making it";
}

template <>
void word(const facts::SplitBarrier& facts, Finding& finding) {
  finding.message = "threads of one block wait for each other in different `__syncthreads()`";
  finding.cause = format("{} is at this one, while {} is at another on {}", name_of(facts.thread),
                         name_of(facts.other_thread), line_seen_from(place_of(facts.other_place), finding.source));
  finding.advice = "move the barrier out of the branch, so that every thread comes to the same one";
  finding.related = {related_place(facts.other_place, format("{} waits here", name_of(facts.other_thread)))};
}

template <>
void word(const facts::UnequalCounts& facts, Finding& finding) {
  finding.message = format("threads meet at barrier {} with different counts, {} and {}", facts.barrier, facts.count,
                           facts.other_count);
  finding.cause =
      format("{} comes here while {} has come at {}; when the barrier opens is then undefined", name_of(facts.thread),
             name_of(facts.other_thread), line_seen_from(place_of(facts.other_place), finding.source));
  finding.advice = "give each the number of all that arrive or wait, or give another group a barrier of its own";
  finding.related = {related_place(facts.other_place, format("this is for {} threads", facts.other_count))};
}

template <>
void word(const facts::SkippedBarrier& facts, Finding& finding) {
  finding.message =
      format("only {} of the block's {} threads come to this `__syncthreads()`", facts.arrived, facts.threads);
  finding.cause = format("{} goes around it, by a condition or a count of turns that differs between threads",
                         name_of(facts.missing));
  finding.advice = "make the condition the same for the whole block, and guard only the work between the barriers";
}

template <>
void word(const facts::UnsetMbarrier& facts, Finding& finding) {
  finding.message = format("{} waits at an mbarrier that has not been initialised", name_of(facts.thread));
  finding.cause = format("nothing has written offset {} of {}", with_commas(facts.offset), name_of(facts.buffer));
  finding.advice = "have one thread initialise it, and synchronise the block before its first use";
}

template <>
void word(const facts::StackOverflow& facts, Finding& finding) {
  finding.message = format("{} overflows its stack, {} deep", name_of(facts.thread), counted(facts.depth, "call"));
  finding.cause = format("these calls need at least {}, and cudaLimitStackSize is {}",
                         counted(facts.least_bytes, "byte"), with_commas(facts.limit));
  finding.advice = "bound the recursion, or raise the limit with cudaDeviceSetLimit(cudaLimitStackSize, ...)";
}

}  // namespace bankshot::report
