#include "ptx/scopes.hpp"

#include <charconv>

namespace bankshot::ptx {

Scopes::Scopes(const Function& function, const Body& body) : body_(body) {
  for (const Registers& registers : body.registers)
    (registers.count == 0 ? single_registers_ : numbered_registers_)[{registers.scope, registers.name}] = &registers;
  for (const auto* variables : {&function.parameters, &function.results, &body.variables})
    for (const Variable& variable : *variables) variables_[{variable.scope, variable.name}] = &variable;
  for (const Label& label : body.labels) labels_[{label.scope, label.name}] = &label;
}

template <typename T>
const T* Scopes::find(const Table<T>& table, std::string_view name, int scope) const {
  for (; scope >= 0; scope = body_.enclosing_scope[scope])
    if (const auto found = table.find({scope, name}); found != table.end()) return found->second;
  return nullptr;
}

std::optional<RegisterName> Scopes::register_in(std::string_view name, int scope) const {
  if (const auto single = single_registers_.find({scope, name}); single != single_registers_.end())
    return RegisterName{single->second, 0};
  const std::size_t digits = name.find_last_not_of("0123456789") + 1;
  const auto numbered = numbered_registers_.find({scope, name.substr(0, digits)});
  std::uint64_t index = 0;
  if (numbered == numbered_registers_.end() ||
      std::from_chars(name.data() + digits, name.data() + name.size(), index).ec != std::errc{} ||
      index >= numbered->second->count)
    return std::nullopt;
  return RegisterName{numbered->second, index};
}

std::optional<RegisterName> Scopes::find_register(std::string_view name, int scope) const {
  const std::size_t dot = name.find('.');
  for (; scope >= 0; scope = body_.enclosing_scope[scope]) {
    auto found = register_in(name.substr(0, dot), scope);
    if (!found) continue;
    const int vector_size = found->declaration->vector_size;
    found->index *= vector_size;
    if (dot == std::string_view::npos) return found;
    const std::size_t component = std::string_view("xyzwrgba").find(name.substr(dot + 1));
    if (name.size() != dot + 2 || component == std::string_view::npos || static_cast<int>(component % 4) >= vector_size)
      return std::nullopt;
    found->index += component % 4;
    return found;
  }
  return std::nullopt;
}

const Variable* Scopes::find_variable(std::string_view name, int scope) const { return find(variables_, name, scope); }

const Label* Scopes::find_label(std::string_view name, int scope) const { return find(labels_, name, scope); }

}  // namespace bankshot::ptx
