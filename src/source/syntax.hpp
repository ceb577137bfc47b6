#pragma once

#include <concepts>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace bankshot::source {

class SourceFile;

// A node of tree-sitter's CUDA grammar, which names the kinds and fields. Punctuation and keywords are left out.
struct Node {
  const SourceFile* file = nullptr;
  const Node* parent = nullptr;
  std::vector<const Node*> children{};
  std::string_view kind{};
  std::string_view field{};  // what it is to its parent
  std::string_view op{};     // of an expression that has an operator
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  std::string_view text() const;
  int line() const;
  bool is(std::convertible_to<std::string_view> auto... kinds) const { return ((kind == kinds) || ...); }
  bool contains(const Node& other) const { return file == other.file && begin <= other.begin && other.end <= end; }

  // These give null if there is none.
  const Node* child(std::string_view field_name) const;
  const Node* child_of_kind(std::string_view wanted) const;
  const Node* enclosing(std::convertible_to<std::string_view> auto... kinds) const {
    const Node* node = parent;
    while (node != nullptr && !node->is(kinds...)) node = node->parent;
    return node;
  }

  std::size_t position() const;  // among its parent's children
  // The node inside any parentheses, and the outermost of those around it.
  const Node& bare() const;
  const Node& wrapped() const;

  // Of this node and all below it.
  bool any_below(const std::function<bool(const Node&)>& test) const;
};

// A file as it is on disk, in whatever encoding, and its syntax. The body of a macro is parsed too, as statements.
class SourceFile {
 public:
  SourceFile(std::string path, std::string text, bool is_header);
  SourceFile(const SourceFile&) = delete;
  SourceFile& operator=(const SourceFile&) = delete;
  ~SourceFile() = default;

  const std::string& path() const { return path_; }
  const std::string& text() const { return text_; }
  const std::deque<Node>& nodes() const { return nodes_; }  // the root is first
  bool is_header() const { return is_header_; }             // so it may have includers that cannot be seen
  int line_at(std::uint32_t offset) const;
  std::uint32_t line_start(std::uint32_t offset) const;
  // Where a word stands, outside comments and strings, that the parser made nothing of.
  std::vector<std::uint32_t> unparsed(std::string_view word) const;

 private:
  class Builder;

  std::string path_;
  std::string text_;
  bool is_header_;
  std::vector<std::uint32_t> line_starts_;
  std::deque<Node> nodes_;
  std::multimap<std::string_view, std::uint32_t> unparsed_;
};

// Of a call or a type, without scope or template arguments: "load_matrix_sync". Empty for any other expression.
std::string_view simple_name(const Node& node);
// The operands of a chain of `*`, through parentheses.
std::vector<const Node*> factors_of(const Node& product);

}  // namespace bankshot::source
