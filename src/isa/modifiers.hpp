#pragma once

#include <initializer_list>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "model/site.hpp"
#include "ptx/type.hpp"

namespace bankshot::isa {

// Why a statement cannot be decoded, as the end of a sentence that names the instruction.
class Unsupported : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The words of an opcode after its name, without their dots. A decoder takes those it understands, in any order; one
// that is left over makes the instruction unsupported.
class Modifiers {
 public:
  using Words = std::initializer_list<std::string_view>;

  explicit Modifiers(std::string_view dotted);

  bool has(std::string_view word) const;
  bool take(std::string_view word);
  // The position in `words` of the first modifier that is among them.
  std::optional<int> take_choice(Words words);
  int require_choice(Words words);
  // For words that change nothing here.
  void ignore(Words words);
  // What follows `prefix` in the first modifier that starts with it.
  std::optional<std::string_view> take_prefixed(std::string_view prefix);

  // The first type that is left.
  std::optional<ptx::Type> take_optional_type();
  ptx::Type take_type();
  // The first state space that is left, or generic.
  Space take_space();
  // 1 without .v2, .v4 or .v8.
  int take_vector_size();

  const std::vector<std::string_view>& left() const { return words_; }

 private:
  std::vector<std::string_view> words_;
};

}  // namespace bankshot::isa
