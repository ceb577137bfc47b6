#include "ptx/linkage.hpp"

namespace bankshot::ptx {
namespace {

constexpr int exported = -2;

template <typename Table, typename Definition>
void define(Table& table, std::string_view name, int unit, bool visible, const Definition* definition) {
  // A weak symbol has one definition for everybody: the first.
  if (visible) definition = table.try_emplace({exported, name}, definition).first->second;
  table.try_emplace({unit, name}, definition);
  table.try_emplace({Linkage::any_unit, name}, definition);
}

template <typename Table>
typename Table::mapped_type look_up(const Table& table, std::string_view name, int unit) {
  for (const int owner : {unit, exported})
    if (const auto found = table.find({owner, name}); found != table.end()) return found->second;
  return nullptr;
}

}  // namespace

Linkage::Linkage(std::vector<Unit> units) : units_(std::move(units)) {
  const int count = static_cast<int>(units_.size());
  for (int unit = 0; unit < count; ++unit) {
    for (const Function& function : units_[unit].functions) functions_.push_back({&function, unit, functions_.size()});
    for (const Variable& variable : units_[unit].variables)
      if (!variable.external) define(variable_names_, variable.name, unit, variable.visible, &variable);
  }
  for (const LinkedFunction& function : functions_)
    define(function_names_, function.syntax->name, function.unit, function.syntax->visible, &function);

  for (int unit = 0; unit < count; ++unit) {
    for (const auto& [alias, name] : units_[unit].aliases)
      if (const LinkedFunction* function = find_function(name, unit))
        define(function_names_, alias, unit, true, function);
    for (const Variable& variable : units_[unit].variables)
      if (find_variable(variable.name, unit) == nullptr) variable_names_[{unit, variable.name}] = &variable;
  }
}

const LinkedFunction* Linkage::find_function(std::string_view name, int unit) const {
  return look_up(function_names_, name, unit);
}

const Variable* Linkage::find_variable(std::string_view name, int unit) const {
  return look_up(variable_names_, name, unit);
}

}  // namespace bankshot::ptx
