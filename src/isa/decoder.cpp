#include "isa/decoder.hpp"

#include <algorithm>
#include <array>

#include "isa/function_builder.hpp"
#include "isa/lanewise.hpp"
#include "isa/parameter_addresses.hpp"
#include "isa/special_registers.hpp"
#include "machine/flows.hpp"
#include "machine/follower.hpp"
#include "model/text.hpp"

namespace bankshot::isa {
namespace {

using machine::Operand;
using Kind = ptx::Operand::Kind;

constexpr std::size_t max_operands = 1024;

std::uint8_t lane_bytes_of(Type type) {
  return type == Type::pred ? Operand::predicate_bytes : ptx::bits_of(type) > 32 ? 8 : 4;
}

template <typename To, typename From>
To resize(From value) {
  return static_cast<To>(value);
}

void negate(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  warp.write_predicate(instruction.operands[0], lanes, ~warp.predicate(instruction.operands[1]));
}

template <typename T>
void add_immediate(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto& row = warp.row<T>(instruction.operands[1]);
  warp.write<T>(instruction.operands[0], lanes,
                [&](int lane) { return static_cast<T>(row[lane] + instruction.immediate); });
}

void stack_address(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const std::uint64_t address = warp.frame().stack_begin + instruction.immediate;
  warp.write<std::uint64_t>(instruction.operands[0], lanes, [address](int) { return address; });
}

void run_gathered(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  LaneMask members = 0;
  if (lanes != warp.live())
    for (const int lane : each_lane(lanes)) members |= warp.row<LaneMask>(instruction.all_operands().back())[lane];
  warp.gather(instruction, lanes, members);
}

void check_and_run_gathered(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto& masks = warp.row<LaneMask>(instruction.all_operands().back());
  const LaneMask outside = lanes & lanes_where([&](int lane) { return (masks[lane] & machine::lane_bits[lane]) == 0; });
  if (outside != 0 && warp.follower != nullptr) warp.follower->on_outside_mask(warp, instruction, outside);
  run_gathered(warp, instruction, lanes);
}

Operand with_use(Operand operand, bool is_read, bool is_written) {
  operand.read = is_read;
  operand.written = is_written;
  return operand;
}

}  // namespace

Decoder::Decoder(FunctionBuilder& function, const ptx::Statement& statement, std::string_view name)
    : Modifiers(std::string_view(statement.opcode).substr(name.size())),
      function_(function),
      statement_(statement),
      used_operands_(statement.operands.size()) {}

machine::Program& Decoder::program() const { return function_.program().program(); }

const ptx::Operand& Decoder::operand(std::size_t index) {
  if (index >= operand_count()) unsupported("it has too few operands");
  used_operands_[index] = true;
  return statement_.operands[index];
}

std::uint64_t Decoder::literal(const ptx::Operand& operand) {
  if (operand.kind != Kind::literal) unsupported("an operand must be a constant");
  return operand.literal.bits;
}

const ptx::Variable* Decoder::find_variable(const ptx::Operand& operand) const {
  const FunctionSource& source = function_.source();
  if (operand.kind != Kind::name || source.scopes.find_register(operand.name, statement_.scope)) return nullptr;
  const ptx::Variable* own = source.scopes.find_variable(operand.name, statement_.scope);
  return own != nullptr ? own : function_.program().linkage().find_variable(operand.name, source.function.unit);
}

void Decoder::bind(Operand operand, bool is_read, bool is_written) {
  if (bound_.size() == max_operands) unsupported("it has too many operands");
  bound_.push_back(with_use(operand, is_read, is_written));
}

int Decoder::read(const ptx::Operand& operand, Type type) { return bind_all(operand, type, Use::read); }
int Decoder::write(const ptx::Operand& operand, Type type) { return bind_all(operand, type, Use::write); }
int Decoder::update(const ptx::Operand& operand, Type type) { return bind_all(operand, type, Use::update); }

void Decoder::read_constant(std::uint64_t bits, Type type) {
  if (type == Type::pred) bits = bits != 0 ? all_lanes : 0;
  bind(function_.program().constant(bits, lane_bytes_of(type)), true, false);
}

Operand Decoder::write_temporary(Type type) {
  const Operand temporary = function_.temporary(lane_bytes_of(type));
  bind(temporary, false, true);
  return temporary;
}

void Decoder::write_with_predicate(const ptx::Operand& operand, Type type) {
  const bool both = operand.kind == Kind::pair;
  write(both ? operand.elements[0] : operand, type);
  write(both ? operand.elements[1] : ptx::Operand{.kind = Kind::name, .name = "_"}, Type::pred);
}

int Decoder::bind_all(const ptx::Operand& operand, Type type, Use use) {
  const std::size_t before = bound_.size();
  const int halves = type == Type::b128 ? 2 : 1;
  if (operand.kind == Kind::vector) {
    for (const ptx::Operand& element : operand.elements) bind_all(element, type, use);
  } else if (operand.kind == Kind::literal && use == Use::read && halves == 1) {
    read_constant(operand.literal.as(type), type);
  } else if (operand.kind != Kind::name) {
    unsupported("an operand has the wrong form");
  } else if (auto name = function_.source().scopes.find_register(operand.name, statement_.scope)) {
    const bool whole = operand.name.find('.') == std::string_view::npos;
    for (int left = whole ? name->declaration->vector_size : 1; left > 0; --left, ++name->index)
      for (int half = 0; half < halves; ++half)
        bind_register(function_.register_named(*name, half), operand, type, use);
  } else if (use == Use::read && halves == 1) {
    Operand value = value_of_name(operand, lane_bytes_of(type));
    if (value.lane_bytes == 4 && lane_bytes_of(type) == 8)
      value = compute(apply_lanewise<resize<std::uint64_t, std::uint32_t>>, 8, value);
    bind_register(value, operand, type, use);
  } else if (use == Use::write && operand.name == "_") {
    for (int half = 0; half < halves; ++half) bind(function_.temporary(lane_bytes_of(type)), false, true);
  } else {
    unsupported(format("`{}` is not a register", operand.name));
  }
  return static_cast<int>(bound_.size() - before);
}

// Loads, stores and conversions may name a register that is wider than their type.
void Decoder::bind_register(Operand reg, const ptx::Operand& operand, Type type, Use use) {
  const std::uint8_t wanted = lane_bytes_of(type);
  const bool wider = reg.lane_bytes == 8 && wanted == 4;
  if (reg.lane_bytes != wanted && (!wider || use == Use::update))
    unsupported(format("`{}` is not of type .{}", operand.name, ptx::name_of(type)));
  if (use != Use::read) {
    if (wider) reg = widenings_.emplace_back(Widening{function_.temporary(4), reg, ptx::is_signed(type)}).from;
    return bind(reg, use == Use::update, true);
  }
  if (wider) reg = compute(machine::vectorised<apply_lanewise<resize<std::uint32_t, std::uint64_t>>>(), 4, reg);
  if (operand.negated && type != Type::pred) unsupported("only a predicate can be negated");
  if (operand.negated) reg = compute(negate, wanted, reg);
  if (operand.literal.bits != 0 && type != Type::pred)
    reg = compute(wanted == 8 ? add_immediate<std::uint64_t> : add_immediate<std::uint32_t>, wanted, reg,
                  static_cast<std::int64_t>(operand.literal.bits));
  bind(reg, true, false);
}

// A special register, or the address of a variable or function.
Operand Decoder::value_of_name(const ptx::Operand& operand, std::uint8_t lane_bytes) {
  ProgramBuilder& builder = function_.program();
  if (const ptx::Variable* variable = find_variable(operand)) {
    if (const auto offset = function_.stack_offset(*variable)) return compute(stack_address, 8, std::nullopt, *offset);
    const auto address = builder.address_of(*variable);
    if (!address) unsupported(format("`{}` is not defined in the program's PTX", operand.name));
    if (variable->space == Space::param && lane_bytes != 8)
      return builder.constant(*address - start_of_parameters(function_), 4);
    if (variable->space != Space::shared && lane_bytes != 8)
      unsupported(format("the address of `{}` needs 64 bits", operand.name));
    return builder.constant(*address, lane_bytes == 8 ? 8 : 4);
  }
  if (const auto* callee = builder.linkage().find_function(operand.name, function_.source().function.unit))
    return builder.constant(machine::function_window + callee->index, 8);
  const auto special = find_special_register(operand.name, program().info);
  if (!special) unsupported(format("`{}` is unknown", operand.name));
  return compute(special->read, special->lane_bytes, std::nullopt, special->immediate);
}

std::int64_t Decoder::read_address(const ptx::Operand& operand) {
  if (operand.kind != Kind::address || operand.elements.empty()) unsupported("an operand must be an address");
  const ptx::Operand& base = operand.elements.front();
  if (base.kind == Kind::literal) {
    read_constant(0, Type::u64);
  } else if (const auto name = function_.source().scopes.find_register(base.name, statement_.scope)) {
    Operand reg = function_.register_named(*name);
    if (reg.lane_bytes == 4 && statement_.opcode.starts_with("ld.param")) {
      reg = compute(machine::vectorised<apply_lanewise<resize<std::uint64_t, std::uint32_t>>>(), 8, reg);
      reg = compute(add_immediate<std::uint64_t>, 8, reg, static_cast<std::int64_t>(start_of_parameters(function_)));
    }
    bind(reg, true, false);
  } else {
    const ptx::Variable* variable = find_variable(base);
    const bool shared = variable != nullptr && variable->space == Space::shared;
    bind(value_of_name(base, shared ? 4 : 8), true, false);
  }
  if (bound_.back().lane_bytes == Operand::predicate_bytes) unsupported("a predicate is no address");
  return static_cast<std::int64_t>(base.literal.bits);
}

Site& Decoder::add_site(AccessKind kind, Space space, std::uint32_t width) {
  const FunctionSource& source = function_.source();
  std::deque<Site>& sites = program().info.sites;
  Site& site = sites.emplace_back();
  site.id = sites.size() - 1;
  function_.program().locate(site, source, statement_);
  site.opcode = statement_.opcode;
  site.for_tensor_cores = statement_.mnemonic() == "wmma" || statement_.mnemonic() == "wgmma";
  site.function = source.function.syntax->name;
  site.unit = source.function.unit;
  site.ptx_line = statement_.line;
  site.kind = kind;
  site.space = space;
  site.width = width;
  if (site_ == nullptr) site_ = &site;
  return site;
}

Instruction& Decoder::append(Handler run, std::span<const Operand> operands) {
  if (!statement_.guard || statement_.mnemonic() == "bra") return function_.append(run, operands);
  const auto name = function_.source().scopes.find_register(statement_.guard->name, statement_.scope);
  if (!name || name->declaration->type != Type::pred) unsupported("its guard is not a predicate");
  return function_.append(run, operands,
                          Guard{with_use(function_.register_named(*name), true, false), statement_.guard->negated});
}

// Emits a helper instruction that leaves its result in a new register.
Operand Decoder::compute(Handler run, std::uint8_t lane_bytes, std::optional<Operand> input, std::int64_t immediate) {
  const Operand result = function_.temporary(lane_bytes);
  const std::array operands{with_use(result, false, true), with_use(input.value_or(Operand{}), true, false)};
  append(run, std::span(operands).first(input ? 2 : 1)).immediate = immediate;
  return result;
}

Instruction& Decoder::emit_bound(Handler run, std::int64_t immediate, bool ends_run) {
  if (!std::exchange(counted_, true)) function_.count_statement(flops_);
  if (ends_run && site_ == nullptr) add_site();
  std::vector<Instruction>& code = function_.source().decoded.code;
  const std::size_t index = code.size();
  Instruction& instruction = append(run, std::exchange(bound_, {}));
  instruction.immediate = immediate;
  instruction.site = site_;
  instruction.flow = program().flows->by_instruction.size();
  program().flows->by_instruction.emplace_back();
  if (ends_run) function_.end_run();

  for (const Widening& widening : std::exchange(widenings_, {}))
    append(widening.is_signed ? machine::vectorised<apply_lanewise<resize<std::int64_t, std::int32_t>>>()
                              : machine::vectorised<apply_lanewise<resize<std::uint64_t, std::uint32_t>>>(),
           std::array{with_use(widening.to, false, true), with_use(widening.from, true, false)});
  return code[index];
}

Instruction& Decoder::emit(Handler run, std::int64_t immediate) { return emit_bound(run, immediate, false); }

Instruction& Decoder::emit_control(Handler run, std::int64_t immediate) { return emit_bound(run, immediate, true); }

Instruction& Decoder::emit_collective(Handler action, const ptx::Operand* members, std::int64_t immediate) {
  if (members != nullptr)
    read(*members, Type::b32);
  else
    read_constant(all_lanes, Type::b32);
  const bool all_members = members == nullptr || (members->kind == Kind::literal &&
                                                  static_cast<LaneMask>(members->literal.bits) == all_lanes);
  Instruction& instruction =
      emit_control(all_members ? run_gathered : machine::vectorised<check_and_run_gathered>(), immediate);
  instruction.action = action;
  return instruction;
}

void Decoder::finish() const {
  if (!left().empty()) unsupported(format("the modifier .{} is not implemented", left().front()));
  if (std::ranges::count(used_operands_, false) > 0) unsupported("it has too many operands");
}

}  // namespace bankshot::isa
