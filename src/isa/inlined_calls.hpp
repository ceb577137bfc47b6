#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "isa/source_map.hpp"
#include "model/stack.hpp"
#include "ptx/syntax.hpp"

namespace bankshot::isa {

// The stack of inlined calls at each statement of a function.
//
// nvcc writes a chain of calls out once. When it comes back to a function, as on the next turn of an unrolled loop, its
// .loc names only the nearest caller, which several chains may have in common. The registers then tell them apart: code
// belongs to the call that made or used its operands before.
class InlinedCalls {
 public:
  InlinedCalls(const ptx::Body& body, std::string function, SourceMap& sources);

  Stack stack_at(const ptx::Statement& statement) const;
  Stack stack_at_entry() const { return stack_from(body_.positions.empty() ? -1 : 0); }

 private:
  // The user's own lines that lead somewhere, outermost first, each as a file and a line.
  using Route = std::vector<std::pair<int, int>>;
  using Place = std::tuple<int, int, int, std::string_view>;  // file, line, column, and the function that it calls

  void follow(int first, int last, std::span<const ptx::Statement> statements, const Route* before);
  void choose_caller(int position, bool opens_call, std::span<const ptx::Statement> statements, const Route* before);
  std::vector<int> closest_by_operands(std::vector<int> callers, std::span<const ptx::Statement> statements) const;
  void note_operands(const ptx::Statement& statement);
  const ptx::Statement* maker_of_address(const ptx::Statement& statement) const;
  Place place_at(int position, std::string_view callee) const;
  Stack stack_from(int position) const;

  const ptx::Body& body_;
  std::string function_;
  SourceMap& sources_;

  // By position.
  std::vector<int> callers_;
  std::vector<const Route*> routes_;
  std::map<int, std::vector<int>> rival_callers_;  // where the caller is a guess

  std::set<Route> distinct_routes_;
  std::map<Place, std::map<const Route*, int>> calls_;  // the latest position of a call, by each route to it
  std::set<std::pair<const Route*, Place>> visited_;    // the places inside a call that have come up
  std::unordered_map<std::string_view, std::set<const Route*>> users_;  // of each register or symbol
  std::unordered_map<std::string_view, const ptx::Statement*> makers_;
  std::unordered_map<const ptx::Statement*, const ptx::Statement*> address_makers_;
};

}  // namespace bankshot::isa
