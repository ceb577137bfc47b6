#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "source/code.hpp"
#include "source/range.hpp"

namespace bankshot::source {

// Something that is so in the build that was run, but need not be in another: a template's argument, or a macro that
// the command line or an includer may set.
struct Premise {
  std::string expression{};  // "BK", "sizeof(T)"
  std::int64_t value = 0;
};

// Works out what integer expressions can be, for every input, through variables, loops, calls and macros. Each fact
// says which premises it rests on.
class Values {
 public:
  // `home` is the function in which premises are stated, and `instance` a demangled name such as "matmul<float, 16>".
  explicit Values(const Code& code, const Node* home = nullptr, std::string_view instance = {});

  const Code& code() const { return code_; }
  const Node* home() const { return home_; }
  const std::vector<Premise>& premises() const { return premises_; }
  Premises template_premises() const { return template_premises_; }

  // Takes it as a premise that an expression of that spelling has this value in the home function.
  Range assume(std::string_view expression, std::int64_t value);
  // Without this, a block may have any shape.
  void limit_block(const std::array<Range, 3>& extents);
  // The shapes that the block is seen to have, in the source or else in the run. No fact rests on them.
  void expect_block(const std::array<Range, 3>& extents) { expected_block_ = extents; }
  // For the launches in another template, whose parameters are handed on to the kernel.
  void bind(const Variable& parameter, const Range& value);

  Range of(Place expression);
  // In a block of the expected shape, and also by the conditions that test the expression as a whole.
  Range expected_of(Place expression);
  // Of a subtraction that leaves the remainder of a division.
  std::optional<Range> remainder_in(Place difference);
  // The bytes of a type, without its declarators. Without a value if they are unknown.
  Range size_of(Place type);
  // Whether a macro among its operands lacks the parentheses that would make it mean what its syntax tree says.
  bool is_misread(Place expression);
  // The argument that a parameter stands for. No node if the call is unknown.
  Place argument_for(const Variable& parameter, const Frame* frame) const;
  // The text that the preprocessor puts in the place of a macro or its parameter. No node if there is none.
  Place expansion_of(Place operand);
  // Whether the compiler takes it as a template's argument.
  bool is_constant(Place expression);
  // Whether another build, or another includer, may give it another value.
  bool is_open(const Variable& constant, Place use) const;

 private:
  Range evaluate(Place expression);
  Range evaluate_operator(Place expression);
  Range evaluate_call(Place call);
  Range evaluate_builtin(const Node& member) const;
  Range size_of_vector(Place type);
  Range bytes_of_members(const Node& body);
  Range alignment_of(const Node& structure);
  Range evaluate_name(Place name);
  Range evaluate_constant(const Variable& constant, Place name);
  Range evaluate_variable(const Variable& variable, Place name);
  Range after_changes(const Variable& variable, const Range& initial, const Frame* frame);
  Range narrowed(Range range, Place subject, const std::vector<Place>& changes);
  Range narrowed_by(Range range, Place subject, Place condition, bool holds);
  const std::vector<const Node*>& exits_in(const Node& block);
  bool is_signed(Place expression, int depth = 0);
  Range as_type(const Range& range, Place type);
  bool is_at_home(Place place) const;
  bool may_be_undefined(const Variable& constant, Place use) const;
  const std::vector<Place>& changes(const Variable& variable);

  const Code& code_;
  const Node* home_;
  std::vector<Premise> premises_;
  Premises template_premises_ = 0;
  std::map<std::string, Range, std::less<>> assumed_;
  std::map<const Node*, Range> bound_;  // by name: template parameters, and variables whose invariant is being tried
  std::optional<std::array<Range, 3>> block_, expected_block_;
  std::map<const Node*, std::vector<Place>> changes_;
  std::map<const Node*, std::vector<const Node*>> exits_;
  int depth_ = 0;
  int steps_left_ = 0;
};

}  // namespace bankshot::source
