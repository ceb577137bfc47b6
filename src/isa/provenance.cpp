#include "isa/provenance.hpp"

#include <algorithm>

#include "model/names.hpp"

namespace bankshot::isa {
namespace {

using machine::Provenance;
using ptx::Operand;
using ptx::Statement;
using Value = PointerOrigins::Value;
using enum Value::Kind;

bool involves_pointer(const Value& value) { return value.kind >= pointer; }

// A register with several writers may hold either.
Value either(Value one, const Value& other) {
  if (one.kind == unset) return other;
  if (other.kind == unset || (one.kind == other.kind && one.array == other.array)) return one;
  return {involves_pointer(one) || involves_pointer(other) ? mixed : wide};
}

Value sum(Value one, Value other) {
  if (one.kind == unset || other.kind == unset) return {};
  if (one.kind < other.kind) std::swap(one, other);
  if (other.kind != number) return {involves_pointer(one) ? mixed : wide};
  one.narrow_product = std::max(one.narrow_product, other.narrow_product);
  one.is_indexed |= other.is_indexed;
  return one;
}

// What is scaled is an index.
Value scaled(const Value& one, const Value& other, const Statement& statement) {
  if (one.kind == unset || other.kind == unset) return {};
  if (involves_pointer(one) || involves_pointer(other)) return {mixed};
  const bool narrow = statement.opcode.ends_with("32") && statement.opcode.find(".wide") == std::string::npos;
  return {number, {}, narrow ? &statement : std::max(one.narrow_product, other.narrow_product), true};
}

// nvcc puts a function's local arrays in one variable, and takes the address of each in this way, and nothing else.
bool names_local_array(const Statement& statement) {
  return statement.opcode == "add.u64" && statement.operands.size() == 3 &&
         (statement.operands[1].name == "%SP" || statement.operands[1].name == "%SPL") &&
         statement.operands[2].kind == Operand::Kind::literal;
}

}  // namespace

PointerOrigins::PointerOrigins(const FunctionBuilder& function, const ptx::RegisterUses& uses)
    : function_(function), uses_(uses) {
  std::vector<const Statement*> pending;
  for (const ptx::BasicBlock& block : uses.blocks())
    for (const Statement& statement : uses.statements_of(block)) {
      pending.push_back(&statement);
      if (names_local_array(statement)) local_starts_.insert(statement.operands[2].literal.bits);
    }

  // A register changes at most four times, and only a loop or a second writer makes anybody look again.
  const std::size_t first_pass = pending.size();
  for (std::size_t next = 0; next < pending.size(); ++next) {
    const Statement& statement = *pending[next];
    const std::vector<ptx::RegisterName> results = uses.written_by(statement);
    for (std::size_t element = 0; element < results.size(); ++element) {
      const ptx::Type type = results[element].declaration->type;
      Value& value = values_[results[element]];
      const Value joined = either(value, result_of(statement, element, ptx::bits_of(type) >= 64));
      if (joined.kind == value.kind) continue;
      value = joined;
      for (const Statement* reader : uses.readers(results[element]))
        if (next >= first_pass ||
            std::pair(uses.block_of(*reader), reader) <= std::pair(uses.block_of(statement), &statement))
          pending.push_back(reader);
    }
  }
}

const ptx::Variable* PointerOrigins::variable_of(const Operand& operand, const Statement& statement) const {
  const FunctionSource& source = function_.source();
  if (operand.kind != Operand::Kind::name || operand.name.starts_with('%')) return nullptr;
  const ptx::Variable* own = source.scopes.find_variable(operand.name, statement.scope);
  return own != nullptr ? own : function_.program().linkage().find_variable(operand.name, source.function.unit);
}

Value PointerOrigins::address_of(const ptx::Variable& variable) const {
  if (const auto offset = function_.stack_offset(variable); offset && variable.space == Space::local)
    return {pointer, {Provenance::Kind::local, *offset, static_cast<std::uint32_t>(variable.bytes)}};
  const auto address = function_.program().address_of(variable);
  if (address && variable.space != Space::shared) return {pointer, {Provenance::Kind::global, *address}};
  if (!address) return {mixed};
  return {pointer, {Provenance::Kind::shared, *address, 0, variable.external ? variable_name(variable.name) : ""}};
}

Value PointerOrigins::value_of(const Operand& operand, const Statement& statement) const {
  if (operand.kind == Operand::Kind::literal) return {number};
  if (operand.kind != Operand::Kind::name) return {mixed};
  if (const auto name = uses_.register_of(operand, statement)) {
    const auto found = values_.find(*name);
    return found == values_.end() ? Value{} : found->second;
  }
  const ptx::Variable* variable = variable_of(operand, statement);
  return variable != nullptr ? address_of(*variable) : Value{number};
}

Value PointerOrigins::loaded_by(const Statement& load, std::size_t element, bool is_wide) const {
  if (!is_wide || !load.opcode.ends_with("64")) return {number};
  const ptx::Function& function = *function_.source().function.syntax;
  if (load.operands.size() < 2 || load.operands[1].elements.empty()) return {wide};
  const Operand& base = load.operands[1].elements.front();
  const ptx::Variable* variable = variable_of(base, load);
  for (std::size_t index = 0; index < function.parameters.size(); ++index)
    if (variable == &function.parameters[index]) {
      const std::uint64_t offset = base.literal.bits + 8 * element;
      if (!function.kernel) return {parameter, {Provenance::Kind::argument, Provenance::argument_at(index, offset)}};
      const std::uint64_t start = function_.program().program().info.parameters[index].offset;
      return {parameter, {Provenance::Kind::parameter, start + offset}};
    }
  return {wide};
}

Value PointerOrigins::local_array(Value frame, std::uint64_t offset) const {
  if (frame.array.kind != Provenance::Kind::local || offset >= frame.array.bytes) return frame;
  const auto next = local_starts_.upper_bound(offset);
  frame.array.start += offset;
  frame.array.bytes = (next == local_starts_.end() ? frame.array.bytes : *next) - offset;
  return frame;
}

Value PointerOrigins::result_of(const Statement& statement, std::size_t element, bool is_wide) const {
  const std::string_view name = statement.mnemonic();
  const std::size_t inputs = statement.operands.size() - 1;
  const auto input = [&](std::size_t index) { return value_of(statement.operands[index], statement); };
  if (name == "ld" || name == "ldu" || name == "atom") return loaded_by(statement, element, is_wide);
  if (names_local_array(statement)) return local_array(input(1), statement.operands[2].literal.bits);

  if ((name == "mov" || name == "cvt" || name == "cvta") && inputs == 1 &&
      statement.operands[0].kind == Operand::Kind::name && statement.operands[1].kind != Operand::Kind::vector) {
    Value value = input(1);
    if (name == "cvta" && value.kind == parameter) value.kind = pointer;
    return !is_wide && (value.kind == wide || value.kind == parameter) ? Value{number} : value;
  }
  if (inputs == 2) {
    const Operand& mask = statement.operands[2];
    const bool aligns = name == "and" && mask.kind == Operand::Kind::literal && (mask.literal.bits >> 24 & 1) != 0;
    if (name == "add" || name == "or" || name == "xor" || aligns) return sum(input(1), input(2));
    if (name == "sub") return input(2).kind > number ? Value{mixed} : sum(input(1), input(2));
    if (name == "mul" || name == "shl") return scaled(input(1), input(2), statement);
  }
  if (name == "mad" && inputs == 3) return sum(scaled(input(1), input(2), statement), input(3));
  if (name == "selp" && inputs == 3) return either(input(1), input(2));

  Value result{is_wide && name == "mov" ? wide : number};
  for (const ptx::RegisterName read : uses_.read_by(statement))
    if (const auto found = values_.find(read); found != values_.end() && involves_pointer(found->second))
      result.kind = mixed;
  return result;
}

}  // namespace bankshot::isa
