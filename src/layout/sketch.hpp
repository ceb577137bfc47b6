#pragma once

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

  // "[lane][i]", "store float4 [i][4 * lane]", "lane * 33" or "ldmatrix.x4.trans". The patterns of the nth access are
  // on line n, counted from 1.
  void add_access(const std::string& access);

  const Tile& tile() const { return tile_; }
  // C++ for the tile under `layout`; empty if its kind has none here.
  std::string code_for(const Layout& layout) const;

 private:
  void add_matrix_access(const std::string& opcode);
  void add_indexed_access(AccessForm form, const std::string& expression);
  void add_pattern(const AccessForm& form, const std::vector<std::uint32_t>& elements);

  Tile tile_;
  CuteLayout places_;
  int accesses_ = 0;
};

}  // namespace bankshot::layout
