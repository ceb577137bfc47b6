#include "isa/contraction.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <string>

#include "isa/modifiers.hpp"
#include "model/text.hpp"

namespace bankshot::isa {
namespace {

using ptx::Operand;
using ptx::RegisterName;
using ptx::Statement;

constexpr std::array<std::pair<std::string_view, ptx::Type>, 3> spare_registers{
    {{"%spare16_", ptx::Type::b16}, {"%spare32_", ptx::Type::b32}, {"%spare64_", ptx::Type::b64}}};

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
  std::ptrdiff_t other_uses;
  bool factors_change = false;  // before the last of its sums
  std::vector<Term> terms{};
};

class Contraction {
 public:
  Contraction(const ptx::RegisterUses& uses, const WereFused& were_fused) : uses_(uses), were_fused_(were_fused) {}

  Replacements run() {
    for (const ptx::BasicBlock& block : uses_.blocks()) {
      for (const Statement& statement : uses_.statements_of(block)) follow(statement);
      // Another path may bring another value in a register that has several writers.
      for (const RegisterName name : std::exchange(reassigned_, {})) holders_.erase(name);
    }
    for (const bool shared : {false, true})
      for (const Term& term : terms_)
        if (shared == (term.product->terms.size() > 1)) try_to_fuse(*term.product);
    return std::move(replacements_);
  }

 private:
  struct Holder {
    Product* product;
    bool negated;
  };

  const Holder* holder_of(const Statement& statement, int operand) const {
    const auto name = uses_.register_of(statement.operands[operand], statement);
    const auto found = name ? holders_.find(*name) : holders_.end();
    return found == holders_.end() ? nullptr : &found->second;
  }

  void follow(const Statement& statement) {
    const std::string_view name = statement.mnemonic();
    const std::vector<RegisterName> results = uses_.written_by(statement);
    std::optional<Holder> holder;
    if (results.size() == 1 && is_product(statement)) {
      holder = {&products_.emplace_back(Product{{}, *as_unrounded(statement), 0}), false};
    } else if (results.size() == 1 && (name == "neg" || name == "mov") && statement.operands.size() == 2) {
      holder = follow_copy(statement);
    } else if (const auto form = as_unrounded(statement); form && name != "mul") {
      for (const int operand : {1, 2}) follow_term(statement, *form, operand);
    }

    for (const RegisterName result : results) {
      holders_.erase(result);
      last_writes_[result] = &statement;
    }
    if (!holder) return;
    holder->product->makers.push_back(&statement);
    holder->product->other_uses += std::ssize(uses_.reached_readers(results[0], statement));
    holders_[results[0]] = *holder;
    if (uses_.writers(results[0]).size() > 1) reassigned_.push_back(results[0]);
  }

  std::optional<Holder> follow_copy(const Statement& copy) {
    const Holder* source = holder_of(copy, 1);
    const bool negates = copy.mnemonic() == "neg";
    if (source == nullptr || copy.guard) return std::nullopt;
    // ptxas does not see through the negation of a bf16x2.
    const ptx::Type type = source->product->form.type;
    if (negates && (type == ptx::Type::bf16x2 || !copy.opcode.ends_with(suffix_of(type)))) return std::nullopt;
    --source->product->other_uses;
    return Holder{source->product, source->negated != negates};
  }

  void follow_term(const Statement& sum, Unrounded form, int operand) {
    const Holder* holder = holder_of(sum, operand);
    if (holder == nullptr) return;
    Product& product = *holder->product;
    const Statement& mul = *product.makers.front();
    const bool repeats = !product.terms.empty() && product.terms.back().sum == &sum;
    const bool apart = uses_.block_of(mul) != uses_.block_of(sum);
    if (form.type != product.form.type || form.flushes != product.form.flushes || repeats ||
        (apart && !were_fused_(mul, sum)))
      return;
    --product.other_uses;
    product.factors_change |= apart || !factors_reach(mul, sum);
    const bool subtracted = sum.mnemonic() == "sub" && operand == 2;
    product.terms.push_back(terms_.emplace_back(Term{&sum, operand, &product, holder->negated != subtracted}));
  }

  // Whether the names of the factors still stand for the same values.
  bool factors_reach(const Statement& mul, const Statement& sum) const {
    return std::ranges::all_of(std::span(mul.operands).subspan(1), [&](const Operand& factor) {
      const auto name = uses_.register_of(factor, mul);
      const auto write = name ? last_writes_.find(*name) : last_writes_.end();
      const bool changed = write != last_writes_.end() && write->second >= &mul && write->second < &sum;
      return name == uses_.register_of(factor, sum) && !changed;
    });
  }

  void try_to_fuse(const Product& product) {
    auto& replaced = replacements_.statements;
    const auto is_taken = [&](const Term& term) { return replaced.contains(term.sum); };
    if (product.other_uses != 0 || std::ranges::any_of(product.terms, is_taken)) return;
    for (const Statement* maker : product.makers) replaced[maker] = {};

    const Statement& mul = *product.makers.front();
    std::array factors{mul.operands[1], mul.operands[2]};
    if (product.factors_change)
      for (Operand& factor : factors) set_aside("mov", factor, product.form.type, mul, replaced[&mul]);
    for (const Term& term : product.terms) replaced[term.sum] = fuse(term, factors);
  }

  std::vector<Statement> fuse(const Term& term, const std::array<Operand, 2>& factors) {
    const Statement& sum = *term.sum;
    Statement fma = sum;
    fma.opcode.replace(0, sum.mnemonic().size(), "fma.rn");
    fma.operands = {sum.operands[0], factors[0], factors[1], sum.operands[3 - term.operand]};
    std::vector<Statement> steps;
    const ptx::Type type = term.product->form.type;
    if (term.negated) set_aside("neg", fma.operands[1], type, sum, steps);
    if (sum.mnemonic() == "sub" && term.operand == 1) set_aside("neg", fma.operands[3], type, sum, steps);
    steps.push_back(std::move(fma));
    return steps;
  }

  // Adds a mov or neg of `operand` into a new register, and makes `operand` name that.
  void set_aside(const std::string& mnemonic, Operand& operand, ptx::Type type, const Statement& place,
                 std::vector<Statement>& steps) {
    if (mnemonic == "mov" && operand.kind == Operand::Kind::literal) return;
    const auto& [prefix, bits] = spare_registers[ptx::bits_of(type) / 32];
    auto& names = replacements_.register_names;
    const Operand spare{.kind = Operand::Kind::name, .name = names.emplace_back(format("{}{}", prefix, names.size()))};
    Statement& step = steps.emplace_back(place);
    step.opcode = mnemonic + suffix_of(mnemonic == "mov" ? bits : type);
    step.operands = {spare, std::exchange(operand, spare)};
  }

  static std::string suffix_of(ptx::Type type) { return "." + std::string(ptx::name_of(type)); }

  const ptx::RegisterUses& uses_;
  const WereFused& were_fused_;
  Replacements replacements_;
  std::deque<Product> products_;
  std::vector<Term> terms_;
  std::map<RegisterName, Holder> holders_;
  std::vector<RegisterName> reassigned_;
  std::map<RegisterName, const Statement*> last_writes_;
};

}  // namespace

ptx::Body with_spare_registers(ptx::Body body) {
  for (const auto& [name, type] : spare_registers)
    body.registers.push_back({.name = name, .type = type, .count = std::numeric_limits<std::uint32_t>::max()});
  return body;
}

Replacements contract_products(const ptx::RegisterUses& uses, const WereFused& were_fused) {
  const auto has_product = [&](const ptx::BasicBlock& block) {
    return std::ranges::any_of(uses.statements_of(block), is_product);
  };
  return std::ranges::any_of(uses.blocks(), has_product) ? Contraction(uses, were_fused).run() : Replacements{};
}

}  // namespace bankshot::isa
