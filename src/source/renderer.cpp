// From a patch to the new text of each file, in that file's manners.
#include <algorithm>
#include <ranges>

#include "model/text.hpp"
#include "source/patch.hpp"

namespace bankshot::source {
namespace {

constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

bool holds_definitions(const Node& node) {
  return node.parent == nullptr || (node.is("declaration_list") && node.parent->is("namespace_definition")) ||
         (node.is("preproc_if", "preproc_ifdef", "preproc_else") && holds_definitions(*node.parent));
}

// The first of the items, in the innermost namespace that holds them all.
const Node& first_item_of(const std::vector<const Node*>& users) {
  const Node* item = std::ranges::min(users, {}, &Node::begin);
  const auto is_beside = [&](const Node* user) {
    const Node* other_side = item->parent->child("alternative");
    return item->parent->contains(*user) && (other_side == nullptr || !other_side->contains(*user));
  };
  while (!holds_definitions(*item->parent) || !std::ranges::all_of(users, is_beside)) item = item->parent;
  return *item;
}

// The start of the line that `item` begins on, or of the comments and attributes just above it.
std::uint32_t place_above(const Node& item) {
  const SourceFile& file = *item.file;
  const std::string_view text = file.text();
  const auto line_start = [&](std::size_t at) { return file.line_start(at); };
  const std::size_t position = item.position();
  const std::size_t floor = position == 0 ? item.parent->is("translation_unit") ? 0 : item.parent->begin + 1
                                          : item.parent->children[position - 1]->end;
  std::size_t place = line_start(item.begin);
  if (place < floor) return item.begin;
  while (place > 0 && line_start(place - 1) >= floor) {
    std::string_view above = text.substr(line_start(place - 1), place - line_start(place - 1));
    above = above.substr(0, above.find_last_not_of(" \t\r\n") + 1);
    const std::size_t opening = above.ends_with("*/") ? text.rfind("/*", place - 1) : std::string_view::npos;
    if (opening != std::string_view::npos && line_start(opening) >= floor)
      place = line_start(opening);
    else if (!above.empty() && above[above.find_first_not_of(" \t")] != '#')
      place = line_start(place - 1);
    else
      break;
  }
  const std::uint32_t first = text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
  return place == 0 ? std::max(line_start(item.begin), first) : place;  // the file's own heading stays first
}

// Nothing if more than white space comes before it on its line.
std::optional<std::string> indentation_at(const Node& node) {
  const std::uint32_t start = node.file->line_start(node.begin);
  std::string lead = node.file->text().substr(start, node.begin - start);
  return lead.find_first_not_of(" \t") == std::string::npos ? std::optional(lead) : std::nullopt;
}

std::string indentation_of(const SourceFile& file) {
  for (const Node& node : file.nodes())
    if (node.parent != nullptr && node.parent->is("compound_statement"))
      if (const auto lead = indentation_at(node); lead && !lead->empty()) return *lead;
  return "  ";
}

std::string newline_of(const SourceFile& file) {
  const std::size_t at = file.text().find_first_of("\r\n");
  if (at == std::string::npos || file.text()[at] == '\n') return "\n";
  return file.text().compare(at, 2, "\r\n") == 0 ? "\r\n" : "\r";
}

// Only parentheses keep the comma of `f<a, b>()` from splitting the argument of a macro.
bool has_bare_comma(std::string_view text) {
  int depth = 0;
  return std::ranges::any_of(text, [&](char c) {
    depth += c == '(' ? 1 : c == ')' ? -1 : 0;
    return c == ',' && depth == 0;
  });
}

bool is_in_macro_argument(const Node& node, const Code& code) {
  const Node* list = node.enclosing("argument_list", "parenthesized_expression");
  if (list == nullptr || !list->parent->is("call_expression") || !list->is("argument_list")) return false;
  return simple_name(*list->parent) == "assert" ||
         std::ranges::any_of(code.callees_of({list->parent}),
                             [](const Node* callee) { return callee->is("preproc_function_def"); });
}

std::string as_literal(std::string_view path) {
  std::string text;
  for (const unsigned char c : path)
    text += c == '"' || c == '\\' || c < ' ' ? format("\\{:03o}", c) : std::string(1, static_cast<char>(c));
  return '"' + text + '"';
}

}  // namespace

class Renderer {
 public:
  Renderer(const Patch& patch, const Code& code, Patch::Purpose purpose)
      : patch_(patch), code_(code), is_trial_(purpose == Patch::Purpose::trial) {}

  std::optional<Texts> render() && {
    std::set<const SourceFile*> edited;
    for (const auto& [span, edit] : patch_.edits_) edited.insert(span.file);
    for (const auto& [after, statement] : patch_.statements_) edited.insert(after->file);
    for (const auto& [file, end] : patch_.renamed_)
      if (is_trial_) edited.insert(file);
    Texts texts;
    for (const SourceFile& file : code_.files()) {
      if (!edited.contains(&file)) continue;
      if (file.path().empty()) return std::nullopt;
      newline_ = newline_of(file);
      insertions_.clear();
      add_statements(file);
      add_helpers(file);
      add_constants(file);
      std::uint32_t done = is_trial_ && file.text().starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
      std::string text = is_trial_ ? format("#line 1 {}\n", as_literal(file.path())) : "";
      for (const auto& [at, inserted] : insertions_) {
        text += rendered({.file = &file, .begin = done, .end = at}, nullptr) + inserted;
        done = at;
      }
      texts[file.path()] =
          text +
          rendered({.file = &file, .begin = done, .end = static_cast<std::uint32_t>(file.text().size())}, nullptr);
    }
    return applied_.size() == patch_.edits_.size() ? std::optional(texts) : std::nullopt;
  }

 private:
  using Span = Patch::Span;

  void add_helpers(const SourceFile& file) {
    struct Need {
      std::set<std::string> keys;
      std::vector<const Node*> users;
    };
    std::vector<std::pair<std::string, Need>> needs;  // by text, in the order of their first use
    for (const auto& [span, edit] : patch_.edits_) {
      for (const Snippet::Piece& piece : edit.with.pieces_) {
        if (span.file != &file || !piece.is_helper) continue;
        const std::string text = patch_.helpers_.at(piece.text).whole_text();
        auto need = std::ranges::find(needs, text, [](const auto& any) { return any.first; });
        if (need == needs.end()) need = needs.insert(need, {text, {}});
        need->second.keys.insert(piece.text);
        need->second.users.push_back(edit.node);
      }
    }
    const std::string indentation = indentation_of(file);
    for (const auto& [text, need] : needs) {
      const Helper& first = patch_.helpers_.at(*need.keys.begin());
      const auto is_namesake = [&](const std::string& key) { return patch_.helpers_.at(key).name == first.name; };
      std::string wanted = std::ranges::all_of(need.keys, is_namesake) ? first.name : first.general_name;
      // Another header may get a helper too, and be included beside this one.
      if (const Node* function = need.users.front()->enclosing("function_definition");
          file.is_header() && function != nullptr)
        wanted = format("{}_{}", simple_name(*function), wanted);
      std::string name = wanted;
      for (int number = 2; !code_.named(name).empty() || !taken_.insert(name).second; ++number)
        name = format("{}{}", wanted, number);
      for (const std::string& key : need.keys) names_[key] = name;

      const std::uint32_t at = place_above(first_item_of(need.users));
      std::string& inserted = insertions_[at];
      for (const char c : text + "\n\n")
        inserted += c == '@' ? name : c == '\t' ? indentation : c == '\n' ? newline_ : std::string(1, c);
      if (is_trial_) inserted += format("#line {}\n", file.line_at(at));
    }
  }

  std::string on_own_lines(const std::string& statement, const std::string& lead) const {
    std::string text;
    for (const auto line : std::views::split(statement, '\n'))
      text += newline_ + (*line.begin() == '#' ? "" : lead) + std::string(line.begin(), line.end());
    return text;
  }

  // Each gets a line of its own, if the statement before it ends one.
  void add_statements(const SourceFile& file) {
    const std::string& text = file.text();
    // A fence comes before a `__syncthreads()` in the same place.
    std::vector<std::pair<const Node*, std::string>> statements(patch_.statements_.begin(), patch_.statements_.end());
    std::ranges::stable_partition(statements, [](const auto& any) { return !any.second.starts_with("__sync"); });
    for (const auto& [after, statement] : statements) {
      if (after->file != &file) continue;
      const bool needs_braces = after->field == "body";
      const std::size_t line_end = std::min(text.find_first_of("\r\n", after->end - 1), text.size());
      const std::size_t next = text.find_first_not_of(" \t", std::min<std::size_t>(after->end, line_end));
      const auto lead = indentation_at(*after);
      if (needs_braces) insertions_[after->begin] += "{ ";
      if (!needs_braces && lead && (next >= line_end || text.compare(next, 2, "//") == 0)) {
        insertions_[line_end] += on_own_lines(statement, *lead);
        if (is_trial_) insertions_[line_end] += format("\n#line {}", file.line_at(line_end) + 1);
        continue;
      }
      std::string& inserted = insertions_[after->end];
      inserted += statement.starts_with('#') ? on_own_lines(statement, lead.value_or("")) + newline_ : ' ' + statement;
      if (needs_braces) inserted += " }";
      // Findings about the rest of the line keep their columns.
      if (is_trial_)
        inserted += format("\n#line {}\n", file.line_at(after->end)) +
                    std::string(after->end - file.line_start(after->end), ' ');
    }
  }

  void add_constants(const SourceFile& file) {
    for (const auto& [key, constant] : patch_.constants_) {
      const auto& [before, name] = key;
      if (before->file != &file) continue;
      std::string value;
      for (const auto& [condition, number] : constant.values) {
        const bool is_first = value.empty();
        value += constant.type != "bool"       ? format("{} ? {} : ", condition, number)
                 : constant.values.size() == 1 ? condition
                                               : format("{}({})", is_first ? "" : " || ", condition);
      }
      const auto lead = is_trial_ ? std::nullopt : indentation_at(*before);
      insertions_[before->begin] += format("constexpr {} {} = {}{};{}", constant.type, name, value,
                                           constant.type == "bool" ? "" : "0", lead ? newline_ + *lead : " ");
    }
  }

  // Old text with the edits in it, but for `around` and those that hold it.
  std::string rendered(const Snippet::Piece& quoted, const Span* around) {
    std::string text;
    std::uint32_t done = quoted.begin;
    for (auto next = patch_.edits_.lower_bound({quoted.file, done, -std::int64_t{quoted.end}, {}});
         next != patch_.edits_.end() && next->first.file == quoted.file && next->first.begin < quoted.end; ++next) {
      const Span& span = next->first;
      const bool is_open = std::ranges::count(open_, &span) != 0 || (around != nullptr && span.begin == around->begin &&
                                                                     span.end() == around->end() && span < *around);
      if (span.begin < done || span.end() > quoted.end || is_open) continue;
      text += copied(*quoted.file, done, span.begin);
      text += rendered(span, next->second);
      done = span.end();
    }
    return text + copied(*quoted.file, done, quoted.end);
  }

  std::string copied(const SourceFile& file, std::uint32_t begin, std::uint32_t end) const {
    std::string text;
    for (auto name = patch_.renamed_.upper_bound({&file, begin});
         is_trial_ && name != patch_.renamed_.end() && name->first == &file && name->second <= end; ++name) {
      text.append(file.text(), begin, name->second - begin) += Patch::renaming;
      begin = name->second;
    }
    return text.append(file.text(), begin, end - begin);
  }

  std::string rendered(const Span& span, const Patch::Edit& edit) {
    applied_.insert(&span);
    open_.push_back(&span);
    std::string text;
    for (const Snippet::Piece& piece : edit.with.pieces_)
      text += piece.is_helper ? names_.at(piece.text) : piece.file != nullptr ? rendered(piece, &span) : piece.text;
    open_.pop_back();
    if (edit.with.names_helper() && has_bare_comma(text) && is_in_macro_argument(*edit.node, code_))
      text = '(' + text + ')';
    if (!is_trial_ || edit.node->enclosing("preproc_def", "preproc_function_def") != nullptr) return text;
    const int lost = span.file->line_at(span.end()) - span.file->line_at(span.begin) -
                     static_cast<int>(std::ranges::count(text, newline_.back()));
    return text + std::string(std::max(lost, 0), '\n');
  }

  const Patch& patch_;
  const Code& code_;
  bool is_trial_;
  std::string newline_;
  std::map<std::uint32_t, std::string> insertions_;
  std::map<std::string, std::string> names_;  // of the helpers in this file, by key
  std::set<std::string> taken_;
  std::set<const Span*> applied_;
  std::vector<const Span*> open_;
};

std::optional<Texts> Patch::apply(const Code& code, Purpose purpose) const {
  return Renderer(*this, code, purpose).render();
}

}  // namespace bankshot::source
