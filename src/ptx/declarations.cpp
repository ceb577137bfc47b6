#include "ptx/declarations.hpp"

#include <bit>
#include <limits>

#include "model/text.hpp"
#include "ptx/literals.hpp"
#include "ptx/parser.hpp"

namespace bankshot::ptx {
namespace {

// What stands between the state space and the names.
struct Specifiers {
  Type type = Type::b8;
  int vector_size = 1;
  std::uint32_t alignment = 0;
  bool managed = false;

  std::uint32_t element_bytes() const { return bytes_of(type) * vector_size; }
};

Specifiers parse_specifiers(Lexer& lexer) {
  constexpr std::uint32_t max_alignment = 1 << 20;
  Specifiers specifiers;
  bool typed = false;
  bool pointer = false;  // what follows .ptr describes the pointee
  while (lexer.at(Token::Kind::directive)) {
    const std::string_view word = lexer.next().text;
    if (const auto type = type_named(word.substr(1))) {
      specifiers.type = *type;
      typed = true;
    } else if (word == ".v2" || word == ".v4" || word == ".v8") {
      specifiers.vector_size = word[2] - '0';
    } else if (word == ".align") {
      const auto alignment = static_cast<std::uint32_t>(parse_count(lexer, max_alignment));
      if (!std::has_single_bit(alignment)) lexer.fail("an alignment must be a power of two");
      if (!pointer) specifiers.alignment = alignment;
    } else if (word == ".attribute") {
      lexer.expect("(");
      lexer.expect(".managed");
      lexer.expect(")");
      specifiers.managed = true;
    } else if (word == ".ptr") {
      pointer = true;
    } else if (!pointer || !space_of_directive(word)) {
      lexer.fail(format("`{}` in a declaration is not supported", word));
    }
  }
  if (!typed) lexer.fail_expecting("a type");
  return specifiers;
}

// `name`, `generic(name)`, either plus an offset.
Relocation parse_symbol_address(Lexer& lexer) {
  Relocation relocation;
  relocation.symbol = lexer.expect(Token::Kind::word, "a name");
  if (relocation.symbol == "generic" && lexer.accept("(")) {
    relocation.symbol = lexer.expect(Token::Kind::word, "a name");
    lexer.expect(")");
  }
  if (lexer.at("+") || lexer.at("-")) relocation.addend = parse_literal(lexer).bits;
  return relocation;
}

void parse_initial_element(Lexer& lexer, Type type, Variable& variable) {
  const int bytes = bytes_of(type);
  const std::uint64_t bits = lexer.at(Token::Kind::word) ? 0 : parse_literal(lexer).as(type);
  // A packed struct holds a pointer byte by byte, each chosen by a mask: 0xFF00(name).
  const bool masked = lexer.accept("(");
  const bool address = masked || lexer.at(Token::Kind::word);
  if (address) {
    Relocation& relocation = variable.relocations.emplace_back(parse_symbol_address(lexer));
    relocation.offset = variable.initial.size();
    relocation.first_byte = masked ? std::countr_zero(bits) / 8 % 8 : 0;
    relocation.bytes = masked ? 1 : std::min(bytes, 8);
  }
  if (masked) lexer.expect(")");
  for (int byte = 0; byte < bytes; ++byte)
    variable.initial.push_back(address || byte >= 8 ? 0 : static_cast<std::uint8_t>(bits >> 8 * byte));
}

void parse_initialiser(Lexer& lexer, Type type, Variable& variable) {
  if (!lexer.accept("{")) return parse_initial_element(lexer, type, variable);
  while (!lexer.accept("}")) {
    if (lexer.at("{")) lexer.fail("nested initialisers are not supported");
    parse_initial_element(lexer, type, variable);
    if (!lexer.at("}")) lexer.expect(",");
  }
}

Variable parse_declarator(Lexer& lexer, Space space, const Specifiers& specifiers) {
  Variable variable{.name = lexer.expect(Token::Kind::word, "a name"),
                    .space = space,
                    .alignment = std::max(specifiers.alignment, specifiers.element_bytes()),
                    .bytes = specifiers.element_bytes(),
                    .managed = specifiers.managed};
  if (specifiers.vector_size == 1 && !lexer.at("[")) variable.type = specifiers.type;
  while (lexer.accept("[")) {
    variable.bytes *=
        lexer.at("]") ? 0 : parse_count(lexer, max_variable_bytes / std::max<std::uint64_t>(variable.bytes, 1));
    lexer.expect("]");
  }
  if (lexer.accept("=")) {
    parse_initialiser(lexer, specifiers.type, variable);
    if (variable.bytes == 0) variable.bytes = variable.initial.size();
    if (variable.initial.size() > variable.bytes) lexer.fail(format("`{}` has too many initialisers", variable.name));
  }
  return variable;
}

Space parse_space(Lexer& lexer) {
  if (lexer.at(".reg")) lexer.fail("functions with register parameters are not supported");
  const auto space = space_of_directive(lexer.peek().text);
  if (!space) lexer.fail_expecting("a state space");
  lexer.next();
  return *space;
}

}  // namespace

std::optional<Space> space_of_directive(std::string_view directive) {
  if (directive == ".global") return Space::global;
  if (directive == ".shared") return Space::shared;
  if (directive == ".local") return Space::local;
  if (directive == ".const") return Space::constant;
  if (directive == ".param") return Space::param;
  return std::nullopt;
}

Variable parse_variable(Lexer& lexer) {
  const Space space = parse_space(lexer);
  return parse_declarator(lexer, space, parse_specifiers(lexer));
}

std::vector<Variable> parse_variables(Lexer& lexer) {
  const Space space = parse_space(lexer);
  const Specifiers specifiers = parse_specifiers(lexer);
  std::vector<Variable> variables;
  do variables.push_back(parse_declarator(lexer, space, specifiers));
  while (lexer.accept(","));
  lexer.expect(";");
  return variables;
}

std::vector<Registers> parse_registers(Lexer& lexer) {
  const Specifiers specifiers = parse_specifiers(lexer);
  std::vector<Registers> declared;
  do {
    Registers& registers = declared.emplace_back();
    registers.name = lexer.expect(Token::Kind::word, "a register's name");
    registers.type = specifiers.type;
    registers.vector_size = specifiers.vector_size;
    if (lexer.accept("<")) {
      registers.count = parse_count(lexer, std::numeric_limits<std::uint32_t>::max());
      lexer.expect(">");
    }
  } while (lexer.accept(","));
  lexer.expect(";");
  return declared;
}

}  // namespace bankshot::ptx
