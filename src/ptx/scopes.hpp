#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <utility>

#include "ptx/syntax.hpp"

namespace bankshot::ptx {

// One register of a declaration: %r7 of %r<9>, or v.y of a vector.
struct RegisterName {
  const Registers* declaration = nullptr;
  std::uint64_t index = 0;

  auto operator<=>(const RegisterName&) const = default;
};

// Finds what a name means at a place in a function. Inner scopes hide outer ones.
class Scopes {
 public:
  Scopes(const Function& function, const Body& body);

  std::optional<RegisterName> find_register(std::string_view name, int scope) const;
  const Variable* find_variable(std::string_view name, int scope) const;  // parameters and results too
  const Label* find_label(std::string_view name, int scope) const;

 private:
  template <typename T>
  using Table = std::map<std::pair<int, std::string_view>, const T*>;

  template <typename T>
  const T* find(const Table<T>& table, std::string_view name, int scope) const;
  std::optional<RegisterName> register_in(std::string_view name, int scope) const;

  const Body& body_;
  Table<Registers> single_registers_;
  Table<Registers> numbered_registers_;
  Table<Variable> variables_;
  Table<Label> labels_;
};

}  // namespace bankshot::ptx
