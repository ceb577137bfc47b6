#include "model/facts/api.hpp"

#include <cstdlib>

#include "model/text.hpp"
#include "report/wording/deeds.hpp"
#include "report/wording/phrases.hpp"

namespace bankshot::report {
namespace {

using Kind = facts::Deed::Kind;

void relate(const HostStack& call, std::string message, Finding& finding) {
  if (!call.frames.empty()) finding.related.push_back(related_place(call.frames, std::move(message)));
}

// Of a span that has a buffer: "4,096 bytes from offset 0 of cudaMalloc #1 (a.cu:3), which has 1,024"
std::string extent_in_buffer(const facts::Span& span) {
  return format("{} from offset {}{} of {}, which has {}", counted(span.bytes, "byte"), span.offset < 0 ? "-" : "",
                with_commas(std::abs(span.offset)), buffer_of(span), with_commas(span.buffer->bytes));
}

void word_problem(const facts::FailedCall& facts, Finding& finding) {
  using enum facts::FailedCall::Problem;
  const std::string_view side = facts.call == Kind::free ? "its pointer"
                                : facts.in_source        ? "its source"
                                                         : "its destination";
  const auto say = [&](const std::string& problem, std::string advice) {
    finding.message += format("{} {}", side, problem);
    finding.advice = std::move(advice);
  };
  switch (facts.problem) {
    case null_pointer: return say("is null", "check that its allocation succeeded");
    case wider_than_pitch: return say("is narrower or lower than what is asked for", "pitches and widths are in bytes");
    case past_the_end:
      return say("is " + extent_in_buffer(facts.span), "check the size and the offset; they are in bytes");
    case freed:
      return say(format("is {}, which was freed before", buffer_of(facts.span)), "free it once, after its last use");
    case not_on_device:
      return say("is not device memory", facts.call == Kind::copy
                                             ? "the order is destination, source; check the direction too"
                                             : "use memset for the host's own memory");
    case not_allocated:
      return say("is not from a CUDA allocation", "give memory back to the allocator that it came from");
    case not_the_start:
      return say(format("is not the start of {}", buffer_of(facts.span)),
                 "keep the pointer that the allocation returned");
    case other_kind:
      return say(format("is {}, which this call cannot free", buffer_of(facts.span)),
                 "cudaFree goes with cudaMalloc and cudaMallocManaged, and cudaFreeHost with cudaMallocHost");
  }
}

}  // namespace

template <>
void word(const facts::FailedCall& facts, Finding& finding) {
  finding.message = format("a {} failed: ", facts.call == Kind::free   ? "free"
                                            : facts.call == Kind::fill ? "fill"
                                                                       : "copy");
  word_problem(facts, finding);
  finding.cause = format("the call does nothing and returns {}, which the program never checks", facts.error);
}

template <>
void word(const facts::UnreadAbort& facts, Finding& finding) {
  finding.message = format("`{}` {}, and the program never checks", facts.kernel,
                           facts.assertion ? "failed an assertion" : "trapped");
  finding.cause = format("the launch stops there, no later work runs, and later calls return {}", facts.error);
  finding.advice = "find out why it stopped, and check what the next call that waits for the device returns";
}

template <>
void word(const facts::StrayOperand& facts, Finding& finding) {
  const facts::Span& span = facts.span;
  finding.message = format("{} needs {} of {}", name_of(facts::Deed{facts.kind, facts.name}),
                           counted(span.bytes, "byte"), facts.operand);
  finding.cause = !span.buffer         ? "the pointer is not to device memory"
                  : span.buffer->freed ? format("that is in {}, which has been freed", buffer_of(span))
                                       : format("that is {}", extent_in_buffer(span));
  finding.advice = facts.kind == Kind::host_operator
                       ? "check the pointers, the sizes and the leading dimensions; cuBLAS's matrices are column-major"
                       : "keep the memory until the last launch of the graph that uses it";
}

template <>
void word(const facts::UnwrittenOperand& facts, Finding& finding) {
  finding.message =
      format("`{}` computes with elements of {} that nothing has written", facts.name, buffer_of(facts.first));
  finding.cause = format("the first of them is at byte {}", with_commas(facts.first.offset));
  finding.advice = "check that the kernel's grid covers the array: round its size up, as `triton.cdiv(n, BLOCK)` does";
}

template <>
void word(const facts::HostUsesDeviceMemory& facts, Finding& finding) {
  finding.message = format("host code {} device memory: {}", facts.writes ? "writes" : "reads", buffer_of(facts.span));
  finding.cause = "with a GPU the program crashes here";
  finding.advice = "copy it with cudaMemcpy, or allocate it with cudaMallocManaged";
}

template <>
void word(const facts::DanglingCopy& facts, Finding& finding) {
  finding.message =
      format("a graph copies {} {}", facts.in_source ? "from" : "to",
             facts.on_stack ? "a local variable whose function has returned" : "host memory that has been freed");
  finding.cause = "a graph keeps the address, not the bytes, and uses it at each launch";
  finding.advice = "keep that memory for as long as the graph is launched";
  relate(facts.freed_by, "it is freed here", finding);
  relate(facts.launch, "the graph is launched here", finding);
}

template <>
void word(const facts::EscapedCapture& facts, Finding& finding) {
  finding.message = format("{} is not in the graph that was being captured, and {} in that graph reads what it writes",
                           name_of(facts.escaped), name_of(facts.reader));
  const bool is_fill = facts.escaped.kind == facts::Deed::Kind::fill;
  finding.cause = format("it goes to a stream outside the capture and runs once, so every launch of the graph {} {}",
                         is_fill ? "starts from what the one before left in" : "gets the same", name_of(facts.span));
  finding.advice = format("{} it in the stream that is captured", is_fill ? "issue" : "launch");
  relate(facts.capture, "the capture begins here", finding);
  relate(facts.reader.call, format("{} is captured here", name_of(facts.reader)), finding);
}

template <>
void word(const facts::Leak& facts, Finding& finding) {
  finding.message = facts.allocations == 1
                        ? format("{} leaks: its {} are never freed", facts.first, counted(facts.bytes, "byte"))
                        : format("{} leak: their {} are never freed", counted(facts.allocations, "allocation"),
                                 counted(facts.bytes, "byte"));
}

}  // namespace bankshot::report
