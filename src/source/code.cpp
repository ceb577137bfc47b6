#include "source/code.hpp"

#include <algorithm>
#include <cctype>

namespace bankshot::source {
namespace {

constexpr int deepest_expansion = 16;

const Node* enclosing_macro(const Node& node) { return node.enclosing("preproc_def", "preproc_function_def"); }

bool is_name(const Node& node) { return node.is("identifier", "field_identifier", "type_identifier"); }

bool is_member(const Variable& variable) {
  return variable.scope() != nullptr && variable.scope()->is("field_declaration_list");
}

std::string_view namespace_around(const Node& node) {
  const Node* space = node.enclosing("namespace_definition");
  return space != nullptr && space->child("name") != nullptr ? space->child("name")->text() : std::string_view();
}

bool takes(const Node& callee, std::size_t arguments) {
  const std::vector<const Node*> parameters = parameters_of(callee);
  const Node* list = parameters.empty() ? nullptr : parameters.front()->parent;
  if (list != nullptr && list->text().find("...") != std::string_view::npos) return true;
  return arguments <= parameters.size();  // the default arguments may be in another declaration
}

// In a header, `Policy::place` or `policy.place` may be that of a type which only some includer has.
bool is_includers_choice(const Code& code, Place function) {
  const Node* owner = function.node->child(function.node->is("field_expression") ? "argument" : "scope");
  const Variable* named =
      owner != nullptr && function.node->file->is_header() ? code.resolve(function.at(*owner)) : nullptr;
  if (named != nullptr && function.node->is("field_expression"))
    named = named->type() != nullptr ? code.resolve({named->type()}) : nullptr;
  return named != nullptr && named->is_template_parameter();
}

std::vector<std::vector<std::string>> pastes_in(const Node& macro) {
  const std::vector<const Node*> parameters = parameters_of(macro);
  const auto spelling = [&](std::string_view word) {
    return std::ranges::count(parameters, word, &Node::text) != 0 ? std::string() : std::string(word);
  };
  const auto is_in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c >= 0x80; };
  std::vector<std::vector<std::string>> pastes;
  std::string_view rest = macro.text(), previous;
  for (bool is_chained = false; !rest.empty();) {
    const auto start = std::ranges::find_if(rest, is_in_name), end = std::find_if_not(start, rest.end(), is_in_name);
    const std::string_view gap(rest.begin(), start), word(start, end);
    const bool is_pasted = gap.find("##") != std::string_view::npos && gap.find(',') == std::string_view::npos;
    if (is_pasted && !is_chained) pastes.push_back({spelling(previous)});
    if (is_pasted) pastes.back().push_back(spelling(word));
    is_chained = is_pasted;
    previous = word;
    rest = {end, rest.end()};
  }
  return pastes;
}

}  // namespace

const SourceFile& Code::add(std::string path, std::string text, bool is_header) {
  const SourceFile& file = files_.emplace_back(std::move(path), std::move(text), is_header);
  for (const Node& node : file.nodes()) {
    if (node.is("preproc_def", "preproc_function_def"))
      for (std::vector<std::string>& words : pastes_in(node)) pastes_.push_back(std::move(words));
    if (!is_name(node)) continue;
    identifiers_[node.text()].push_back(&node);
    if (auto variable = Variable::declared_by(node)) variables_[node.text()].push_back(std::move(*variable));
  }
  return file;
}

std::span<const Node* const> Code::named(std::string_view name) const {
  const auto found = identifiers_.find(name);
  return found == identifiers_.end() ? std::span<const Node* const>() : found->second;
}

std::span<const Variable> Code::variables(std::string_view name) const {
  const auto found = variables_.find(name);
  return found == variables_.end() ? std::span<const Variable>() : found->second;
}

const Frame* Code::frame(Place call, const Node& callee) const {
  return &*frames_.insert({call.frame, call.node, &callee}).first;
}

const Variable* Code::resolve(Place identifier) const {
  const std::string_view name = identifier.node->text();
  for (Place place = identifier;; place = {place.frame->call, place.frame->caller}) {
    const Variable* found = resolve_at(name, *place.node);
    const bool in_macro =
        place.frame != nullptr && place.frame->is_macro() && place.frame->callee->contains(*place.node);
    if (!in_macro || (found != nullptr && place.frame->callee->contains(*found->name))) return found;
  }
}

// The innermost declaration in scope; failing that, a global one, and then a member.
const Variable* Code::resolve_at(std::string_view name, const Node& place) const {
  const bool is_qualified = place.field == "name" && place.parent->is("qualified_identifier");
  const Variable* best = nullptr;
  std::pair<int, std::uint32_t> best_rank;
  for (const Variable& candidate : variables(name)) {
    const Node* scope = candidate.scope();
    const bool is_before = candidate.name->file == place.file && candidate.name->begin <= place.begin;
    std::pair<int, std::uint32_t> rank;
    if (scope != nullptr && scope->contains(place) && (is_before || is_member(candidate)) && !is_qualified)
      rank = {5, candidate.name->begin};
    else if (candidate.name->file->path().empty())
      rank = {4, 0};
    else if (scope == nullptr)
      rank = is_before ? std::pair(3, candidate.name->begin) : std::pair(2, 0U);
    else if (is_member(candidate))
      rank = {1, 0};
    if (rank <= best_rank) continue;
    best = &candidate;
    best_rank = rank;
  }
  return best;
}

// A macro may declare that name, in its text or through a parameter, for the code that follows its use.
bool Code::may_be_hidden_by_macro(const Variable& variable) const {
  const auto [entry, is_new] = hidden_.try_emplace(variable.name);
  if (!is_new) return entry->second;
  const auto outlives_macro = [](const Variable& any) {
    const Node* scope = any.scope();
    const Node* macro = enclosing_macro(*any.name);
    return macro != nullptr && scope != nullptr && !any.is_parameter() && !any.is_macro() &&
           (scope->parent->is("preproc_arg") ||
            (scope->is("for_statement") && scope->end == macro->child("value")->end && !scope->text().ends_with('}')));
  };
  const auto is_in_scope = [&](const Node* use) {
    return !use->parent->kind.starts_with("preproc_") &&
           (variable.scope() == nullptr || enclosing_macro(*use) != nullptr || variable.scope()->contains(*use));
  };
  const auto is_declared_in_text = [&](const Variable& other) {
    return other.name != variable.name && outlives_macro(other) &&
           !enclosing_macro(*other.name)->contains(*variable.name) &&
           std::ranges::any_of(named(simple_name(*enclosing_macro(*other.name))), is_in_scope);
  };
  const auto is_declared_as_argument = [&](const Node* mention) {
    if (!mention->parent->is("argument_list") || !is_in_scope(mention)) return false;
    return std::ranges::any_of(definitions_of(simple_name(*mention->parent->parent)), [&](const Node* macro) {
      const std::vector<const Node*> parameters = parameters_of(*macro);
      return macro->is("preproc_function_def") && mention->position() < parameters.size() &&
             std::ranges::any_of(
                 variables(parameters[mention->position()]->text()),
                 [&](const Variable& any) { return macro->contains(*any.name) && outlives_macro(any); });
    });
  };
  const std::string_view name = variable.name->text();
  return entry->second = std::ranges::any_of(variables(name), is_declared_in_text) ||
                         std::ranges::any_of(named(name), is_declared_as_argument);
}

bool Code::has_rival(const Variable& variable) const {
  if (!variable.is_macro() && variable.type() != nullptr && may_be_hidden_by_macro(variable)) return true;
  const auto is_far = [](const Variable& any) { return any.scope() == nullptr || is_member(any); };
  const bool may_be_absent = !is_far(variable) && is_conditional(*variable.name, variable.scope());
  return std::ranges::any_of(variables(variable.name->text()), [&](const Variable& other) {
    if (may_be_absent && other.name != variable.name &&
        (other.scope() == nullptr || other.scope()->contains(*variable.name)))
      return true;
    return other.name != variable.name && (other.scope() == variable.scope() || (is_far(other) && is_far(variable)));
  });
}

std::vector<const Frame*> Code::expansions_of(const Node& macro, int depth) const {
  std::vector<const Frame*> frames;
  for (const Node* name : named(simple_name(macro))) {
    const Node* use = macro.is("preproc_def") ? name : call_named_by(*name);
    if (use == nullptr || macro.contains(*name) || name->parent->kind.starts_with("preproc_")) continue;
    const Node* outer = enclosing_macro(*use);
    if (outer == nullptr || depth == deepest_expansion) {
      frames.push_back(frame({use}, macro));
      continue;
    }
    for (const Frame* caller : expansions_of(*outer, depth + 1)) frames.push_back(frame({use, caller}, macro));
  }
  return frames;
}

const std::vector<Place>& Code::mentions_of(const Variable& variable) const {
  const auto [entry, is_new] = mentions_.try_emplace(variable.name);
  if (!is_new) return entry->second;
  const Node* scope = is_member(variable) ? nullptr : variable.scope();
  const auto add = [&, &mentions = entry->second](Place place) {
    const Variable* meant = resolve(place);
    if (meant != nullptr && meant->name == variable.name) mentions.push_back(place);
  };
  for (const Node* node : named(variable.name->text())) {
    const Node* macro = enclosing_macro(*node);
    if (macro == nullptr && scope != nullptr && !scope->contains(*node)) continue;
    if (node->field == "field" || Variable::declared_by(*node)) continue;
    if (macro == nullptr || macro->contains(*variable.name)) {
      add({node});
      continue;
    }
    for (const Frame* expansion : expansions_of(*macro, 0)) add({node, expansion});
  }
  return entry->second;
}

std::optional<int> Code::unparsed_mention(const Variable& variable) const {
  const Node* scope = is_member(variable) ? nullptr : variable.scope();
  for (const SourceFile& file : files_) {
    for (const std::uint32_t at : file.unparsed(variable.name->text())) {
      const Node word{.file = &file, .begin = at, .end = at};
      const auto holds_word = [&](const Node* macro) { return macro->contains(word); };
      if (scope == nullptr || scope->contains(word) ||
          std::ranges::any_of(reachable_from(*scope),
                              [&](const Node* any) { return !any->is("function_definition") && holds_word(any); }))
        return file.line_at(at);
    }
  }
  return std::nullopt;
}

bool Code::may_be_pasted(std::string_view name) const {
  const auto has_start_in_source = [&] {
    for (std::string_view start = name; start.size() > 1;) {
      start.remove_suffix(1);
      if (!named(start).empty() ||
          std::ranges::any_of(files_, [&](const SourceFile& file) { return !file.unparsed(start).empty(); }))
        return true;
    }
    return false;
  };
  return std::ranges::any_of(pastes_, [&](const std::vector<std::string>& words) {
    const auto is_part = [&](const std::string& word) { return name.find(word) != std::string_view::npos; };
    return name.starts_with(words.front()) && name.ends_with(words.back()) && std::ranges::all_of(words, is_part) &&
           (!words.front().empty() || has_start_in_source());
  });
}

std::vector<const Node*> Code::definitions_of(std::string_view name) const {
  std::vector<const Node*> definitions;
  for (const Node* node : named(name)) {
    const Node* around = node->enclosing("function_definition", "preproc_function_def");
    if (around != nullptr && simple_name(*around).data() == node->text().data()) definitions.push_back(around);
  }
  // Headers often repeat a macro. One of them stands for all, since the body of a header's macro is never edited.
  const auto stand_in = std::ranges::find_if(definitions, [](const Node* any) {
    return any->is("preproc_function_def") && any->file->is_header() && !is_conditional(*any);
  });
  const auto is_same = [&](const Node* any) { return any->text() == (*stand_in)->text(); };
  if (stand_in != definitions.end() && std::ranges::all_of(definitions, is_same)) return {*stand_in};
  return definitions;
}

std::vector<const Node*> Code::callees_of(Place call) const {
  const Node& function = *call.node->child("function");
  if (const Variable* variable = function.is("identifier") ? resolve(call.at(function)) : nullptr;
      variable != nullptr && (variable->is_macro() || (variable->scope() != nullptr && !is_member(*variable)))) {
    const bool is_lambda = variable->value != nullptr && variable->value->is("lambda_expression");
    return is_lambda ? std::vector{variable->value} : std::vector<const Node*>();
  }
  if (is_includers_choice(*this, call.at(function))) return {};
  std::vector<const Node*> callees = definitions_of(simple_name(*call.node));
  std::erase_if(callees, [&](const Node* callee) { return !takes(*callee, arguments_of(*call.node).size()); });
  const Node* qualifier = function.child("scope");
  if (qualifier == nullptr) return callees;
  const auto is_elsewhere = [&](const Node* callee) { return namespace_around(*callee) != qualifier->text(); };
  const auto is_free = [](const Node* callee) { return callee->enclosing("field_declaration_list") == nullptr; };
  if (!std::ranges::all_of(callees, is_elsewhere) || std::ranges::all_of(callees, is_free))
    std::erase_if(callees, is_elsewhere);
  return callees;
}

std::optional<std::vector<const Node*>> Code::calls_of(const Node& callee) const {
  const auto holder = callee.is("lambda_expression") ? variable_in(*callee.parent) : std::nullopt;
  const std::string_view name = holder ? holder->name->text() : simple_name(callee);
  const auto is_unparsed = [&](const SourceFile& file) { return !file.unparsed(name).empty(); };
  if (name.empty() || std::ranges::any_of(files_, is_unparsed) || may_be_pasted(name)) return std::nullopt;
  std::vector<const Node*> calls;
  for (const Node* node : named(name)) {
    if (node->parent->kind.starts_with("preproc_") || Variable::declared_by(*node)) continue;
    if (const Node* head = node->enclosing("function_declarator"); head != nullptr && simple_name(*head) == name)
      continue;
    const Variable* meant = node->field == "field" ? nullptr : resolve({node});
    if (meant != nullptr && meant->scope() != nullptr && !is_member(*meant) && meant->value != &callee) continue;
    const Node* call = callee.is("preproc_def") ? node : call_named_by(*node);
    if (call == nullptr) return std::nullopt;
    const Node* qualifier = callee.is("function_definition") ? call->child("function")->child("scope") : nullptr;
    if (qualifier == nullptr || callees_of({call}).empty() || std::ranges::count(callees_of({call}), &callee) != 0)
      calls.push_back(call);
  }
  return calls;
}

std::set<const Node*> Code::reachable_from(const Node& start) const {
  std::set<const Node*> found;
  std::set<std::string_view> seen;
  for (std::vector<const Node*> waiting{&start}; !waiting.empty();) {
    const Node* next = waiting.back();
    waiting.pop_back();
    const auto add = [&](const Node& definition) {
      if (definition.is("function_definition", "preproc_function_def", "preproc_def") &&
          found.insert(&definition).second)
        waiting.push_back(&definition);
      return false;
    };
    next->any_below([&](const Node& node) {
      if (!is_name(node) || !seen.insert(node.text()).second) return false;
      for (const Node* definition : definitions_of(node.text())) add(*definition);
      for (const Node* name : named(node.text())) {
        const Node* head = name->parent->is("template_type") ? name->parent : name;
        if (head->field == "name" && head->parent->is("preproc_def", "struct_specifier", "class_specifier"))
          head->parent->any_below(add);
      }
      return false;
    });
  }
  return found;
}

}  // namespace bankshot::source
