#pragma once

#include <map>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "ptx/syntax.hpp"

namespace bankshot::ptx {

struct LinkedFunction {
  const Function* syntax = nullptr;
  int unit = 0;
  std::size_t index = 0;  // in Linkage::functions()
};

// Finds the definition of a module-level name: in the unit that uses it, or else among what the others export.
class Linkage {
 public:
  static constexpr int any_unit = -1;

  explicit Linkage(std::vector<Unit> units);

  std::span<const Unit> units() const { return units_; }
  std::span<const LinkedFunction> functions() const { return functions_; }

  const LinkedFunction* find_function(std::string_view name, int unit) const;
  // An extern variable that nothing defines, as dynamic shared memory is, resolves to its declaration.
  const Variable* find_variable(std::string_view name, int unit) const;

 private:
  template <typename T>
  using Table = std::map<std::pair<int, std::string_view>, const T*>;

  std::vector<Unit> units_;
  std::vector<LinkedFunction> functions_;
  Table<LinkedFunction> function_names_;
  Table<Variable> variable_names_;
};

}  // namespace bankshot::ptx
