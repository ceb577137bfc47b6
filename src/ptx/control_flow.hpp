#pragma once

#include <cstddef>
#include <vector>

#include "ptx/scopes.hpp"
#include "ptx/syntax.hpp"

namespace bankshot::ptx {

struct BasicBlock {
  static constexpr int none = -1;

  std::size_t begin = 0;  // statements; a block that only joins edges has none
  std::size_t end = 0;
  std::vector<int> targets{};  // of the bra or brx.idx that ends it
  int next = none;             // where control goes otherwise; none after an unconditional transfer, or at the end
  int loop_depth = 0;
};

// Whether it ends a basic block. A call does not.
bool transfers_control(const Statement& statement);

// The reachable blocks of a function, entry first, in an order where running the earliest waiting block makes diverged
// lanes meet again as soon as they can: every edge goes forward, except that a loop is contiguous and has one back
// edge, from its last block. nvcc's own order will not do, since it moves cold blocks to the end.
std::vector<BasicBlock> order_for_reconvergence(const Body& body, const Scopes& scopes);

}  // namespace bankshot::ptx
