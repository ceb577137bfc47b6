// Branches, calls, and the ends of threads.
#include <algorithm>
#include <cstring>
#include <utility>

#include "isa/device_library.hpp"
#include "isa/function_builder.hpp"
#include "isa/lanewise.hpp"
#include "isa/register_pool.hpp"
#include "machine/cluster.hpp"
#include "machine/fault.hpp"
#include "machine/follower.hpp"
#include "model/facts/misuse.hpp"
#include "model/names.hpp"
#include "model/text.hpp"

namespace bankshot::isa {
namespace {

using Kind = ptx::Operand::Kind;
using std::uint32_t;
using std::uint64_t;

struct Successors {
  int taken;
  int otherwise;
};

const Instruction* start_of(const Instruction& instruction, int block) {
  return static_cast<const Instruction* const*>(instruction.detail)[block];
}

void jump(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  warp.jump(lanes, start_of(instruction, modes_of<Successors>(instruction).taken));
}

template <bool Negated>
void branch(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto [taken, otherwise] = modes_of<Successors>(instruction);
  const LaneMask condition = warp.predicate(instruction.operands[0]);
  warp.branch(*instruction.site, lanes & (Negated ? ~condition : condition), start_of(instruction, taken),
              start_of(instruction, otherwise));
}

void decode_bra(Decoder& decoder) {
  decoder.ignore({"uni"});
  decoder.operand(0);
  FunctionBuilder& function = decoder.function();
  const ptx::BasicBlock& block = function.current_block();
  const Successors successors{block.targets.front(), block.next};
  Handler run = jump;
  if (const auto& guard = decoder.statement().guard) {
    decoder.read({.kind = Kind::name, .name = guard->name}, Type::pred);
    const auto depth = [&](int index) { return function.blocks()[index].loop_depth; };
    const bool closes_loop = std::min(depth(successors.taken), depth(successors.otherwise)) < block.loop_depth ||
                             &function.blocks()[std::min(successors.taken, successors.otherwise)] <= &block;
    decoder.program().branches.push_back({&decoder.add_site(), closes_loop});
    run = guard->negated ? branch<true> : branch<false>;
  }
  decoder.emit_control(run, pack_modes(successors)).detail = static_cast<const void*>(function.entry_points());
}

// Calls `visit(value, lanes)` for each distinct value of a row.
template <typename T>
void for_each_distinct(const Warp& warp, const machine::Operand& operand, LaneMask lanes, const auto& visit) {
  const auto value_of = reader<T>(warp, operand);
  while (lanes != 0) {
    const T value = value_of(first_lane(lanes));
    const LaneMask alike = lanes & lanes_where([&](int lane) { return value_of(lane) == value; });
    lanes &= ~alike;
    visit(value, alike);
  }
}

struct JumpTable {
  const Instruction* const* entry_points;
  std::vector<int> blocks;
};

void jump_by_index(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto& table = instruction.detail_as<JumpTable>();
  for_each_distinct<uint32_t>(warp, instruction.operands[0], lanes, [&](uint32_t index, LaneMask alike) {
    if (index >= table.blocks.size())
      machine::fail_illegal(warp, *instruction.site, first_lane(alike),
                            format("takes entry {} of a jump table of {}", index, table.blocks.size()));
    warp.jump(alike, table.entry_points[table.blocks[index]]);
  });
}

void decode_brx(Decoder& decoder) {
  decoder.ignore({"uni"});
  decoder.read(decoder.operand(0), Type::u32);
  decoder.operand(1);
  decoder.emit_control(jump_by_index).detail =
      decoder.keep(JumpTable{decoder.function().entry_points(), decoder.function().current_block().targets});
}

// Arguments and results are places in the caller's stack frame.
struct Call {
  std::vector<Parameter> arguments;
  std::vector<Parameter> results;
  const std::vector<const machine::Function*>* callable = nullptr;
  LibraryFunction library = nullptr;
  uint32_t least_frame_bytes = 0;  // of the caller, on a GPU
};

void pass(Warp& warp, LaneMask lanes, const machine::Frame& from_frame, std::span<const Parameter> from,
          const machine::Frame& to_frame, std::span<const Parameter> to) {
  for (std::size_t index = 0; index < std::min(from.size(), to.size()); ++index) {
    const uint32_t target = to_frame.stack_begin + to[index].offset;
    const Region source{from_frame.stack_begin + from[index].offset, std::min(from[index].bytes, to[index].bytes)};
    for (const int lane : each_lane(lanes))
      std::memcpy(warp.local_memory(lane, target), warp.local_memory(lane, source.begin), source.bytes);
    if (warp.follower != nullptr) warp.follower->on_stack_copy(warp, lanes, target, source);
  }
}

// The driver makes the stack large enough for any chain of calls that ptxas can see the end of. A recursion gets no
// more than cudaLimitStackSize.
void check_stack(const Warp& warp, const Instruction& instruction, int lane, const machine::Function& callee) {
  uint64_t bytes = 0;
  bool recurses = false;
  const Instruction* call = &instruction;
  for (const machine::Frame* frame = &warp.frame(); frame->caller != nullptr; frame = frame->caller) {
    const uint64_t own = std::exchange(call, frame->call)->detail_as<Call>().least_frame_bytes;
    // The callee will take as much as it did before.
    bytes += frame->function == &callee && !std::exchange(recurses, true) ? 2 * own : own;
  }
  const machine::Grid& grid = warp.grid();
  const uint64_t limit = grid.device.limits.stack_bytes;
  if (!recurses || bytes <= std::max<uint64_t>(limit, grid.program.info.resources.local_bytes)) return;
  const facts::StackOverflow overflow{thread_of(warp, lane), warp.frame().depth + 1, bytes, limit};
  throw machine::Fault{Outcome::illegal_address, finding_at(*instruction.site, FindingKind::out_of_bounds, overflow)};
}

void call(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const Call& site = instruction.detail_as<Call>();
  const machine::Frame& caller = warp.frame();
  for_each_distinct<uint64_t>(warp, instruction.operands[0], lanes, [&](uint64_t address, LaneMask alike) {
    const uint64_t index = address - machine::function_window;
    const machine::Function* callee = index < site.callable->size() ? (*site.callable)[index] : nullptr;
    if (callee == nullptr)
      machine::fail_illegal(warp, *instruction.site, first_lane(alike),
                            format("calls 0x{:x}, which is not a device function", address));
    check_stack(warp, instruction, first_lane(alike), *callee);
    pass(warp, alike, caller, site.arguments, warp.call(alike, instruction, *callee), callee->parameters);
  });
}

void call_library(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const Call& site = instruction.detail_as<Call>();
  const auto bytes_at = [&](int lane, const Parameter& parameter) {
    return warp.local_memory(lane, warp.frame().stack_begin + parameter.offset);
  };
  const auto size_of = [](const Parameter& parameter) {
    return std::min<std::size_t>(parameter.bytes, sizeof(uint64_t));
  };
  for (const int lane : each_lane(lanes)) {
    LibraryCall request{warp, *instruction.site, lane, lanes >> lane == 1};
    for (std::size_t index = 0; index < std::min(site.arguments.size(), request.arguments.size()); ++index)
      std::memcpy(&request.arguments[index], bytes_at(lane, site.arguments[index]), size_of(site.arguments[index]));
    const uint64_t result = site.library(request);
    if (!site.results.empty()) std::memcpy(bytes_at(lane, site.results[0]), &result, size_of(site.results[0]));
  }
  if (warp.follower != nullptr && !site.results.empty())
    warp.follower->on_stack_bytes(warp, lanes,
                                  {warp.frame().stack_begin + site.results[0].offset, site.results[0].bytes}, true);
}

std::vector<Parameter> take_list(Decoder& decoder, std::size_t& next) {
  std::vector<Parameter> places;
  if (next == decoder.operand_count() || decoder.statement().operands[next].kind != Kind::list) return places;
  for (const ptx::Operand& element : decoder.operand(next++).elements) {
    const ptx::Variable* variable = decoder.find_variable(element);
    const auto offset = variable == nullptr ? std::nullopt : decoder.function().stack_offset(*variable);
    if (!offset) Decoder::unsupported("arguments and results must be .param variables");
    places.push_back({*offset, static_cast<uint32_t>(variable->bytes)});
  }
  return places;
}

// A function that calls another keeps at least its return address and its local arrays on the stack.
uint32_t least_frame_bytes(const FunctionBuilder& function) {
  constexpr uint32_t return_address_bytes = 8;
  if (function.source().function.syntax->kernel) return 0;
  uint32_t bytes = return_address_bytes;
  for (const ptx::Variable& variable : function.source().body.variables)
    if (variable.space == Space::local) bytes += static_cast<uint32_t>(variable.bytes);
  return std::max(bytes, function.program().environment().least_frame_bytes());
}

void decode_call(Decoder& decoder) {
  decoder.ignore({"uni"});
  Call site;
  std::size_t next = 0;
  site.results = take_list(decoder, next);
  const ptx::Operand& target = decoder.operand(next++);
  site.arguments = take_list(decoder, next);
  if (next < decoder.operand_count()) decoder.operand(next);  // the prototype of an indirect call

  const FunctionBuilder& function = decoder.function();
  if (function.source().scopes.find_register(target.name, decoder.statement().scope) ||
      function.program().linkage().find_function(target.name, function.source().function.unit) != nullptr) {
    site.callable = &function.program().callable();
    site.least_frame_bytes = least_frame_bytes(function);
    decoder.read(target, Type::u64);
    decoder.emit_control(call).detail = decoder.keep(std::move(site));
    return;
  }
  if (target.name.starts_with("__cudaCDP"))
    Decoder::unsupported("a kernel cannot launch kernels here (dynamic parallelism)");
  site.library = find_library_function(target.name);
  if (site.library == nullptr)
    Decoder::unsupported(format("`{}` is not defined in the program's PTX", function_name(target.name)));
  decoder.add_site();
  decoder.emit(call_library).detail = decoder.keep(std::move(site));
}

void exit_thread(Warp& warp, const Instruction& /*instruction*/, LaneMask lanes) { warp.exit(lanes); }

void return_to_caller(Warp& warp, const Instruction& /*instruction*/, LaneMask lanes) {
  const machine::Frame& left = warp.return_from_call(lanes);
  pass(warp, lanes, left, left.function->results, *left.caller, left.call->detail_as<Call>().results);
}

void decode_ret(Decoder& decoder) {
  decoder.ignore({"uni"});
  decoder.emit_control(decoder.function().source().function.syntax->kernel ? exit_thread : return_to_caller);
}

void trap(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const SourceLocation& place = instruction.site->source;
  warp.cluster().output().complaints += format("{}:{}: {} ran `{}`\n", place.file, place.line,
                                               name_of(thread_of(warp, first_lane(lanes))), instruction.site->opcode);
  throw machine::Fault{Outcome::trap};
}

void allocate_on_stack(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  uint64_t bytes = 0;
  for (const int lane : each_lane(lanes)) bytes = std::max(bytes, warp.row<uint64_t>(instruction.operands[1])[lane]);
  const uint64_t address = warp.extend_stack(*instruction.site, lanes, bytes, instruction.immediate);
  warp.write<uint64_t>(instruction.operands[0], lanes, [address](int) { return address; });
}

void decode_alloca(Decoder& decoder) {
  constexpr uint64_t least_alignment = 16, greatest_alignment = 1 << 23;
  decoder.require_choice({"u64"});
  decoder.write(decoder.operand(0), Type::u64);
  decoder.read(decoder.operand(1), Type::u64);
  const uint64_t alignment = decoder.operand_count() > 2 ? Decoder::literal(decoder.operand(2)) : 0;
  decoder.add_site();
  decoder.emit(allocate_on_stack,
               static_cast<std::int64_t>(std::clamp(alignment, least_alignment, greatest_alignment)));
}

void decode_stacksave(Decoder& decoder) {
  decoder.take_type();
  decoder.write(decoder.operand(0), Type::u32);
  decoder.emit([](Warp& warp, const Instruction& instruction, LaneMask lanes) {
    warp.write<uint32_t>(instruction.operands[0], lanes, [end = warp.frame().stack_end](int) { return end; });
  });
}

void decode_stackrestore(Decoder& decoder) {
  decoder.take_type();
  decoder.read(decoder.operand(0), Type::u32);
  decoder.emit([](Warp& warp, const Instruction& instruction, LaneMask lanes) {
    warp.cut_stack(lanes, warp.row<uint32_t>(instruction.operands[0])[first_lane(lanes)]);
  });
}

constexpr auto entries = std::to_array<Entry>({
    {"bra", decode_bra},
    {"brx.idx", decode_brx},
    {"call", decode_call},
    {"ret", decode_ret},
    {"exit", [](Decoder& decoder) { decoder.emit_control(exit_thread); }},
    {"trap", [](Decoder& decoder) { decoder.emit_control(trap); }},
    {"brkpt", [](Decoder& decoder) { decoder.emit_control(trap); }},
    {"setmaxnreg", decode_setmaxnreg},
    {"alloca", decode_alloca},
    {"stacksave", decode_stacksave},
    {"stackrestore", decode_stackrestore},
});

}  // namespace

Family control_family() { return entries; }

}  // namespace bankshot::isa
