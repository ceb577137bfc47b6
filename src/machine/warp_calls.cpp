// A warp's frames and its threads' stacks.
#include <algorithm>
#include <cstring>

#include "machine/fault.hpp"
#include "machine/warp.hpp"
#include "model/text.hpp"

namespace bankshot::machine {
namespace {

// A GPU's stack holds spilled registers and is often smaller; these only stop a recursion that never ends.
constexpr int max_call_depth = 4096;
constexpr std::uint32_t max_stack_bytes = 1 << 20;

}  // namespace

void Warp::grow_stacks(std::uint32_t bytes) {
  if (bytes <= stack_stride_) return;
  const std::size_t stride = round_up(std::max<std::size_t>(bytes, 2 * stack_stride_), 64);
  AlignedBuffer grown(stride * warp_size);
  for (int lane = 0; lane < warp_size && stack_stride_ > 0; ++lane)
    std::memcpy(grown.data() + lane * stride, stacks_.data() + lane * stack_stride_, stack_stride_);
  stacks_ = std::move(grown);
  stack_stride_ = stride;
}

Frame& Warp::take_frame(const Function& function, LaneMask lanes, Frame* caller) {
  // A caller's frame is in use, and so are all before it unless the warp has diverged.
  const auto candidates = frames_.begin() + (caller == nullptr ? 0 : caller->depth + 1);
  const auto free = std::find_if(candidates, frames_.end(), [](const auto& frame) { return frame->lanes == 0; });
  Frame& frame = free != frames_.end() ? **free : *frames_.emplace_back(std::make_unique<Frame>());
  frame.registers.grow_to(function.register_bytes);
  *reinterpret_cast<LaneMask*>(frame.registers.data()) = all_lanes;
  frame.function = &function;
  frame.caller = caller;
  frame.lanes = lanes;
  frame.depth = caller == nullptr ? 0 : caller->depth + 1;
  frame.stack_begin = round_up(caller == nullptr ? stack_origin : caller->stack_end, function.stack_alignment);
  frame.stack_end = frame.stack_begin + function.stack_bytes;
  grow_stacks(frame.stack_end - stack_origin);
  return frame;
}

std::uint32_t Warp::extend_stack(const Site& site, LaneMask lanes, std::uint64_t bytes, std::uint32_t alignment) {
  Frame& frame = *running_.frame;
  const std::uint32_t start = round_up(frame.stack_end, alignment);
  if (bytes > max_stack_bytes || start - stack_origin + bytes > max_stack_bytes)
    fail_illegal(*this, site, first_lane(lanes), "overflows its stack");
  frame.stack_end = start + bytes;
  grow_stacks(frame.stack_end - stack_origin);
  return start;
}

// The lanes of a frame share one stack pointer, so it can go back only when all of them say so.
void Warp::cut_stack(LaneMask lanes, std::uint32_t end) {
  Frame& frame = *running_.frame;
  if (lanes == (frame.lanes & live_))
    frame.stack_end = std::clamp(end, frame.stack_begin + frame.function->stack_bytes, frame.stack_end);
}

const Frame& Warp::call(LaneMask lanes, const Instruction& instruction, const Function& callee) {
  if (frame().depth == max_call_depth || stack().bytes + callee.stack_bytes > max_stack_bytes)
    fail_illegal(*this, *instruction.site, first_lane(lanes),
                 format("overflows its stack, {} deep", counted(frame().depth, "call")));
  Frame& entered = take_frame(callee, lanes, running_.frame);
  entered.call = &instruction;
  split(lanes, callee.code.data(), &entered);
  return entered;
}

const Frame& Warp::return_from_call(LaneMask lanes) {
  Frame& left = *running_.frame;
  left.lanes &= ~lanes;
  split(lanes, left.call + 1, left.caller);
  return left;
}

}  // namespace bankshot::machine
