#include "fix/patch.hpp"

#include <algorithm>
#include <tuple>
#include <vector>

#include "model/text.hpp"

namespace bankshot::fix {
namespace {

// Text that goes in at an offset, in place of so many bytes.
struct Splice {
  std::uint32_t at = 0;
  std::pair<int, std::int64_t> order{};  // at one offset: what closes, from the inside; then what opens, from outside
  std::string text{};
  std::uint32_t removed = 0;
};

bool holds_definitions(const Node& node) {
  return node.parent == nullptr || (node.is("declaration_list") && node.parent->is("namespace_definition")) ||
         (node.is("preproc_if", "preproc_ifdef", "preproc_else") && holds_definitions(*node.parent));
}

// The start of the line that `item` begins on, or of the comments and attributes just above it.
std::uint32_t place_above(const Node& item) {
  const std::string_view text = item.file->text();
  const auto line_start = [&](std::size_t at) { return at == 0 ? 0 : text.rfind('\n', at - 1) + 1; };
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
  const std::size_t byte_order_mark = text.starts_with("\xef\xbb\xbf") ? 3 : 0;
  return place == 0 ? std::max(line_start(item.begin), byte_order_mark) : place;  // the file's own heading stays first
}

std::string indentation_of(const SourceFile& file) {
  for (const Node& node : file.nodes()) {
    if (node.parent == nullptr || !node.parent->is("compound_statement") || node.line() == node.parent->line())
      continue;
    const std::size_t start = file.text().rfind('\n', node.begin) + 1;
    std::string lead = file.text().substr(start, node.begin - start);
    if (!lead.empty() && lead.find_first_not_of(" \t") == std::string::npos) return lead;
  }
  return "  ";
}

std::string in_style_of(const SourceFile& file, const std::string& name, const std::string& definition) {
  const std::string indentation = indentation_of(file);
  const std::string newline = file.text().find("\r\n") != std::string::npos ? "\r\n" : "\n";
  std::string text;
  for (const char c : definition + "\n\n")
    text += c == '@' ? name : c == '\t' ? indentation : c == '\n' ? newline : std::string(1, c);
  return text;
}

}  // namespace

void Patch::replace(const Node& node, std::string text) { replace(node, 0, node.end - node.begin, std::move(text)); }

void Patch::replace(const Node& node, std::size_t begin, std::size_t end, std::string text) {
  const auto in_file = [&](std::size_t offset) { return static_cast<std::uint32_t>(node.begin + offset); };
  edits_.insert({&node, in_file(begin), in_file(end), std::move(text), "", true});
}

void Patch::surround(const Node& first, const Node& last, std::string before, std::string after) {
  edits_.insert({&first, first.begin, last.end, std::move(before), std::move(after)});
}

std::string Patch::define(const std::string& wanted, const std::string& definition) {
  for (int number = 1;; ++number) {
    std::string name = number == 1 ? wanted : format("{}{}", wanted, number);
    if (code_->named(name).empty() && definitions_.try_emplace(name, definition).first->second == definition)
      return name;
  }
}

// In the innermost namespace that holds all the edits of its file. A header comes before the files that include it.
const Node* Patch::first_edited_item() const {
  const auto order = [](const Edit& edit) {
    return std::pair(edit.node->file->path().ends_with(".cu"), edit.node->begin);
  };
  const Node* item = std::ranges::min_element(edits_, {}, order)->node;
  const auto is_inside = [&](const Edit& edit) {
    return edit.node->file != item->file || item->parent->contains(*edit.node);
  };
  while (!holds_definitions(*item->parent) || !std::ranges::all_of(edits_, is_inside)) item = item->parent;
  return item;
}

std::optional<Texts> Patch::apply() const {
  if (edits_.empty()) return std::nullopt;
  std::map<const SourceFile*, std::vector<Splice>> splices;
  for (const auto& [node, begin, end, before, after, replaces] : edits_) {
    const std::int64_t length = end - begin;
    std::vector<Splice>& own = splices[node->file];
    own.push_back({begin, {replaces ? 3 : 2, -length}, before, replaces ? end - begin : 0});
    own.push_back({end, {0, length}, after});
  }
  const Node& item = *first_edited_item();
  for (const auto& [name, definition] : definitions_)
    splices[item.file].push_back({place_above(item), {1, 0}, in_style_of(*item.file, name, definition)});

  Texts texts;
  for (auto& [file, own] : splices) {
    std::ranges::stable_sort(own, {}, [](const Splice& splice) { return std::tuple(splice.at, splice.order); });
    std::string& text = texts[file->path()];
    std::uint32_t done = 0;
    for (const Splice& splice : own) {
      if (splice.at < done || file->path().empty()) return std::nullopt;
      text.append(file->text(), done, splice.at - done) += splice.text;
      done = splice.at + splice.removed;
    }
    text.append(file->text(), done);
  }
  return texts;
}

}  // namespace bankshot::fix
