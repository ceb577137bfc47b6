#include "isa/register_pool.hpp"

#include "isa/function_builder.hpp"
#include "machine/block.hpp"

namespace bankshot::isa {
namespace {

void set_registers(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const std::int64_t at_launch = warp.grid().program.info.resources.registers;
  if (at_launch == 0) return;
  const auto held_by = [&](const Warp& holder) -> std::int64_t {
    return holder.live() == 0 ? 0 : holder.register_limit != 0 ? holder.register_limit : at_launch;
  };
  std::int64_t spare = 0;
  for (const Warp& member : warp.block().warps()) spare += at_launch - held_by(member);

  if (instruction.immediate - held_by(warp) <= spare) {
    warp.register_limit = instruction.immediate;
    return warp.spin().note_wait_over();
  }
  warp.spin().note_poll(false);
  warp.spin().note_waiting();
  warp.jump(lanes, &instruction);
}

}  // namespace

// ptxas drops the instruction from a kernel that does not say how many registers it starts with.
void decode_setmaxnreg(Decoder& decoder) {
  decoder.ignore({"inc", "dec", "sync", "aligned", "u32"});
  const auto registers = static_cast<std::int64_t>(Decoder::literal(decoder.operand(0)));
  FunctionBuilder& function = decoder.function();
  if (!function.program().environment().became(function.source().function, decoder.statement(), "USETMAXREG")) {
    decoder.emit([](Warp&, const Instruction&, LaneMask) {});
    return;
  }
  function.end_run();
  decoder.emit_control(set_registers, registers);
}

}  // namespace bankshot::isa
