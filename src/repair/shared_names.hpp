#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "layout/tile.hpp"
#include "model/array_view.hpp"
#include "model/launch_record.hpp"
#include "report/sources.hpp"
#include "source/code.hpp"

namespace bankshot::repair {

// The tiles of a launch's shared memory under the names that its source has for them. Each has rows and columns, or is
// flat: one with more dimensions is a tile for each stage, such as `a[1]`.
class SharedNames {
 public:
  SharedNames(const LaunchRecord& launch, std::span<const SharedArray> arrays, const binary::Declarations& declarations,
              const source::Code& code);

  // The user's word on the type and the rows of the tiles of that name. False if there are none.
  bool declare(const ArrayView& declared);
  // Where several tiles have the same bytes, the one that `lines` mention. Null if there is none.
  const ArrayView* at(std::uint64_t address, std::span<const SourceLocation> lines) const;
  // Those that hold some of the bytes. Triton's one array goes by the block that `lines` load, if they load one.
  std::vector<ArrayView> within(std::span<const Region> ranges, std::span<const SourceLocation> lines) const;
  // "tile[3][0..31]"
  std::string describe(std::span<const Region> ranges, std::span<const SourceLocation> lines) const;

  std::string list() const;  // "a, b"

 private:
  struct Entry {
    ArrayView view;
    std::string variable;  // the word that code uses for it
    bool only_if_named = false;
  };

  void add(Entry entry, Subscripts rows, int vector_size);
  void add_declared(const std::string& name, const binary::Declaration& declaration, std::uint64_t address);
  bool add_carved(const SharedArray& array, const source::Code& code);
  void guess_rows(ArrayView& view, std::int64_t index_factor) const;
  std::string elements_in(const ArrayView& view, std::span<const Region> ranges, std::span<const SourceLocation> lines,
                          bool& is_unswizzled) const;

  const LaunchRecord& launch_;
  std::vector<Entry> entries_;  // the likeliest first
  mutable report::Sources sources_;
};

// layout::tiles_of(), with the names of those in dynamic memory.
std::vector<layout::Tile> named_tiles_of(const SharedUse& use, const LaunchRecord& launch,
                                         const binary::Declarations& declarations, const source::Code& code);

// Restates a finding of a bug in dynamic shared memory in terms of its tile.
void name_tile_in(Finding& finding, const LaunchRecord& launch, const std::function<const source::Code&()>& code);

}  // namespace bankshot::repair
