#include "source/patch.hpp"

#include <algorithm>

namespace bankshot::source {

std::string Helper::whole_text() const {
  std::string whole = text, lines;
  for (const auto& [key, line] : cases) lines += line;
  if (const std::size_t at = whole.find('$'); at != std::string::npos) whole.replace(at, 1, lines);
  return whole;
}

Snippet::Snippet(std::string text) {
  if (!text.empty()) pieces_.push_back({std::move(text)});
}

Snippet Snippet::quote(const Node& first, const Node& last) {
  Snippet snippet;
  snippet.pieces_.push_back({.file = first.file, .begin = first.begin, .end = last.end});
  return snippet;
}

Snippet Snippet::helper(std::string key) {
  Snippet snippet;
  snippet.pieces_.push_back({std::move(key), true});
  return snippet;
}

bool Snippet::names_helper() const { return std::ranges::any_of(pieces_, &Piece::is_helper); }

Snippet& Snippet::operator+=(const Snippet& more) {
  pieces_.insert(pieces_.end(), more.pieces_.begin(), more.pieces_.end());
  return *this;
}

bool Patch::add(const Span& span, Edit edit) {
  const auto known = edits_.find(span);
  if (known != edits_.end()) return known->second.with == edit.with;
  edits_.emplace(span, std::move(edit));
  return true;
}

bool Patch::replace(const Node& first, const Node& last, Snippet with, Depth depth) {
  return add({first.file, first.begin, -std::int64_t{last.end}, depth}, {&first, std::move(with)});
}

bool Patch::replace(const Node& node, std::size_t begin, std::size_t end, Snippet with) {
  const Span span{node.file, static_cast<std::uint32_t>(node.begin + begin),
                  -static_cast<std::int64_t>(node.begin + end), Depth::index};
  return add(span, {&node, std::move(with)});
}

void Patch::declare(const Node& before, const std::string& type, const std::string& name, std::string condition,
                    std::int64_t value) {
  Constant& constant = constants_[{&before, name}];
  constant.type = type;
  constant.values.emplace(std::move(condition), value);
}

bool Patch::has_same_edits(const Patch& other) const {
  const auto same = [](const auto& ours, const auto& theirs) {
    return ours.first == theirs.first && ours.second.with == theirs.second.with;
  };
  return std::ranges::equal(edits_, other.edits_, same);
}

bool Patch::merge(const Patch& other) {
  for (const auto& [span, edit] : other.edits_)
    if (const auto ours = edits_.find(span); ours != edits_.end() && ours->second.with != edit.with) return false;
  std::map<std::string, Helper> joined;
  for (const auto& [key, theirs] : other.helpers_) {
    Helper& helper = joined[key] = helpers_.contains(key) ? helpers_.at(key) : theirs;
    const auto fits = [&](const auto& entry) { return helper.cases.insert(entry).first->second == entry.second; };
    if (helper.text != theirs.text || !std::ranges::all_of(theirs.cases, fits)) return false;
  }
  for (auto& [key, helper] : joined) helpers_[key] = std::move(helper);
  edits_.insert(other.edits_.begin(), other.edits_.end());
  renamed_.insert(other.renamed_.begin(), other.renamed_.end());
  statements_.insert(other.statements_.begin(), other.statements_.end());
  for (const auto& [key, constant] : other.constants_)
    for (const auto& [condition, value] : constant.values)
      declare(*key.first, constant.type, key.second, condition, value);
  return true;
}

}  // namespace bankshot::source
