#include <map>
#include <tuple>
#include <utility>

#include "model/text.hpp"
#include "ptx/declarations.hpp"
#include "ptx/lexer.hpp"
#include "ptx/literals.hpp"
#include "ptx/parser.hpp"

namespace bankshot::ptx {
namespace {

class BodyParser {
 public:
  explicit BodyParser(const Function& function)
      : lexer_(function.body_text, function.body_line), looked_until_(function.body_text.data()) {}

  Body parse() {
    parse_scope(0, 0);
    return std::move(body_);
  }

 private:
  using Place = std::tuple<int, int, int>;  // file, line, column

  void check_depth(int depth) const {
    if (depth > max_nesting) lexer_.fail(format("braces are nested more than {} deep", max_nesting));
  }

  void parse_scope(int scope, int depth) {
    check_depth(depth);
    lexer_.expect("{");
    while (!lexer_.accept("}")) {
      if (lexer_.at("{")) {
        body_.enclosing_scope.push_back(scope);
        parse_scope(static_cast<int>(body_.enclosing_scope.size()) - 1, depth + 1);
      } else if (lexer_.at(Token::Kind::directive)) {
        parse_directive(scope);
      } else if (!lexer_.accept(";")) {
        parse_statement(scope);
      }
    }
  }

  void parse_directive(int scope) {
    if (lexer_.accept(".loc")) {
      parse_position();
    } else if (lexer_.accept(".reg")) {
      for (const Registers& registers : parse_registers(lexer_)) body_.registers.emplace_back(registers).scope = scope;
    } else if (lexer_.accept(".pragma") || lexer_.accept(".callprototype") || lexer_.accept(".calltargets")) {
      lexer_.skip_past(";");
    } else if (space_of_directive(lexer_.peek().text)) {
      for (Variable& variable : parse_variables(lexer_))
        body_.variables.emplace_back(std::move(variable)).scope = scope;
    } else {
      lexer_.fail(format("the directive `{}` is not supported", lexer_.peek().text));
    }
  }

  Place parse_place() { return Place{parse_int(lexer_), parse_int(lexer_), parse_int(lexer_)}; }

  int add_position(const Place& place, int inlined_at, std::string_view function = {}) {
    const auto [file, line, column] = place;
    body_.positions.push_back({file, line, column, inlined_at, function});
    return latest_position_[place] = static_cast<int>(body_.positions.size()) - 1;
  }

  // LLVM says so in comments, which the lexer has skipped.
  bool is_in_inline_asm() {
    const char* here = lexer_.peek().text.data();
    const std::string_view passed(std::exchange(looked_until_, here), here);
    if (const std::size_t mark = passed.rfind(" inline asm"); mark != std::string_view::npos)
      in_inline_asm_ = passed.substr(0, mark).ends_with("// begin");
    return in_inline_asm_;
  }

  // `inlined_at` names only the caller's place. The latest .loc for that place stands for the caller, which is
  // right when the whole chain is written out; isa/inlined_calls.hpp is for when it is not.
  void parse_position() {
    // Inside inline asm, Triton's .loc counts the lines of the asm as lines of the source.
    const bool misleads = lexer_.at(Token::Kind::number) && is_in_inline_asm();
    const Place place = parse_place();
    int inlined_at = -1;
    std::string_view function;
    if (lexer_.accept(",")) {
      if (lexer_.accept("function_name")) function = lexer_.peek().text;
      lexer_.skip_past("inlined_at");
      const Place caller = parse_place();
      const auto known = latest_position_.find(caller);
      inlined_at = known != latest_position_.end() ? known->second : add_position(caller, -1);
    }
    // Line 0 marks code that the compiler moved or made up; the place before it is the best there is.
    if (std::get<1>(place) != 0 && !misleads) position_ = add_position(place, inlined_at, function);
  }

  void parse_label(std::string_view name, int scope) {
    Label& label = body_.labels.emplace_back(Label{name, scope, body_.statements.size()});
    if (!lexer_.accept(".branchtargets")) return;
    do label.targets.push_back(lexer_.expect(Token::Kind::word, "a label"));
    while (lexer_.accept(","));
    lexer_.expect(";");
  }

  void parse_statement(int scope) {
    Statement statement{.position = position_, .scope = scope};
    if (lexer_.accept("@")) statement.guard = parse_name();
    statement.line = lexer_.peek().line;
    const std::string_view word = lexer_.expect(Token::Kind::word, "an instruction");
    if (!statement.guard && lexer_.accept(":")) return parse_label(word, scope);
    statement.opcode = word;
    while (lexer_.at(Token::Kind::directive)) statement.opcode += lexer_.next().text;
    in_call_ = statement.mnemonic() == "call";
    statement.operands = parse_operands(";", 0);
    body_.statements.push_back(std::move(statement));
  }

  std::vector<Operand> parse_operands(std::string_view closer, int depth) {
    check_depth(depth);
    std::vector<Operand> operands;
    if (lexer_.accept(closer)) return operands;
    do operands.push_back(parse_operand(depth));
    while (lexer_.accept(","));
    lexer_.expect(closer);
    return operands;
  }

  bool at_name() const {
    Lexer ahead = lexer_;
    ahead.accept("-");
    return ahead.at("!") || (ahead.at(Token::Kind::word) && !ahead.at("WARP_SZ"));
  }

  Operand parse_name() {
    const bool negated = lexer_.accept("!") || lexer_.accept("-");
    return {.kind = Operand::Kind::name, .negated = negated, .name = lexer_.expect(Token::Kind::word, "a name")};
  }

  Operand parse_single_operand(int depth) {
    using enum Operand::Kind;
    if (lexer_.accept("[")) return {.kind = address, .elements = parse_operands("]", depth + 1)};
    if (lexer_.accept("{")) return {.kind = vector, .elements = parse_operands("}", depth + 1)};
    if (in_call_ && lexer_.accept("(")) return {.kind = list, .elements = parse_operands(")", depth + 1)};
    if (!at_name()) return {.literal = parse_literal(lexer_)};
    Operand operand = parse_name();
    if (lexer_.at("+") || lexer_.at("-")) operand.literal = parse_literal(lexer_);
    return operand;
  }

  Operand parse_operand(int depth) {
    Operand first = parse_single_operand(depth);
    if (!lexer_.accept("|")) return first;
    return {.kind = Operand::Kind::pair, .elements = {std::move(first), parse_name()}};
  }

  Lexer lexer_;
  const char* looked_until_;  // for inline asm
  bool in_inline_asm_ = false;
  Body body_;
  std::map<Place, int> latest_position_;
  int position_ = -1;
  bool in_call_ = false;  // elsewhere a parenthesis starts a constant expression
};

}  // namespace

Body parse_body(const Function& function) { return BodyParser(function).parse(); }

}  // namespace bankshot::ptx
