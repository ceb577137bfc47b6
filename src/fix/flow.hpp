#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "fix/code.hpp"

// Where the address of an array goes in the source: through casts, pointers and the parameters of functions.
namespace bankshot::fix {

// A subscript, or what is added to a pointer.
struct Offset {
  std::vector<const Node*> parts{};  // several for `p + a + b`; none for `++p`
  const Node* subscript = nullptr;   // the whole `p[i]`, if it is one
  int rank = 1;                      // 1 if it counts elements, 2 if rows, and so on
  bool declared = true;              // it indexes a dimension of the declaration, with no cast or `&` on the way
  std::string_view type{};           // of the elements, after a cast; else empty

  bool is_zero() const { return parts.size() == 1 && parts.front()->text() == "0"; }
};

// Where an address ends up, with every offset on its way there.
struct Use {
  enum class Kind : std::uint8_t {
    element,   // `node` is the element
    handed,    // `node` is an address that something takes as it is: atomicAdd, asm, `->`
    integer,   // likewise, but it is a shared-memory address in an integer
    fragment,  // `node` is a call of wmma's load_matrix_sync or store_matrix_sync
    advance,   // `node` moves a pointer variable
  };

  Kind kind = Kind::element;
  const Node* node = nullptr;
  std::vector<Offset> offsets{};
  const Node* local = nullptr;    // the name of the last variable on the way that is not a parameter
  std::size_t local_offsets = 0;  // how many of the offsets went into that variable
};

struct Flow {
  std::vector<Variable> arrays{};  // the one asked for, then those that share a function's parameter with it
  std::vector<std::vector<const Node*>> row_types{};  // the sizes in pointers, parameters and casts such as `(*)[32]`
  std::vector<Use> uses{};
  bool has_casts = false;
  std::string leak{};         // why the uses may not be all; empty if they are
  std::string shared_with{};  // a function among the uses that other memory is passed to as well
};

// `lines` are those that are known to touch the array. They tell which kernels mean it by an `extern` name.
Flow flow_of(const Code& code, const Variable& array, const std::set<SourceLocation>& lines);

}  // namespace bankshot::fix
