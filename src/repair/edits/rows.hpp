#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "repair/edits/draft.hpp"

// What padding and swizzling have in common: seeing an index as a row and a column.
namespace bankshot::repair {

// The length of a tile's rows.
struct Width {
  std::int64_t bytes = 0;  // 0 if nothing in the source says
  source::Place place{};   // a constant that counts its elements, if there is one
  source::Premises needs = 0;
};

// The last dimension of its declaration or its casts; or the constant that its indices most often multiply by, which is
// `bytes` long if that is not 0.
Width width_of(const Subject& subject, source::Values& values, std::int64_t bytes = 0);

// Whether its names mean the same at `there`.
bool is_visible(const source::Code& code, source::Place constant, source::Place there);

// The factor of a term that is so many bytes, if there is one.
std::optional<source::Place> factor_of(const Term& term, const Index& index, std::int64_t bytes,
                                       source::Values& values);

// An index as `row * width + column`, which is true of it in every instantiation.
struct RowAndColumn {
  std::string width{};
  source::Range width_value{};
  source::Snippet row = "0";
  std::vector<Term> column{};
};

// With `takes_rows` false, all of it is the column.
RowAndColumn split(const Index& index, const Width& width, const Subject& subject, source::Values& values,
                   bool takes_rows = true);

// A call that takes and gives a count of elements, for an index that counts something larger.
source::Snippet scaled_call(const source::Snippet& head, const source::Snippet& column, const Index& index,
                            const Subject& subject, Draft& draft);

// Refuses an access that is wider than the runs of bytes which a layout keeps together.
void check_stays_whole(const source::Use& use, std::int64_t run_bytes, const Subject& subject, Draft& draft);

// Whether a use of a part of carved memory may reach the part before, as it would by a negative stride.
bool may_lead_back(const source::Use& use, const Subject& subject, source::Values& values);

// Makes the array, or its launches, a whole number of windows long.
void fill_windows(const Subject& subject, std::int64_t window_bytes, Draft& draft);

}  // namespace bankshot::repair
