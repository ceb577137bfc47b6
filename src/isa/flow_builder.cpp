#include "isa/flow_builder.hpp"

#include <algorithm>
#include <bit>
#include <initializer_list>
#include <map>
#include <utility>

#include "isa/modifiers.hpp"
#include "isa/non_finite.hpp"
#include "machine/follower.hpp"
#include "machine/warp.hpp"

namespace bankshot::isa {
namespace {

using facts::Operation;
using machine::Flow;
using machine::Instruction;
using machine::NumberFormat;
using ptx::Statement;
using ptx::Type;
using Role = Flow::Role;

// By the longest start of the opcode. What is not here steers.
const std::map<std::string_view, Role>& roles() {
  static const auto table = [] {
    std::map<std::string_view, Role> made;
    const auto add = [&](Role role, std::initializer_list<std::string_view> names) {
      for (const std::string_view name : names) made[name] = role;
    };
    add(Role::moves, {"mov", "cvta", "mapa", "selp", "prmt", "shfl", "movmatrix", "and", "or", "xor", "not", "lop3",
                      "shl", "shr", "shf", "bfe", "bfi", "szext"});
    add(Role::computes,
        {"add",  "addc",  "sub",   "subc",  "madc",  "sad",      "div",      "rem",      "abs",       "neg",   "min",
         "max",  "popc",  "clz",   "brev",  "bfind", "fns",      "bmsk",     "cnot",     "slct",      "testp", "setp",
         "set",  "cvt",   "fma",   "rcp",   "sqrt",  "rsqrt",    "sin",      "cos",      "lg2",       "ex2",   "tanh",
         "vote", "match", "redux", "elect", "mma",   "wmma.mma", "copysign", "isspacep", "getctarank"});
    add(Role::entangles, {"mul", "mad", "mul24", "mad24", "dp2a", "dp4a", "setp.eq", "setp.ne", "set.eq", "set.ne"});
    add(Role::loads, {"ld", "ldu", "ldmatrix", "wmma.load"});
    add(Role::stores, {"st", "stmatrix", "wmma.store"});
    add(Role::updates, {"atom", "red"});
    add(Role::multiplies_shared, {"wgmma.mma_async"});
    add(Role::returns, {"ret"});
    add(Role::ignores, {"st.async", "red.async"});
    return made;
  }();
  return table;
}

Role role_of(const Statement& statement) {
  std::string_view opcode = statement.opcode;
  for (std::size_t end = opcode.size(); end != std::string_view::npos; end = opcode.rfind('.')) {
    opcode = opcode.substr(0, end);
    if (const auto found = roles().find(opcode); found != roles().end()) return found->second;
  }
  const bool is_video = opcode.starts_with('v');
  return is_video ? Role::computes : Role::steers;
}

NumberFormat format_of(Type type) {
  switch (type) {
    case Type::f16: return {5, 10, 1};
    case Type::f16x2: return {5, 10, 2};
    case Type::bf16: return {8, 7, 1};
    case Type::bf16x2: return {8, 7, 2};
    case Type::tf32:
    case Type::f32: return {8, 23, 1};
    case Type::f64: return {11, 52, 1};
    case Type::e4m3:
    case Type::e4m3x2: return {4, 3, 2};
    case Type::e5m2:
    case Type::e5m2x2: return {5, 2, 2};
    default: return {};
  }
}

// The registers of a matrix are full of elements.
NumberFormat packed_format_of(Type type) {
  NumberFormat format = format_of(type);
  if (format.elements != 0) format.elements = std::max(1, 32 / format.bits());
  return format;
}

Operation operation_of(std::string_view name) {
  using enum Operation;
  static const std::map<std::string_view, Operation> operations{{"add", add},
                                                                {"sub", subtract},
                                                                {"mul", multiply},
                                                                {"fma", multiply_add},
                                                                {"mad", multiply_add},
                                                                {"div", divide},
                                                                {"rcp", reciprocal},
                                                                {"sqrt", root},
                                                                {"rsqrt", reciprocal_root},
                                                                {"lg2", logarithm},
                                                                {"ex2", power},
                                                                {"sin", sine},
                                                                {"cos", cosine},
                                                                {"cvt", convert},
                                                                {"mma", matrix_product},
                                                                {"wmma", matrix_product},
                                                                {"abs", other},
                                                                {"neg", other},
                                                                {"min", other},
                                                                {"max", other},
                                                                {"tanh", other},
                                                                {"copysign", other}};
  const auto found = operations.find(name);
  return found == operations.end() ? none : found->second;
}

std::uint16_t registers_in(const ptx::Operand& operand) { return std::max<std::size_t>(operand.elements.size(), 1); }

void describe_arithmetic(Flow& flow, const Statement& statement, std::span<const Type> types) {
  const Operation operation = operation_of(statement.mnemonic());
  if (operation == Operation::none || types.empty()) return;
  if (operation == Operation::matrix_product) {
    flow.result = packed_format_of(types[0]);
    flow.inputs = packed_format_of(types.size() > 2 ? types[1] : Type::f16);
    flow.first_data = registers_in(statement.operands[0]);
    flow.data_count = registers_in(statement.operands[1]) + registers_in(statement.operands[2]);
  } else {
    flow.result = format_of(types[0]);
    flow.inputs = format_of(types.back());
    // An e4m3 has no infinity, and its NaN has all seven bits set.
    if (types[0] == Type::e4m3x2) flow.result = {7, 0, 2};
  }
  if (flow.result.elements != 0 && flow.inputs.elements != 0) flow.operation = operation;
  if (operation == Operation::convert && flow.result.elements == 0 && flow.inputs.elements == 0)
    flow.role = Role::moves;
}

void describe_shared_product(Flow& flow, const Statement& statement, std::span<const Type> types) {
  flow.data_count = registers_in(statement.operands[0]);
  flow.result = packed_format_of(types[0]);
  flow.inputs = packed_format_of(types[1]);
  if (flow.result.elements != 0) flow.operation = Operation::matrix_product;
}

void describe_access(Flow& flow, const Statement& statement, const Instruction& instruction,
                     const Modifiers& modifiers) {
  const std::string_view name = statement.mnemonic();
  if (flow.role == Role::updates) {
    flow.data_count = instruction.site->width / flow.element_bytes;
    if (modifiers.has("exch")) flow.role = Role::exchanges;
  } else if (name == "ldmatrix" || name == "stmatrix" || name == "wmma") {
    flow.in_pieces = name == "wmma";
    flow.transposes = modifiers.has("trans");
    flow.first_data = flow.in_pieces ? 2 : 1;
    flow.data_count = instruction.operand_count - flow.first_data - 1;
    flow.element_bytes = std::max<std::uint8_t>(flow.element_bytes, 4);
  } else {
    flow.data_count = instruction.operand_count - (instruction.site != nullptr ? 1 : 0);
  }
}

Flow flow_of(const Statement& statement, const Instruction& instruction) {
  Modifiers modifiers(std::string_view(statement.opcode).substr(statement.mnemonic().size()));
  std::vector<Type> types;
  while (const auto type = modifiers.take_optional_type()) types.push_back(*type);

  Flow flow{.role = role_of(statement)};
  if (!types.empty()) flow.element_bytes = std::min(ptx::bytes_of(flow.is_pure() ? types.back() : types.front()), 8);
  if (flow.is_pure())
    describe_arithmetic(flow, statement, types);
  else if (flow.role == Role::multiplies_shared)
    describe_shared_product(flow, statement, types);
  else if (flow.role <= Role::updates)
    describe_access(flow, statement, instruction, modifiers);
  if (flow.role == Role::updates && modifiers.has("add") && format_of(types.front()).elements != 0) {
    flow.result = flow.inputs = format_of(types.front());
    flow.idiom.operation = Operation::atomic_add;
  }
  return flow;
}

machine::Origin origin_of(const Statement& statement, const Site* place) {
  machine::Origin origin{place, statement.opcode};
  for (const ptx::Operand& operand : statement.operands)
    origin.literals.push_back(static_cast<std::int64_t>(
        operand.elements.empty() ? operand.literal.bits : operand.elements.front().literal.bits));
  return origin;
}

// A frame has the parameters, then what the function itself passes or returns, then its local arrays.
struct FrameLayout {
  std::uint32_t own_start;
  std::uint32_t locals_start;
};

void enter_frame(machine::Warp& warp, const Instruction& instruction, LaneMask lanes) {
  if (warp.follower == nullptr) return;
  const auto [own_start, locals_start] = std::bit_cast<FrameLayout>(instruction.immediate);
  const machine::Frame& frame = warp.frame();
  warp.follower->on_stack_bytes(warp, lanes, {frame.stack_begin + own_start, locals_start - own_start}, true);
  warp.follower->on_stack_bytes(warp, lanes,
                                {frame.stack_begin + locals_start, frame.function->stack_bytes - locals_start}, false);
}

void leave_unset(machine::Warp& warp, const Instruction& instruction, LaneMask lanes) {
  if (warp.follower != nullptr) warp.follower->on_unset(warp, instruction, lanes, instruction.detail_as<Site>());
}

}  // namespace

FlowBuilder::FlowBuilder(FunctionBuilder& function, const ptx::RegisterUses& uses, bool watches_numbers)
    : function_(function),
      flows_(*function.program().program().flows),
      origins_(function, uses),
      idioms_(function.source().body, uses),
      watches_numbers_(watches_numbers),
      unset_(function.program().environment().keeps_origins ? std::multimap<int, UnsetRegister>{}
                                                            : find_unset_registers(function, uses)) {}

void FlowBuilder::add_unset(const UnsetRegister& unset) {
  machine::Operand operand = function_.register_named(unset.name);
  operand.written = true;
  std::optional<Guard> guard;
  if (unset.predicate) guard = {function_.register_named(*unset.predicate), unset.negated};
  Instruction& instruction = function_.append(leave_unset, {&operand, 1}, guard);
  instruction.immediate = ptx::bits_of(unset.name.declaration->type);
  instruction.detail = place_of(*unset.use);
}

// Its place has an opcode, which that of a register with no value lacks.
void FlowBuilder::add_folded_unset(const Statement& statement, const Statement& written) {
  if (!may_be_folded_unset(statement)) return;
  const auto name = function_.source().scopes.find_register(statement.operands[0].name, statement.scope);
  if (!name) return;
  latest_position_ = -1;
  add_unset({*name, &written});
  flows_.places.back().opcode = statement.opcode;
  latest_position_ = -1;
}

void FlowBuilder::add_unset_registers(int block) {
  for (auto [entry, end] = unset_.equal_range(block); entry != end; ++entry) add_unset(entry->second);
}

// An argument is stored in a variable that the call then names.
void FlowBuilder::follow_arguments(const Statement& statement, std::size_t site) {
  const auto& operands = statement.operands;
  if (statement.opcode.starts_with("st.param") && statement.opcode.ends_with("64") && operands.size() == 2 &&
      operands[0].elements.size() == 1) {
    const ptx::Operand& place = operands[0].elements.front();
    passed_[{origins_.variable_of(place, statement), place.literal.bits}] =
        origins_.value_of(operands[1], statement).array;
  }
  if (statement.mnemonic() != "call") return;
  const auto list = std::find_if(operands.begin() + std::min<std::size_t>(operands.size(), 1), operands.end(),
                                 [](const ptx::Operand& operand) { return operand.kind == ptx::Operand::Kind::list; });
  for (std::size_t index = 0; list != operands.end() && index < list->elements.size(); ++index) {
    const ptx::Variable* variable = origins_.variable_of(list->elements[index], statement);
    for (auto entry = passed_.lower_bound({variable, 0});
         entry != passed_.end() && entry->first.first == variable && site < flows_.by_site.size(); ++entry)
      flows_.by_site[site].arguments[machine::Provenance::argument_at(index, entry->first.second)] = entry->second;
  }
  passed_.clear();
}

void FlowBuilder::add_entry() {
  add_unset_registers(UnsetRegister::at_entry);
  const machine::Function& decoded = function_.source().decoded;
  if (decoded.stack_bytes == 0 || function_.blocks().front().loop_depth > 0) return;
  FrameLayout layout{0, decoded.stack_bytes};
  if (!decoded.parameters.empty())
    layout.own_start = decoded.parameters.back().offset + decoded.parameters.back().bytes;
  for (const ptx::Variable& variable : function_.source().body.variables)
    if (variable.space == Space::local)
      layout.locals_start = std::min(layout.locals_start, *function_.stack_offset(variable));
  function_.append(enter_frame, {}).immediate = std::bit_cast<std::int64_t>(layout);
}

const Site* FlowBuilder::place_of(const Statement& statement) {
  if (std::exchange(latest_position_, statement.position) != statement.position || statement.position < 0) {
    Site& place = flows_.places.emplace_back();
    place.stack = function_.source().stack_at(statement);
    place.source = bankshot::place_of(place.stack);
  }
  return &flows_.places.back();
}

void FlowBuilder::describe(const Statement& statement, const Statement& written, std::size_t first_instruction,
                           std::size_t first_site) {
  const auto code = std::span(function_.source().decoded.code).subspan(first_instruction);
  const auto steps = std::ranges::count_if(code, [](const Instruction& own) { return own.flow != 0; });
  bool is_first = true;
  for (const Instruction& instruction : code) {
    if (instruction.flow == 0) continue;
    Flow& flow = flows_.by_instruction[instruction.flow] = flow_of(statement, instruction);
    // The steps of a conversion have formats of their own.
    if (flow.operation == Operation::convert && steps > 1) flow.operation = Operation::none;
    if (std::exchange(is_first, false) && watches_numbers_) {
      if (flow.is_pure() && &statement == &written) flow.idiom = idioms_.of(written);
      if (flow.idiom.result != 0)
        flow.result = format_of_result(flow.idiom, format_of(flow.element_bytes == 8 ? Type::f64 : Type::f32));
      if (can_make_non_finite(flow)) flow.place = place_of(written);
    }
    if (function_.program().environment().keeps_origins) {
      flows_.origins.resize(flows_.by_instruction.size());
      flows_.origins[instruction.flow] = origin_of(statement, place_of(written));
    }
  }

  if (!code.empty() && !function_.program().environment().keeps_origins) add_folded_unset(statement, written);

  // The first sites of a statement are those of its addresses, in their order.
  const std::deque<Site>& sites = function_.program().program().info.sites;
  flows_.by_site.resize(sites.size());
  follow_arguments(written, first_site);
  for (const ptx::Operand& operand : written.operands) {
    if (operand.kind != ptx::Operand::Kind::address || operand.elements.size() != 1 || first_site == sites.size())
      continue;
    const PointerOrigins::Value address = origins_.value_of(operand.elements.front(), written);
    machine::SiteFlow& site = flows_.by_site[first_site++];
    site.provenance = address.array;
    site.structure.is_indexed = address.is_indexed;
    if (address.narrow_product != nullptr && sites[first_site - 1].space != Space::shared)
      site.narrow_product = bankshot::place_of(function_.source().stack_at(*address.narrow_product));
  }
}

void FlowBuilder::finish() {
  flows_.by_site.resize(function_.program().program().info.sites.size());
  for (Instruction& instruction : function_.source().decoded.code) {
    if (instruction.site != nullptr && flows_.by_site[instruction.site->id].instruction == nullptr)
      flows_.by_site[instruction.site->id].instruction = &instruction;
    if (Flow& flow = flows_.by_instruction[instruction.flow]; flow.place != nullptr) watch_results(instruction, flow);
  }
}

}  // namespace bankshot::isa
