#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "source/flow.hpp"
#include "source/patch.hpp"

// The steps of a use, taken apart into sums of products.
namespace bankshot::repair {

struct Term {
  source::Place place{};
  bool is_negative = false;
  source::Range range{};  // with its sign
  std::vector<source::Place> factors{};
};

struct Index {
  const source::Step* step = nullptr;
  const source::Node* first = nullptr;  // its text; null for `++p`
  const source::Node* last = nullptr;
  source::Range stride{};  // in bytes
  std::vector<Term> terms{};
  source::Range range{};
  bool is_confined = false;  // it stays within an inner dimension of an array

  source::Range bytes() const { return range.apply("*", stride); }
  // Whether a function can go around its text: not so for `p - i`.
  bool can_be_wrapped() const;
  // Whether its terms may be evaluated twice, or in another order.
  bool is_pure() const;

  // Code for a term or a factor, valid where the index stands, even if it came out of a macro.
  source::Snippet spell(source::Place place) const;
  source::Snippet spell_factor(source::Place place) const;  // in parentheses, unless it binds as tightly as a product
  source::Snippet spell_sum(const std::vector<Term>& some) const;
  // The same as plain text, for a constant.
  std::string text_of(source::Place place) const;

  const source::Code* code = nullptr;
};

// Terms that are 0 are left out. Macros with parameters are looked into.
std::vector<Index> indices_of(const source::Use& use, source::Values& values);
// For the size of an array or of a launch.
Index index_of(const source::Step& step, source::Values& values);

source::Range sum_of(const std::vector<Term>& terms);

// Of a wmma fragment's load or store.
source::Place leading_dimension(const source::Use& use);
// How many elements it has along its longer side.
source::Range fragment_side(const source::Use& use, source::Values& values);

}  // namespace bankshot::repair
