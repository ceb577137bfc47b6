#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "source/values.hpp"

// Where the address of an array goes in the source: through casts, pointers, macros and the parameters of functions.
namespace bankshot::source {

// A place where addresses meet: a pointer variable, a parameter, a `?:`. Code that lies beyond it may be edited only if
// all its sources are arrays that get the same edit.
struct Junction {
  std::string name{};  // "`row_sum`"
  std::set<const Node*> sources{};
  std::string obstacle{};  // why there may be more sources
};

struct Passage {
  const Node* key = nullptr;  // the junction's declaration
  std::shared_ptr<const Junction> junction{};
  const Node* source = nullptr;
};
using Route = std::vector<Passage>;

// A subscript, or what is added to a pointer.
struct Step {
  std::vector<const Node*> parts{};  // several for `p + a - b`; none for `++p`
  const Frame* frame = nullptr;
  Range stride{};            // in bytes
  bool counts_rows = false;  // of an array type
  bool is_subscript = false;
  std::uint32_t extent = 0;  // of the inner dimension that it indexes, if it does
  bool is_stored = false;    // the address went into a variable next, before any other step
  bool starts_anew = false;  // it is not in one expression with the step before it
  Route route{};

  bool is_zero() const { return parts.size() == 1 && parts.front()->bare().text() == "0"; }
};

// Where an address ends up, with every step on its way there.
struct Use {
  enum class Kind : std::uint8_t {
    access,
    fragment,    // `place` is a call of wmma's load_matrix_sync or store_matrix_sync
    tensor,      // `place` is a call of CuTe's make_tensor
    advance,     // the steps move a pointer variable, any number of times
    comparison,  // with another address
    overlay,     // a structure is laid over it, so the steps of its uses lack the offsets of members
  };
  enum class Form : std::uint8_t { element, pointer, integer };

  Kind kind = Kind::access;
  Place place{};
  std::vector<Step> steps{};
  Range bytes{};  // of an access; of a fragment, those of an element
  bool is_reinterpreted = false;
  std::int64_t widest_bytes = 0;  // of the accesses through a tensor that bypass its layout

  // The earliest expression that has the final address.
  Place anchor{};
  Form form = Form::element;
  Route route{};  // to the anchor

  bool has_run = false;  // which only a run can tell
};

// The dimensions in a parameter, a pointer or a cast such as `(*)[32]`.
struct RowType {
  std::vector<Place> sizes{};
  std::vector<std::uint32_t> extents{};
  Range element_bytes{};
  bool is_cast = false;
  Route route{};
};

struct Flow {
  std::vector<const Variable*> roots{};  // several for dynamic memory, which all `extern` arrays share
  const Variable* array = nullptr;       // the first root, or the member that was asked for
  Range element_bytes{};
  std::vector<RowType> row_types{};
  std::vector<Use> uses{};
  std::set<const Variable*> holders{};  // the roots, and the variables that the address goes into
  const Node* size_taken = nullptr;     // by a `sizeof` of it or of a row
  std::string leak{};                   // why the uses may not be all; empty if they are
};

// A shared variable, or a member of one, as the compiler describes it.
struct Wanted {
  const Variable* variable = nullptr;
  std::vector<std::string> members{};  // the path down to it
  std::uint32_t element_bytes = 0;     // 0 if unknown
  std::vector<std::uint32_t> extents{};
  const Node* kernel = nullptr;  // for dynamic memory
};

// Every use, whether it ran or not. Whatever is not understood is a leak.
Flow flow_of(const Wanted& wanted, Values& values);

// That which a `typedef` around it gives it, or else its own. Empty if it has neither.
std::string_view name_of_structure(const Node& structure);

// The `extern __shared__` arrays that a kernel can reach.
std::vector<const Variable*> dynamic_arrays_of(const Code& code, const Node& kernel);

}  // namespace bankshot::source
