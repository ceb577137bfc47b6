#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "model/text.hpp"
#include "repair/mends/places.hpp"
#include "repair/mends/remedies.hpp"

namespace bankshot::repair {
namespace {

using source::Node;

// A decimal one without a suffix, which a float can hold.
bool is_double_literal(const Node& node) {
  const std::string text(node.text());
  if (!node.is("number_literal") || text.find_first_of(".eE") == std::string::npos ||
      text.find_first_not_of("0123456789.eE+-") != std::string::npos)
    return false;
  const double value = std::strtod(text.c_str(), nullptr);
  return value == 0 || std::isnormal(static_cast<float>(value));
}

// Where a double is asked for, or could be by a template's argument, the literals are meant.
bool may_mean_double(const Node& statement, const source::Code& code) {
  return statement.any_below([&](const Node& node) {
    const source::Variable* variable = node.is("identifier") ? code.resolve({&node}) : nullptr;
    const Node* type = variable != nullptr && variable->type() != nullptr ? variable->type() : &node;
    if (const source::Variable* alias = type->is("type_identifier") ? code.resolve({type}) : nullptr)
      return alias->declaration->text().find("float") == std::string_view::npos || code.has_rival(*alias);
    return type->text().starts_with("double");
  });
}

}  // namespace

Remedy with_float_literals(const Finding& finding, const source::Code& code) {
  std::vector<Stack> stacks = finding.facts_as<facts::StrayDouble>()->other_places;
  stacks.push_back(finding.stack);
  Remedy remedy{"write float literals, which changes the rounding"};
  for (const Stack& stack : stacks) {
    const std::vector<const Node*> statements = statements_of(stack, code);
    if (statements.empty() || may_mean_double(*statements.back(), code)) continue;
    statements.back()->any_below([&](const Node& node) {
      const source::Variable* name = node.is("identifier") ? code.resolve({&node}) : nullptr;
      const bool is_constant =
          name != nullptr ? name->is_macro() && name->value != nullptr && is_double_literal(name->value->bare())
                          : node.is("identifier") && node.text().starts_with("M_");
      if (is_double_literal(node)) remedy.patch.replace(node, format("{}f", node.text()));
      if (is_constant) remedy.patch.replace(node, format("float({})", node.text()));
      return false;
    });
  }
  if (remedy.patch.empty()) throw Refusal{"its lines have no literal that is sure to be meant as a float"};
  return remedy;
}

}  // namespace bankshot::repair
