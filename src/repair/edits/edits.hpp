#pragma once

#include "layout/layout.hpp"
#include "repair/edits/draft.hpp"

// The edits that give an array another layout. Each is one map from old places in its storage to new ones, applied at
// every use, whether that ran or not. Each throws Refusal where it cannot show that it is.
namespace bankshot::repair {

// Kinds dimension, pitch and skew: longer or shorter rows.
void pad_rows(const Subject& subject, const layout::Layout& layout, Draft& draft);

// The function that swizzles the indices of one array, or of several that share code.
class IndexSwizzle {
 public:
  // Possible when each use gets from the start of a period of the swizzle to its element in one expression.
  void apply(const Subject& subject, const layout::Layout& layout, Draft& draft);
  void define(Draft& draft) const;

 private:
  friend class IndexSwizzler;

  struct Case {
    layout::Layout layout;    // in elements
    bool carries = false;     // some column may lie outside its row
    bool leads_back = false;  // some index may be negative, and then means the part before
  };

  std::string key_;
  std::string name_;
  bool gives_column_ = false;
  std::map<std::int64_t, Case> cases_;  // by width, which is 0 where there are no rows
};

// Swizzles the address itself at each access, so it does not matter how the program arrived at it.
void swizzle_addresses(const Subject& subject, const layout::Layout& layout, Draft& draft);

// For an array that CuTe makes tensors of.
void swizzle_tensors(const Subject& subject, const layout::Layout& layout, Draft& draft);

void swap_dimensions(const Subject& subject, Draft& draft);
void pad_elements(const Subject& subject, const layout::Layout& layout, Draft& draft);

// The same swizzle for indices that count elements of another size. Nothing if it would split them.
std::optional<layout::Layout> in_units_of(std::int64_t bytes, layout::Layout swizzle);

}  // namespace bankshot::repair
