#pragma once

#include <optional>
#include <string>
#include <vector>

#include "layout/cute_layout.hpp"
#include "layout/layout.hpp"

namespace bankshot::layout {

// A tile and its accesses, described in words before there is a kernel. What is malformed throws Error.
class Sketch {
 public:
  // `shape` is "32x32", which is row-major unless `column_major`, or a CuTe layout.
  Sketch(const std::string& type, const std::string& shape, bool column_major);

  // "[lane][i]", "store float4 [i][4 * lane]", "lane * 33", "ldmatrix.x4.trans", "cp.async", "tma" or "wgmma". The
  // patterns of the nth access are on line n, counted from 1.
  void add_access(const std::string& access);

  // TMA and wgmma swizzle rows of at most 128 bytes, so a wider tile lies as several panels, one after the other. It
  // must be called before any access. Returns what it did, in words; empty if the tile stays as it is.
  std::string cut_into_panels();

  const Tile& tile() const { return tile_; }
  // With TMA or wgmma, the one swizzle that suits its rows. Nothing if there is none, or if the tile has it already.
  std::optional<Layout> hardware_swizzle() const;
  bool feeds_wgmma() const { return feeds_wgmma_; }
  // C++ for the tile under `layout`; empty if its kind has none here.
  std::string code_for(const Layout& layout) const;

 private:
  void add_matrix_access(const std::string& opcode);
  void add_async_copy(std::string access);
  void add_bulk_access(const std::string& name);
  void check_for_wgmma() const;
  std::uint32_t row_elements() const;
  void add_indexed_access(AccessForm form, const std::string& expression);
  void add_pattern(const AccessForm& form, const std::vector<std::uint32_t>& elements);

  Tile tile_;
  CuteLayout places_;
  int accesses_ = 0;
  bool feeds_wgmma_ = false;
  bool is_printed_ = false;  // by CuTe
  std::string panel_index_;  // of an element, if there are panels
};

}  // namespace bankshot::layout
