#include "model/facts/faults.hpp"

#include <algorithm>
#include <cstdlib>

#include "model/text.hpp"
#include "report/wording/phrases.hpp"

namespace bankshot::report {
namespace {

// Of an access that has a buffer.
std::string offset_in_buffer(const facts::FaultyAccess& access) {
  return format("at offset {}{} of {}, which has {}", access.offset < 0 ? "-" : "",
                with_commas(std::abs(access.offset)), name_of(*access.buffer), counted(access.buffer->bytes, "byte"));
}

std::string progress_of_phase(const facts::Crowd::Doing& doing) {
  if (doing.expected == 0) return {};
  const std::string bytes = counted(std::abs(doing.bytes), "byte");
  return format(", which has {} of {}{}", doing.arrived, counted(doing.expected, "arrival"),
                doing.bytes > 0   ? format(" and awaits {} more", bytes)
                : doing.bytes < 0 ? format(" and got {} more than expect_tx said", bytes)
                                  : "");
}

std::string describe(const facts::Crowd::Doing& doing) {
  using enum facts::Crowd::Activity;
  switch (doing.activity) {
    case running: return "running";
    case spinning: return "looping until memory changes";
    case at_mbarrier: return "waiting for a phase of an mbarrier to complete" + progress_of_phase(doing);
    case at_collective:
      return format("waiting in `{}` for lanes {} of their warp", doing.opcode, lane_list(doing.missing));
    case at_warpgroup: return "waiting for the other warps of their warpgroup";
    case at_block_barrier: return format("waiting at barrier {} for the whole block", doing.barrier);
    case at_counted_barrier:
      return format("waiting at barrier {}, where {} of {} threads have arrived", doing.barrier, doing.arrived,
                    doing.expected);
    case at_cluster_barrier: return "waiting for the whole cluster";
    case at_setmaxnreg: return "waiting in `setmaxnreg` for more registers than the block has left";
  }
  return {};
}

std::string describe(const facts::Crowd& crowd) {
  const int first = crowd.first_thread, last = crowd.last_thread;
  const std::string block = to_string(crowd.block), doing = describe(crowd.doing);
  if (first == last) return format("thread {} of block {} is {}", first, block, doing);
  if (last - first + 1 == crowd.threads) return format("threads {}-{} of block {} are {}", first, last, block, doing);
  return format("{} threads from {} to {} of block {} are {}", crowd.threads, first, last, block, doing);
}

}  // namespace

template <>
void word(const facts::StrayAccess& facts, Finding& finding) {
  const facts::FaultyAccess& access = facts.access;
  const std::string thread = name_of(access.thread);
  const std::string_view verb = verb_of(access.kind);
  finding.cause = format("{} tries to {} {}", thread, verb, counted(facts.bytes, "byte"));
  if (!access.buffer) {
    finding.message = format("{} by {} at 0x{:x}, where there is no {} memory", verb, thread, access.address,
                             access.space == Space::shared ? "shared" : "device");
    finding.advice = "check that the pointer was set, and that it is not a pointer to host memory";
    return;
  }

  const facts::Buffer& buffer = *access.buffer;
  finding.cause += ' ' + offset_in_buffer(access);
  if (buffer.freed) {
    finding.message = format("{} of {} after it was freed, by {}", verb, name_of(buffer), thread);
    finding.advice = "free the memory only after the last kernel that uses it";
  } else {
    finding.message = format("{} {} of {} by {}", verb, access.offset < 0 ? "before the start" : "past the end",
                             name_of(buffer), thread);
    finding.advice = buffer.dynamic ? "check the index, and the shared memory size that the launch gives"
                                    : "check the index against the size, at the edges of the grid too";
  }
}

template <>
void word(const facts::MisalignedAccess& facts, Finding& finding) {
  const facts::FaultyAccess& access = facts.access;
  finding.message = format("{} of {} by {} is not aligned to {} bytes", verb_of(access.kind),
                           access.buffer ? name_of(*access.buffer) : "memory", name_of(access.thread), facts.alignment);
  finding.cause = format("`{}` {} is {} past a multiple of {}", facts.opcode,
                         access.buffer ? offset_in_buffer(access) + "," : format("at 0x{:x}", access.address),
                         counted(access.address % facts.alignment, "byte"), facts.alignment);
  finding.advice = format("keep the start and the pitch of the data multiples of {} bytes, or use a narrower access",
                          facts.alignment);
}

template <>
void word(const facts::IllegalOperand& facts, Finding& finding) {
  finding.message = format("{} {}", name_of(facts.thread), facts.deed);
  finding.cause = format("a GPU faults on this `{}`", facts.opcode);
  if (finding.kind == FindingKind::api_misuse) {
    finding.cause = "TMA takes a tensor map only from a kernel's parameters, constant memory or global memory";
    finding.advice = "declare the parameter `const __grid_constant__`, and pass it on by pointer or reference";
  }
  if (finding.kind == FindingKind::sync_misuse)
    finding.advice =
        "initialise the barrier with as many arrivals as each phase has, and keep other data out of its bytes";
}

template <>
void word(const facts::OffGranule& facts, Finding& finding) {
  finding.message = format("{} {}, which is not a multiple of 16", name_of(facts.thread), facts.deed);
  finding.cause = facts.consequence;
  finding.advice = "TMA moves 16 bytes at a time: round to that, or move the rest with ordinary accesses";
}

template <>
void word(const facts::Standstill& facts, Finding& finding) {
  using enum facts::Standstill::Cause;
  switch (facts.cause) {
    case deadlock:
      finding.message = "no thread can go on";
      finding.advice =
          "check that every thread that is waited for does arrive, and the counts and masks that say who is waited for";
      break;
    case waits_for_unsampled_block:
      finding.message = "--sample cannot run blocks that wait for one another";
      finding.advice = "run without --sample, on a smaller input";
      break;
    case timeout:
      finding.message = format("the kernel did not end within {:g} s", facts.seconds);
      finding.advice = "check the loop's exit condition; if the kernel is only long, raise --timeout or use --sample";
      break;
  }
  if (facts.cause == deadlock && !facts.crowds.empty() &&
      facts.crowds.front().doing.activity == facts::Crowd::Activity::at_mbarrier)
    finding.advice =
        "check the mbarrier's count, and expect_tx against the copies. Check that every wait flips its parity on each "
        "lap: one that passes on an old phase lets its threads run ahead";
  if (facts.blocks > facts.resident_blocks) {
    finding.cause = format("the launch has {}, and only {} fit on the device at once; the rest start when these end",
                           counted(facts.blocks, "block"), with_commas(facts.resident_blocks));
    finding.advice =
        "if they wait for those, launch no more than cudaOccupancyMaxActiveBlocksPerMultiprocessor allows on each SM";
  }
  if (std::ranges::any_of(facts.crowds, [](const facts::Crowd& crowd) {
        return crowd.doing.activity == facts::Crowd::Activity::at_setmaxnreg;
      }))
    finding.advice = "keep the sum of the warps' registers within what the block was launched with";
  for (const facts::Crowd& crowd : facts.crowds) {
    if (&crowd == facts.crowds.data())
      finding.message += ": " + describe(crowd);
    else
      finding.related.push_back(related_place(crowd.stack, describe(crowd)));
  }
}

}  // namespace bankshot::report
