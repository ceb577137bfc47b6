#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "layout/tile.hpp"
#include "source/flow.hpp"
#include "source/launches.hpp"

namespace bankshot::repair {

// A tile as the source has it: an array, or one of the parts that were carved from one.
struct Subject {
  // Where a part lies. No use of another part reaches into it, and none of its own reaches out.
  struct Part {
    std::int64_t start = 0;
    std::optional<std::int64_t> bytes{};  // nothing for the last
    std::int64_t origins = 0;             // its pointers start at multiples of so many bytes from its start
    source::Premises needs = 0;
  };

  std::string name{};  // an identifier
  layout::Tile tile{};
  const source::Flow* flow = nullptr;
  std::vector<source::Use> uses{};  // those of a part lack the steps that lead to its pointers
  std::optional<Part> part{};
  std::int64_t element_bytes = 0;        // of what most of its indices count
  std::vector<source::Range> extents{};  // as declared
  std::vector<source::Place> sizes{};    // the expressions of those; with no node for `[]`

  const source::Variable& array() const { return *flow->array; }
  // What its size and its elements depend on.
  source::Premises shape_needs() const;
  // The bytes of its widest access, whether that ran or not.
  std::uint32_t widest_access() const;
  // For an edit that changes its size or that of its rows. Throws Refusal.
  void check_size_is_not_taken() const;
};

// Where a user would look for it.
const source::Node& place_of(const source::Use& use);

// The declaration of a tile, if it is in the user's files. `kernel` may be null.
std::optional<source::Wanted> find_declaration(const layout::Tile& tile, const source::Code& code,
                                               const source::Node* kernel);

Subject whole_subject(layout::Tile tile, const source::Flow& flow, source::Values& values);
// Nothing unless the parts can be shown to keep apart, for every input.
std::optional<Subject> part_subject(layout::Tile tile, const source::Flow& flow, source::Values& values);

}  // namespace bankshot::repair
