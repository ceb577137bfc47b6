#include <charconv>

#include "model/error.hpp"
#include "model/text.hpp"
#include "ptx/declarations.hpp"
#include "ptx/lexer.hpp"
#include "ptx/literals.hpp"
#include "ptx/parser.hpp"

namespace bankshot::ptx {
namespace {

std::vector<Variable> parse_parameter_list(Lexer& lexer) {
  std::vector<Variable> parameters;
  if (!lexer.accept("(")) return parameters;
  while (!lexer.accept(")")) {
    parameters.push_back(parse_variable(lexer));
    if (!lexer.at(")")) lexer.expect(",");
  }
  return parameters;
}

Dim3 parse_extent(Lexer& lexer) {
  Dim3 extent;
  extent.x = parse_int(lexer);
  if (lexer.accept(",")) extent.y = parse_int(lexer);
  if (lexer.accept(",")) extent.z = parse_int(lexer);
  return extent;
}

void parse_function_directives(Lexer& lexer, Function& function) {
  while (lexer.at(Token::Kind::directive)) {
    const std::string_view directive = lexer.next().text;
    if (directive == ".maxntid")
      function.max_block = parse_extent(lexer);
    else if (directive == ".reqntid")
      function.required_block = parse_extent(lexer);
    else if (directive == ".reqnctapercluster")
      function.required_cluster = parse_extent(lexer);
    else if (directive == ".maxclusterrank")
      function.max_cluster_blocks = parse_int(lexer);
    else if (directive == ".explicitcluster")
      function.explicit_cluster = true;
    else if (directive == ".pragma")
      lexer.skip_past(";");
    else if (directive == ".minnctapersm" || directive == ".maxnctapersm" || directive == ".maxnreg" ||
             directive == ".abi_preserve" || directive == ".abi_preserve_control")
      parse_int(lexer);  // these only steer ptxas
    else if (directive != ".noreturn")
      lexer.fail(format("the directive `{}` is not supported", directive));
  }
}

void parse_heading(Lexer& lexer, Function& function) {
  function.results = parse_parameter_list(lexer);
  function.name = lexer.expect(Token::Kind::word, "a function's name");
  function.parameters = parse_parameter_list(lexer);
  parse_function_directives(lexer, function);
}

// Moves to the body or the semicolon, and returns the function's name: the first word outside parentheses.
std::string_view skip_heading(Lexer& lexer) {
  std::string_view name;
  while (!lexer.at("{") && !lexer.at(";") && !lexer.at(Token::Kind::end)) {
    const Token token = lexer.next();
    if (token.text == "(") lexer.skip_past(")");
    if (token.kind == Token::Kind::word && name.empty()) name = token.text;
  }
  return name;
}

// A heading that is not understood refuses its own function, and not the rest of the file.
void parse_function(Lexer& lexer, bool visible, Unit& unit) {
  Function function{.kernel = lexer.next().text == ".entry", .visible = visible};
  const Lexer heading = lexer;
  try {
    parse_heading(lexer, function);
  } catch (const Error& error) {
    lexer = heading;
    function.name = skip_heading(lexer);
    if (function.name.empty() || lexer.at(Token::Kind::end)) throw;
    function.refusal = error.what();
  }
  if (lexer.accept(";")) return;
  function.body_line = lexer.peek().line;
  function.body_text = lexer.skip_braces();
  unit.functions.push_back(std::move(function));
}

// Texture and surface references. An instruction that names one is refused when a thread comes to it.
bool declares_opaque_variable(Lexer lexer) {
  lexer.next();
  return lexer.at(".texref") || lexer.at(".samplerref") || lexer.at(".surfref");
}

void parse_definition(Lexer& lexer, Unit& unit) {
  const bool external = lexer.accept(".extern");
  const bool visible = lexer.accept(".visible") || lexer.accept(".weak") || lexer.accept(".common");
  if (lexer.at(".entry") || lexer.at(".func")) return parse_function(lexer, visible, unit);
  if (!space_of_directive(lexer.peek().text)) lexer.fail_expecting("a function, a variable or a directive");
  if (declares_opaque_variable(lexer)) return lexer.skip_past(";");
  for (Variable& variable : parse_variables(lexer)) {
    variable.external = external;
    variable.visible = visible;
    unit.variables.push_back(std::move(variable));
  }
}

void parse_target(Lexer& lexer, Unit& unit) {
  do {
    const std::string_view word = lexer.expect(Token::Kind::word, "a target");
    if (word.starts_with("sm_")) std::from_chars(word.data() + 3, word.data() + word.size(), unit.target);
    unit.debug |= word == "debug";
  } while (lexer.accept(","));
}

void parse_item(Lexer& lexer, Unit& unit) {
  const int line = lexer.peek().line;
  if (lexer.accept(".target")) {
    parse_target(lexer, unit);
  } else if (lexer.accept(".address_size")) {
    if (parse_int(lexer) != 64) lexer.fail("only 64-bit addresses are supported");
  } else if (lexer.accept(".file")) {
    const int index = parse_int(lexer);
    unit.files[index] = parse_string(lexer);
    lexer.skip_line(line);
  } else if (lexer.accept(".section")) {
    const std::string_view name = lexer.next().text;
    unit.sections[name] = lexer.skip_braces();
  } else if (lexer.accept(".alias")) {
    const std::string_view alias = lexer.expect(Token::Kind::word, "a name");
    lexer.expect(",");
    unit.aliases[alias] = lexer.expect(Token::Kind::word, "a name");
    lexer.expect(";");
  } else if (lexer.accept(".pragma")) {
    lexer.skip_past(";");
  } else {
    parse_definition(lexer, unit);
  }
}

}  // namespace

Unit parse_unit(std::string_view text) {
  if (text.size() > max_text_bytes)
    throw Error(format("the PTX is larger than the limit of {} bytes", with_commas(max_text_bytes)));
  Lexer lexer(text);
  lexer.expect(".version");
  lexer.expect(Token::Kind::number, "a version");
  Unit unit;
  while (!lexer.at(Token::Kind::end)) parse_item(lexer, unit);
  return unit;
}

}  // namespace bankshot::ptx
