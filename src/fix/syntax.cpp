#include "fix/syntax.hpp"

#include <tree_sitter/api.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <memory>

#include "model/error.hpp"
#include "model/text.hpp"

extern "C" const TSLanguage* tree_sitter_cuda();

namespace bankshot::fix {
namespace {

constexpr std::size_t largest_file = 64 << 20;
constexpr int deepest_node = 1000;  // what lies deeper is left out

// Attributes and libraries' macros that the grammar would take for types or calls.
constexpr auto hidden_calls = std::to_array<std::string_view>(
    {"__align__", "__builtin_align__", "__cluster_dims__", "__maxnreg__", "_Pragma", "CUTE_ALIGNAS"});
constexpr auto hidden_words = std::to_array<std::string_view>(
    {"__grid_constant__", "CUTE_UNROLL", "CUTE_NO_UNROLL", "CUTE_DEVICE", "CUTE_HOST_DEVICE", "CUTLASS_DEVICE",
     "CUTLASS_HOST_DEVICE", "CUTLASS_PRAGMA_UNROLL", "CUTLASS_PRAGMA_NO_UNROLL"});

bool is_word_character(unsigned char c) { return std::isalnum(c) != 0 || c == '_'; }

std::size_t end_of_parentheses(const std::string& text, std::size_t at) {
  at = text.find_first_not_of(" \t", at);
  for (int depth = 0; at < text.size() && (depth > 0 || text[at] == '('); ++at) {
    depth += text[at] == '(' ? 1 : text[at] == ')' ? -1 : 0;
    if (depth == 0) return at + 1;
  }
  return 0;
}

// Every byte stays where it is, so that nodes point into the real text.
std::string parsable(std::string text) {
  if (text.starts_with("\xef\xbb\xbf")) text.replace(0, 3, 3, ' ');
  std::ranges::replace_if(text, [](unsigned char c) { return c >= 0x80; }, '_');
  for (std::size_t at = 0; at < text.size();) {
    std::size_t end = std::find_if_not(text.begin() + at, text.end(), is_word_character) - text.begin();
    const std::string_view word = std::string_view(text).substr(at, end - at);
    std::size_t hidden_end = 0;
    if (std::ranges::find(hidden_words, word) != hidden_words.end()) hidden_end = end;
    if (std::ranges::find(hidden_calls, word) != hidden_calls.end()) hidden_end = end_of_parentheses(text, end);
    if (text.compare(at, 7, "#pragma") == 0) hidden_end = std::min(text.find('\n', at), text.size());
    if (hidden_end != 0) text.replace(at, hidden_end - at, hidden_end - at, ' ');
    at = std::max(end, at + 1);
  }
  return text;
}

void collect(const Node& node, std::string_view one, std::string_view other, std::vector<const Node*>& operands) {
  const Node& inner = node.bare();
  if (!inner.is("binary_expression") || (inner.op != one && inner.op != other) || inner.children.size() != 2)
    return operands.push_back(&node);
  for (const Node* operand : inner.children) collect(*operand, one, other, operands);
}

}  // namespace

class SourceFile::Builder {
 public:
  explicit Builder(SourceFile& file) : file_(file), text_(parsable(file.text_)) {
    ts_parser_set_language(parser_.get(), tree_sitter_cuda());
  }

  void build() { add_tree(text_, nullptr, 0); }

 private:
  // `shift` takes an offset in `text` to one in the file.
  void add_tree(const std::string& text, Node* parent, std::int64_t shift) {
    const std::unique_ptr<TSTree, decltype(&ts_tree_delete)> tree(
        ts_parser_parse_string(parser_.get(), nullptr, text.data(), text.size()), ts_tree_delete);
    TSNode top = ts_tree_root_node(tree.get());
    if (parent != nullptr) top = ts_node_child_by_field_name(ts_node_child(top, 0), "body", 4);
    if (ts_node_is_null(top)) return;
    TSTreeCursor cursor = ts_tree_cursor_new(top);
    add_node(cursor, parent, shift, 0);
    ts_tree_cursor_delete(&cursor);
  }

  void add_node(TSTreeCursor& cursor, Node* parent, std::int64_t shift, int depth) {
    const TSNode source = ts_tree_cursor_current_node(&cursor);
    const char* field_name = ts_tree_cursor_current_field_name(&cursor);
    const std::string_view kind = ts_node_type(source), field = field_name != nullptr ? field_name : "";
    if (field == "operator") parent->op = kind;
    if (!ts_node_is_named(source) || kind == "comment" || depth > deepest_node) return;

    const auto placed = [&](std::uint32_t offset) {
      return parent == nullptr ? offset : std::clamp<std::int64_t>(offset + shift, parent->begin, parent->end);
    };
    Node& node = file_.nodes_.emplace_back(Node{.file = &file_, .parent = parent, .kind = kind, .field = field});
    node.begin = placed(ts_node_start_byte(source));
    node.end = placed(ts_node_end_byte(source));
    if (parent != nullptr) parent->children.push_back(&node);
    if (kind == "preproc_arg" && field == "value" && shift == 0) return add_macro_body(node);
    if (!ts_tree_cursor_goto_first_child(&cursor)) return;
    do add_node(cursor, &node, shift, depth + 1);
    while (ts_tree_cursor_goto_next_sibling(&cursor));
    ts_tree_cursor_goto_parent(&cursor);
  }

  // As the value of an assignment if it can be one, since `A * B;` would declare a pointer.
  void add_macro_body(Node& node) {
    std::string body = text_.substr(node.begin, node.end - node.begin);
    std::ranges::replace(body, '\\', ' ');
    const bool is_expression = body.find_first_of(";{") == std::string::npos;
    const std::string head = is_expression ? "void f() { return " : "void f() { ";
    add_tree(head + body + "\n;}", &node, std::int64_t{node.begin} - std::ssize(head));
  }

  SourceFile& file_;
  std::string text_;
  std::unique_ptr<TSParser, decltype(&ts_parser_delete)> parser_{ts_parser_new(), ts_parser_delete};
};

SourceFile::SourceFile(std::string path, std::string text) : path_(std::move(path)), text_(std::move(text)) {
  if (text_.size() > largest_file) throw Error(format("{} is larger than 64 MiB, the most that is parsed", path_));
  for (std::size_t at = text_.find('\n'); at != std::string::npos; at = text_.find('\n', at + 1))
    line_starts_.push_back(at + 1);
  Builder(*this).build();
}

int SourceFile::line_at(std::uint32_t offset) const {
  return 1 + static_cast<int>(std::ranges::upper_bound(line_starts_, offset) - line_starts_.begin());
}

std::string_view Node::text() const { return std::string_view(file->text()).substr(begin, end - begin); }

int Node::line() const { return file->line_at(begin); }

const Node* Node::child(std::string_view field_name) const {
  const auto found = std::ranges::find(children, field_name, &Node::field);
  return found == children.end() ? nullptr : *found;
}

const Node* Node::child_of_kind(std::string_view wanted) const {
  const auto found = std::ranges::find(children, wanted, &Node::kind);
  return found == children.end() ? nullptr : *found;
}

std::size_t Node::position() const { return std::ranges::find(parent->children, this) - parent->children.begin(); }

const Node& Node::bare() const {
  return is("parenthesized_expression") && children.size() == 1 ? children.front()->bare() : *this;
}

const Node& Node::wrapped() const {
  return parent != nullptr && parent->is("parenthesized_expression") ? parent->wrapped() : *this;
}

std::string_view simple_name(const Node& node) {
  if (node.is("identifier", "type_identifier", "field_identifier", "primitive_type")) return node.text();
  for (const std::string_view field : {"function", "name", "field"})
    if (const Node* inner = node.child(field)) return simple_name(*inner);
  const Node* declarator =
      node.is("function_definition", "function_declarator", "pointer_declarator") ? node.child("declarator") : nullptr;
  return declarator != nullptr ? simple_name(*declarator) : "";
}

std::vector<const Node*> terms_of(const Node& sum) {
  std::vector<const Node*> terms;
  collect(sum, "+", "-", terms);
  return terms;
}

std::vector<const Node*> factors_of(const Node& product) {
  std::vector<const Node*> factors;
  collect(product, "*", "*", factors);
  return factors;
}

}  // namespace bankshot::fix
