#include "repair/mends/places.hpp"

#include <algorithm>
#include <ranges>

namespace bankshot::repair {
namespace {

using source::Node;

// The last that starts at or before the place. Without a column, that is the last on its line.
const Node* statement_at(const SourceLocation& place, const source::Code& code) {
  const Node* found = nullptr;
  for (const source::SourceFile& file : code.files()) {
    if (!spans(file.nodes().front(), place)) continue;
    for (const Node& node : file.nodes()) {
      if (!(node.kind.ends_with("_statement") || node.is("declaration", "for_range_loop")) ||
          node.is("compound_statement") || node.field == "initializer" || !spans(node, place) ||
          node.enclosing("function_definition") == nullptr)
        continue;
      const bool starts_later = node.line() == place.line && place.column != 0 &&
                                static_cast<int>(node.begin - file.line_start(node.begin)) >= place.column;
      if (found == nullptr || !starts_later) found = &node;
    }
  }
  return found;
}

}  // namespace

std::vector<const Node*> statements_of(const Stack& stack, const source::Code& code) {
  std::vector<const Node*> statements;
  for (const Frame& frame : std::views::reverse(stack))
    if (const Node* statement = frame.library ? nullptr : statement_at(frame.source, code))
      statements.push_back(statement);
  return statements;
}

bool is_sequence(const Node& node) {
  return node.is("compound_statement", "preproc_if", "preproc_ifdef", "preproc_elif", "preproc_else");
}

}  // namespace bankshot::repair
