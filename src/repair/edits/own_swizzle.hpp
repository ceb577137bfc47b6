#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "layout/layout.hpp"
#include "repair/edits/draft.hpp"

namespace bankshot::repair {

// A swizzle that the user wrote, in one function or macro through which every index of an array goes. It takes the
// element's number, or its row and column. It is recognised, and corrected, by working it out for every element.
class OwnSwizzle {
 public:
  static std::optional<OwnSwizzle> of(const Subject& subject, source::Values& values);

  layout::Swizzle present() const { return present_; }
  const source::Node& function() const { return *function_; }
  const std::set<const source::Node*>& calls() const { return calls_; }

  // Changes one or two of its literals so that it becomes `wanted`, and says which. Every call of it must be in an
  // array that gets the same correction.
  std::string correct(const Subject& subject, const layout::Layout& wanted, Draft& draft) const;

 private:
  // One operation of the function, after its operands.
  struct Operation {
    std::string_view op{};  // or empty, for an argument or a number
    int argument = -1;
    std::int64_t number = 0;
    const source::Node* literal = nullptr;  // that may be changed

    bool operator==(const Operation&) const = default;
  };
  using Formula = std::vector<Operation>;

  bool add(Formula& formula, source::Place place, source::Values& values, bool may_change);
  bool recognise(std::uint32_t elements);
  std::int64_t place_of(const Formula& formula, std::uint32_t element, std::int64_t rows_back = 0) const;
  bool is(const Formula& formula, layout::Swizzle swizzle) const;

  const source::Node* function_ = nullptr;
  std::set<const source::Node*> calls_;
  std::vector<std::size_t> varying_;  // the positions of its arguments that are not constants: row, then column
  Formula formula_;
  bool branches_ = false;  // on a template's argument, so what lies outside the branch serves other instantiations too
  bool may_leave_row_ = false;  // some column that it is given
  std::uint32_t elements_ = 0;
  std::uint32_t width_ = 0;
  layout::Swizzle present_;
};

}  // namespace bankshot::repair
