#include "isa/contraction.hpp"

#include <algorithm>
#include <deque>
#include <optional>
#include <string>

#include "isa/modifiers.hpp"

namespace bankshot::isa {
namespace {

using ptx::Operand;
using ptx::RegisterName;
using ptx::Statement;
using Mentions = std::map<RegisterName, int>;

// An add, sub or mul of floats that names no rounding.
struct Unrounded {
  ptx::Type type;
  bool flushes;
  bool saturates;
};

std::optional<Unrounded> as_unrounded(const Statement& statement) {
  const std::string_view name = statement.mnemonic();
  if ((name != "add" && name != "sub" && name != "mul") || statement.operands.size() != 3) return std::nullopt;
  Modifiers modifiers(std::string_view(statement.opcode).substr(name.size()));
  const Unrounded form{modifiers.take_optional_type().value_or(ptx::Type::pred), modifiers.take("ftz"),
                       modifiers.take("sat")};
  return ptx::is_floating(form.type) && modifiers.left().empty() ? std::optional(form) : std::nullopt;
}

bool is_product(const Statement& statement) {
  if (statement.mnemonic() != "mul" || statement.guard) return false;
  const auto form = as_unrounded(statement);
  return form && !form->saturates;
}

template <typename Visit>
void for_each_register(const ptx::Scopes& scopes, const Operand& operand, int scope, Visit visit) {
  for (const Operand& element : operand.elements) for_each_register(scopes, element, scope, visit);
  if (operand.kind != Operand::Kind::name) return;
  if (const auto name = scopes.find_register(operand.name, scope)) visit(*name);
}

struct Product;

// An operand of a sum that holds a product.
struct Term {
  const Statement* sum;
  int operand;
  Product* product;
  bool negated;
};

struct Product {
  std::vector<const Statement*> makers;  // the mul, then every neg and mov of it
  Unrounded form;
  int other_uses;
  std::vector<Term> terms{};
};

class BlockContraction {
 public:
  BlockContraction(const ptx::Scopes& scopes, const Mentions& mentions, Replacements& replacements)
      : scopes_(scopes), mentions_(mentions), replacements_(replacements) {}

  void run(std::span<const Statement> statements) {
    for (const Statement& statement : statements) follow(statement);
    for (const bool shared : {false, true})
      for (const Term& term : terms_)
        if (shared == (term.product->terms.size() > 1)) try_to_fuse(*term.product);
  }

 private:
  struct Holder {
    Product* product;
    bool negated;
  };

  std::optional<RegisterName> register_of(const Operand& operand, int scope) const {
    return operand.kind == Operand::Kind::name ? scopes_.find_register(operand.name, scope) : std::nullopt;
  }

  const Holder* holder_of(const Statement& statement, int operand) const {
    const auto name = register_of(statement.operands[operand], statement.scope);
    const auto found = name ? holders_.find(*name) : holders_.end();
    return found == holders_.end() ? nullptr : &found->second;
  }

  void follow(const Statement& statement) {
    if (statement.operands.empty()) return;
    const std::string_view name = statement.mnemonic();
    const auto result = register_of(statement.operands[0], statement.scope);
    if (result && is_product(statement)) {
      Product& product =
          products_.emplace_back(Product{{&statement}, *as_unrounded(statement), mentions_.at(*result) - 1});
      holders_[*result] = {&product, false};
    } else if (result && (name == "neg" || name == "mov") && !statement.guard && statement.operands.size() == 2) {
      follow_copy(statement, *result);
    } else if (const auto form = as_unrounded(statement); form && name != "mul") {
      for (const int operand : {1, 2}) follow_term(statement, *form, operand);
    }
    for_each_register(scopes_, statement.operands[0], statement.scope,
                      [&](RegisterName written) { last_writes_[written] = &statement; });
  }

  void follow_copy(const Statement& copy, RegisterName result) {
    const Holder* source = holder_of(copy, 1);
    const bool negates = copy.mnemonic() == "neg";
    if (source == nullptr) return;
    // ptxas does not see through the negation of a bf16x2.
    const ptx::Type type = source->product->form.type;
    if (negates && (type == ptx::Type::bf16x2 || !copy.opcode.ends_with(suffix_of(type)))) return;
    source->product->makers.push_back(&copy);
    source->product->other_uses += mentions_.at(result) - 2;
    holders_[result] = {source->product, source->negated != negates};
  }

  void follow_term(const Statement& sum, Unrounded form, int operand) {
    const Holder* holder = holder_of(sum, operand);
    if (holder == nullptr) return;
    Product& product = *holder->product;
    const bool subtracts = sum.mnemonic() == "sub";
    const bool repeats = !product.terms.empty() && product.terms.back().sum == &sum;
    // -(a * b) - c would need two registers to negate into.
    const bool negates_both = holder->negated && subtracts && operand == 1;
    if (form.type != product.form.type || form.flushes != product.form.flushes || repeats || negates_both ||
        !factors_reach(*product.makers.front(), sum))
      return;
    --product.other_uses;
    product.terms.push_back(
        terms_.emplace_back(Term{&sum, operand, &product, holder->negated != (subtracts && operand == 2)}));
  }

  // Whether the names of the factors still stand for the same values.
  bool factors_reach(const Statement& mul, const Statement& sum) const {
    return std::ranges::all_of(std::span(mul.operands).subspan(1), [&](const Operand& factor) {
      const auto name = register_of(factor, mul.scope);
      const auto write = name ? last_writes_.find(*name) : last_writes_.end();
      return name == register_of(factor, sum.scope) && (write == last_writes_.end() || write->second < &mul);
    });
  }

  void try_to_fuse(const Product& product) {
    const auto is_taken = [&](const Term& term) { return replacements_.contains(term.sum); };
    if (product.other_uses != 0 || std::ranges::any_of(product.terms, is_taken)) return;
    for (const Statement* maker : product.makers) replacements_[maker] = {};
    for (const Term& term : product.terms) replacements_[term.sum] = fuse(term);
  }

  // The register that held the product is free now, and takes whichever operand has to be negated.
  static std::vector<Statement> fuse(const Term& term) {
    const Statement &sum = *term.sum, &mul = *term.product->makers.front();
    Statement fma = sum;
    fma.opcode.replace(0, sum.mnemonic().size(), "fma.rn");
    fma.operands = {sum.operands[0], mul.operands[1], mul.operands[2], sum.operands[3 - term.operand]};
    if (!term.negated && (sum.mnemonic() == "add" || term.operand == 2)) return {fma};

    Statement neg = sum;
    const Operand& spare = sum.operands[term.operand];
    neg.opcode = "neg" + suffix_of(term.product->form.type);
    neg.operands = {spare, std::exchange(fma.operands[term.negated ? 1 : 3], spare)};
    return {neg, fma};
  }

  static std::string suffix_of(ptx::Type type) { return "." + std::string(ptx::name_of(type)); }

  const ptx::Scopes& scopes_;
  const Mentions& mentions_;
  Replacements& replacements_;
  std::deque<Product> products_;
  std::vector<Term> terms_;
  std::map<RegisterName, Holder> holders_;
  std::map<RegisterName, const Statement*> last_writes_;
};

}  // namespace

Replacements contract_products(const ptx::Body& body, const ptx::Scopes& scopes,
                               std::span<const ptx::BasicBlock> blocks) {
  Replacements replacements;
  if (std::ranges::none_of(body.statements, is_product)) return replacements;
  Mentions mentions;
  for (const Statement& statement : body.statements)
    for (const Operand& operand : statement.operands)
      for_each_register(scopes, operand, statement.scope, [&](RegisterName name) { ++mentions[name]; });
  for (const ptx::BasicBlock& block : blocks)
    BlockContraction(scopes, mentions, replacements)
        .run(std::span(body.statements).subspan(block.begin, block.end - block.begin));
  return replacements;
}

}  // namespace bankshot::isa
