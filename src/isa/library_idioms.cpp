#include "isa/library_idioms.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <numbers>

namespace bankshot::isa {
namespace {

using facts::Operation;
using machine::Idiom;
using ptx::Literal;
using ptx::Statement;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr std::uint64_t nan_of_e4m3 = 0x7f, infinity_of_e5m2 = 0x7c;

const Literal* number_in(const ptx::Operand& operand) {
  const bool is_number = operand.kind == ptx::Operand::Kind::literal && operand.literal.kind != Literal::Kind::integer;
  return is_number ? &operand.literal : nullptr;
}

bool is_number(const ptx::Operand& operand, double value) {
  const Literal* number = number_in(operand);
  return number != nullptr && std::bit_cast<double>(number->as(ptx::Type::f64)) == value;
}

// The NAN of C is another.
bool is_nan_of_library(const Literal& number) {
  return number.bits == (number.kind == Literal::Kind::f32 ? 0x7fff'ffff : 0xfff8'0000'0000'0000);
}

bool has_integer(const Statement& statement, std::uint64_t value) {
  return std::ranges::any_of(statement.operands, [value](const ptx::Operand& operand) {
    return operand.kind == ptx::Operand::Kind::literal && operand.literal.kind == Literal::Kind::integer &&
           operand.literal.bits == value;
  });
}

// Only the saturating conversion to fp8 is an instruction. The other compares the bits of a double with these.
bool names_limit_of_fp8(const Statement& statement) {
  constexpr std::uint64_t of_e4m3 = 0x407d'0000'0000'0000, of_e5m2 = 0x40ed'ffff'ffff'ffff;
  return has_integer(statement, of_e4m3) || has_integer(statement, of_e5m2);
}

}  // namespace

machine::NumberFormat format_of_result(const Idiom& idiom, machine::NumberFormat otherwise) {
  if (idiom.operation != Operation::convert) return otherwise;
  return idiom.result == nan_of_e4m3 ? machine::NumberFormat{4, 3, 1} : machine::NumberFormat{5, 2, 1};
}

LibraryIdioms::LibraryIdioms(const ptx::Body& body, const ptx::RegisterUses& uses) : body_(body), uses_(uses) {
  for (const Statement& statement : body.statements) {
    Code& code = code_[place_of(statement)];
    ++code.statements;
    code.takes_magnitude |= statement.opcode.starts_with("abs.f");
    if (statement.position >= 0 && names_limit_of_fp8(statement))
      fp8_conversions_.insert(body.positions[statement.position].function);
  }
  fp8_conversions_.erase("");
}

LibraryIdioms::Place LibraryIdioms::place_of(const Statement& statement) const {
  if (statement.position < 0) return {};
  const ptx::Position& position = body_.positions[statement.position];
  return {position.file, position.line, position.column};
}

// A constant that the user writes is no finding, and comes with little other code at its place.
bool LibraryIdioms::is_in_library(const Statement& statement) const {
  constexpr int least_statements = 24;
  const Code& code = code_.at(place_of(statement));
  return code.statements >= least_statements && code.takes_magnitude;
}

bool LibraryIdioms::comes_from(const Statement& statement, std::size_t operand, auto fits) const {
  constexpr std::size_t most_writers = 8;
  const auto name =
      operand < statement.operands.size() ? uses_.register_of(statement.operands[operand], statement) : std::nullopt;
  return name && uses_.writers(*name).size() <= most_writers &&
         std::ranges::any_of(uses_.writers(*name), [&](const Statement* writer) { return fits(*writer); });
}

bool LibraryIdioms::is_constant(const Statement& statement, std::size_t operand, double value) const {
  return (operand < statement.operands.size() && is_number(statement.operands[operand], value)) ||
         comes_from(statement, operand, [&](const Statement& writer) {
           return writer.mnemonic() == "mov" && is_number(writer.operands.back(), value);
         });
}

// x * inf + inf
bool LibraryIdioms::is_failed_logarithm(const Statement& statement) const {
  return statement.mnemonic() == "fma" && is_constant(statement, 2, infinity) && is_constant(statement, 3, infinity);
}

// A logarithm scales up whatever is less than the least normal number.
bool LibraryIdioms::is_scaled_by(const Statement& statement, double factor) const {
  const auto scales = [&](const Statement& one) { return one.mnemonic() == "mul" && is_constant(one, 2, factor); };
  return comes_from(statement, 1, [&](const Statement& writer) {
    return scales(writer) || (writer.mnemonic() == "selp" && comes_from(writer, 1, scales));
  });
}

bool LibraryIdioms::is_power_in_exponential(const Statement& statement) const {
  constexpr auto tail_of_log2e = std::bit_cast<float>(0x32a5'7060);
  return statement.mnemonic() == "ex2" && comes_from(statement, 1, [&](const Statement& writer) {
           return writer.mnemonic() == "fma" && is_constant(writer, 2, tail_of_log2e);
         });
}

Idiom LibraryIdioms::of_fp8_conversion(const Statement& statement) const {
  for (const std::uint64_t result : {nan_of_e4m3, infinity_of_e5m2})
    if (has_integer(statement, result) && !statement.opcode.ends_with("64"))
      return {.operation = Operation::convert, .result = result};
  return {};
}

// Of a mov or a selp.
Idiom LibraryIdioms::of_choice(const Statement& statement) const {
  if (statement.position >= 0 && fp8_conversions_.contains(body_.positions[statement.position].function))
    return of_fp8_conversion(statement);
  const Literal* number = number_in(statement.operands[1]);
  if (number == nullptr && statement.mnemonic() == "selp") number = number_in(statement.operands[2]);
  if (number != nullptr && is_nan_of_library(*number) && is_in_library(statement))
    return {.operation = Operation::outside_domain, .result = number->bits};
  if (statement.mnemonic() != "selp") return {};

  // The compiler folds a sign or a factor into both sides of the logarithm's test for 0.
  const auto is_logarithm = [this](const Statement& writer) { return is_failed_logarithm(writer); };
  const auto follows_logarithm = [&](const Statement& writer) {
    return is_logarithm(writer) ||
           ((writer.mnemonic() == "neg" || writer.mnemonic() == "mul") && comes_from(writer, 1, is_logarithm));
  };
  if ((is_number(statement.operands[1], -infinity) || is_number(statement.operands[1], infinity)) &&
      comes_from(statement, 2, follows_logarithm))
    return {.operation = Operation::logarithm, .result = statement.operands[1].literal.bits};
  const bool saturates = comes_from(statement, 1, [](const Statement& writer) {
    return writer.mnemonic() == "selp" && is_number(writer.operands[1], 0) && is_number(writer.operands[2], infinity);
  });
  if (saturates && statement.opcode.ends_with("32") && is_in_library(statement))
    return {.operation = Operation::outside_range,
            .result = std::bit_cast<std::uint32_t>(std::numeric_limits<float>::infinity())};
  return {};
}

Idiom LibraryIdioms::of(const Statement& statement) const {
  constexpr double largest_scale_of_exponential = 126 * std::numbers::ln2;
  const std::string_view name = statement.mnemonic();
  if (statement.operands.size() < 2) return {};
  if (name == "mov" || (name == "selp" && statement.operands.size() == 4)) return of_choice(statement);
  if (is_failed_logarithm(statement)) {
    for (const double factor : {0x1p23, 0x1p54})
      if (is_scaled_by(statement, factor)) return {.operation = Operation::logarithm, .scale = 1 / factor};
    return {.operation = Operation::logarithm, .offset = 1};  // log1p
  }
  if (is_power_in_exponential(statement))
    return {.operation = Operation::exponential, .scale = std::numbers::ln2, .offset = largest_scale_of_exponential};
  if (name == "mul" && comes_from(statement, 1, [this](const Statement& one) { return is_power_in_exponential(one); }))
    return {.operation = Operation::exponential, .multiplies_powers = true};
  if (statement.opcode == "add.f64" && is_number(statement.operands.back(), infinity) && is_in_library(statement))
    return {.operation = Operation::exponential};
  return {};
}

}  // namespace bankshot::isa
