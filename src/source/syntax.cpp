#include "source/syntax.hpp"

#include <tree_sitter/api.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <memory>
#include <set>

#include "model/error.hpp"
#include "model/text.hpp"
#include "source/types.hpp"

extern "C" const TSLanguage* tree_sitter_cuda();

namespace bankshot::source {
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

bool ends_line(std::string_view text, std::size_t at) {
  return text[at] == '\n' || (text[at] == '\r' && text.substr(at + 1, 1) != "\n");
}

// Just past the comment, literal or word that starts at `at`.
std::size_t end_of_token(std::string_view text, std::size_t at) {
  const auto past = [&](std::string_view closing) {
    return std::min(text.find(closing, at + 2), text.size() - closing.size()) + closing.size();
  };
  if (text.substr(at, 2) == "//") return past("\n");
  if (text.substr(at, 2) == "/*") return past("*/");
  const char first = text[at];
  std::size_t end = at + 1;
  if (first == '"' || first == '\'') {
    while (end < text.size() && text[end] != first && text[end] != '\n') end += text[end] == '\\' ? 2 : 1;
    return end + 1;
  }
  const bool is_number = std::isdigit(static_cast<unsigned char>(first)) != 0;
  while (is_word_character(first) && end < text.size() &&
         (is_word_character(text[end]) || (is_number && text[end] == '\'')))
    ++end;
  return end;
}

std::size_t end_of_parentheses(const std::string& text, std::size_t at) {
  at = text.find_first_not_of(" \t", at);
  for (int depth = 0; at < text.size() && (depth > 0 || text[at] == '('); ++at) {
    depth += text[at] == '(' ? 1 : text[at] == ')' ? -1 : 0;
    if (depth == 0) return at + 1;
  }
  return 0;
}

// The grammar takes `float (*rows)[32] = ...` for a call. Without the parentheses it finds the same name, pointer and
// dimensions. `type` is a word in the text.
void unwrap_pointer_to_rows(std::string& text, std::string_view type) {
  constexpr std::string_view blank = " \t\r\n";
  constexpr std::size_t longest = 400;
  const std::size_t open = text.find_first_not_of(blank, type.data() + type.size() - text.data());
  if (open == std::string::npos || (text.compare(open, 2, "(*") != 0 && text.compare(open, 2, "(&") != 0)) return;
  std::string_view rest = std::string_view(text).substr(open, longest);
  rest = rest.substr(0, rest.find_first_of(";{"));
  const std::size_t close = rest.find(')'), equals = rest.find('=');
  if (equals == std::string_view::npos || close > equals || close < 3 ||
      rest.find_first_not_of(blank, close + 1) != rest.find('[') ||
      rest[rest.find_last_not_of(blank, equals - 1)] != ']' ||
      !std::ranges::all_of(rest.substr(2, close - 2), [](char c) { return is_word_character(c) || c == ' '; }))
    return;
  const auto is_declared_by = [&](std::string_view word) {
    return std::ranges::any_of(std::string_view(",> "), [&](char next) {
      return text.find(format("{} {}{}", word, type, next)) != std::string::npos;
    });
  };
  if (size_of_type(type) || rest.find("(*)") != std::string_view::npos || is_declared_by("typename") ||
      is_declared_by("class"))
    text[open] = text[open + close] = ' ';
}

// Every byte stays where it is, so that nodes point into the real text.
std::string parsable(std::string text) {
  if (text.starts_with("\xef\xbb\xbf")) text.replace(0, 3, 3, ' ');
  std::ranges::replace_if(text, [](unsigned char c) { return c >= 0x80; }, '_');
  for (std::size_t at = 0; at < text.size(); ++at)
    if (ends_line(text, at)) text[at] = '\n';
  for (std::size_t at = 0; at < text.size();) {
    std::size_t end = std::find_if_not(text.begin() + at, text.end(), is_word_character) - text.begin();
    const std::string_view word = std::string_view(text).substr(at, end - at);
    if (!word.empty()) unwrap_pointer_to_rows(text, word);
    std::size_t hidden_end = 0;
    if (std::ranges::find(hidden_words, word) != hidden_words.end()) hidden_end = end;
    if (std::ranges::find(hidden_calls, word) != hidden_calls.end()) hidden_end = end_of_parentheses(text, end);
    if (text.compare(at, 7, "#pragma") == 0) hidden_end = std::min(text.find('\n', at), text.size());
    if (hidden_end != 0) text.replace(at, hidden_end - at, hidden_end - at, ' ');
    at = std::max(end, at + 1);
  }
  return text;
}

}  // namespace

class SourceFile::Builder {
 public:
  explicit Builder(SourceFile& file) : file_(file), text_(parsable(file.text_)) {
    ts_parser_set_language(parser_.get(), tree_sitter_cuda());
  }

  void build() {
    add_tree(text_, nullptr, 0);
    list_unparsed_words();
  }

 private:
  void list_unparsed_words() {
    std::vector<bool> starts_node(text_.size() + 1);
    for (const Node& node : file_.nodes_)
      if (node.children.empty() && !node.is("preproc_arg", "ERROR")) starts_node[node.begin] = true;
    for (std::size_t at = 0, end = 0; at < text_.size(); at = end) {
      end = end_of_token(text_, at);
      if (is_word_character(text_[at]) && !starts_node[at])
        file_.unparsed_.emplace(std::string_view(file_.text_).substr(at, end - at), at);
    }
  }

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
    if (kind == "number_literal" && disguised_.contains(node.begin)) node.kind = "identifier";
    if (parent != nullptr) parent->children.push_back(&node);
    if (kind == "preproc_arg" && field == "value" && shift == 0) return add_macro_body(node);
    if (!ts_tree_cursor_goto_first_child(&cursor)) return;
    do add_node(cursor, &node, shift, depth + 1);
    while (ts_tree_cursor_goto_next_sibling(&cursor));
    ts_tree_cursor_goto_parent(&cursor);
  }

  // The grammar takes `(row) + 1` for a cast. So a macro's parameter in that place is shown to it as a number.
  void disguise_parameters(const Node& value, std::string& body) {
    const Node* parameters = value.parent->child("parameters");
    if (parameters == nullptr) return;
    for (const Node* parameter : parameters->children) {
      const std::size_t length = parameter->end - parameter->begin;
      const std::string operand = '(' + text_.substr(parameter->begin, length) + ')';
      for (std::size_t at = body.find(operand); at != std::string::npos; at = body.find(operand, at + 1)) {
        const std::size_t next = std::min(body.find_first_not_of(" \t", at + operand.size()), body.size());
        const std::string op = body.substr(next, 2);
        if (op.find_first_of("+-") != 0 || op == "++" || op == "--" || op == "->") continue;
        body.replace(at + 1, length, length, '1');
        disguised_.insert(value.begin + at + 1);
      }
    }
  }

  // As the value of an assignment if it can be one, since `A * B;` would declare a pointer.
  void add_macro_body(Node& node) {
    std::string body = text_.substr(node.begin, node.end - node.begin);
    std::ranges::replace(body, '\\', ' ');
    disguise_parameters(node, body);
    const bool is_expression = body.find_first_of(";{") == std::string::npos;
    const std::string head = is_expression ? "void f() { return " : "void f() { ";
    add_tree(head + body + "\n;}", &node, std::int64_t{node.begin} - std::ssize(head));
  }

  SourceFile& file_;
  std::string text_;
  std::set<std::uint32_t> disguised_;
  std::unique_ptr<TSParser, decltype(&ts_parser_delete)> parser_{ts_parser_new(), ts_parser_delete};
};

SourceFile::SourceFile(std::string path, std::string text, bool is_header)
    : path_(std::move(path)), text_(std::move(text)), is_header_(is_header) {
  if (text_.size() > largest_file) throw Error(format("{} is larger than 64 MiB, the most that is parsed", path_));
  for (std::size_t at = 0; at < text_.size(); ++at)
    if (ends_line(text_, at)) line_starts_.push_back(at + 1);
  Builder(*this).build();
}

int SourceFile::line_at(std::uint32_t offset) const {
  return 1 + static_cast<int>(std::ranges::upper_bound(line_starts_, offset) - line_starts_.begin());
}

std::uint32_t SourceFile::line_start(std::uint32_t offset) const {
  const int line = line_at(offset);
  return line == 1 ? 0 : line_starts_[line - 2];
}

std::vector<std::uint32_t> SourceFile::unparsed(std::string_view word) const {
  std::vector<std::uint32_t> offsets;
  for (auto [next, end] = unparsed_.equal_range(word); next != end; ++next) offsets.push_back(next->second);
  return offsets;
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

bool Node::any_below(const std::function<bool(const Node&)>& test) const {
  return test(*this) || std::ranges::any_of(children, [&](const Node* next) { return next->any_below(test); });
}

std::string_view simple_name(const Node& node) {
  if (node.is("identifier", "type_identifier", "field_identifier", "primitive_type")) return node.text();
  for (const std::string_view field : {"function", "name", "field"})
    if (const Node* inner = node.child(field)) return simple_name(*inner);
  if (node.is("reference_declarator") && !node.children.empty()) return simple_name(*node.children.back());
  const Node* declarator =
      node.is("function_definition", "function_declarator", "pointer_declarator") ? node.child("declarator") : nullptr;
  return declarator != nullptr ? simple_name(*declarator) : "";
}

std::vector<const Node*> factors_of(const Node& product) {
  const Node& inner = product.bare();
  if (!inner.is("binary_expression") || inner.op != "*" || inner.children.size() != 2) return {&product};
  std::vector<const Node*> factors = factors_of(*inner.children.front());
  for (const Node* factor : factors_of(*inner.children.back())) factors.push_back(factor);
  return factors;
}

}  // namespace bankshot::source
