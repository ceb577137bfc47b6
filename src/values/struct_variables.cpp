#include "values/struct_variables.hpp"

#include <algorithm>
#include <vector>

#include "model/error.hpp"
#include "model/text.hpp"

namespace bankshot::values {
namespace {

using Home = StructVariable::Home;
using Kind = ptx::Token::Kind;

constexpr int most_steps = 256;  // names may be set from one another in a circle

std::string_view last_part(std::string_view name) { return name.substr(name.find_last_of(".:") + 1); }

// Whether the `*` or `&` at `index` has no left operand.
bool is_prefix(Tokens tokens, std::size_t index, std::string_view symbol) {
  if (text_at(tokens, index) != symbol) return false;
  if (index == 0 || is_one_of(tokens[index - 1].text, {"return", "else"})) return true;
  const bool after_cast = spells(tokens, index - 2, {"*", ")"});
  return tokens[index - 1].kind == Kind::symbol && (after_cast || !is_one_of(tokens[index - 1].text, {"]", ")", "&"}));
}

bool starts_chain(Tokens tokens, std::size_t index) {
  return is_word(tokens, index) && !spells(tokens, index - 2, {"-", ">"});
}

void extend(Mention& mention, std::string_view members) {
  if (members.empty()) return;
  mention.path += format("{}{}", mention.path.empty() ? "" : ".", members);
}

// The type that an expression starts by casting to a pointer of, and what it casts.
std::optional<std::pair<Tokens, Tokens>> cast_in(Tokens words) {
  if (text_at(words, 0).ends_with("_cast") && text_at(words, 1) == "<") {
    const std::size_t close = angle_closer_of(words, 1);
    if (spells(words, close - 1, {"*", ">", "("}))
      return std::pair(words.subspan(2, close - 3), inside(words, close + 1));
  } else if (const std::size_t close = text_at(words, 0) == "(" ? closer_of(words, 0) : 0;
             spells(words, close - 1, {"*", ")"})) {
    // The cast binds more tightly than a sum.
    const Tokens rest = words.subspan(close + 1);
    return std::pair(words.subspan(1, close - 2), is_word(rest, 0) && text_at(rest, 1) == "+" ? rest.first(1) : rest);
  }
  return std::nullopt;
}

Change changes_in(Tokens body, const ptx::Token& declared) {
  Change most = Change::none;
  for (std::size_t index = 0; index < body.size(); ++index)
    if (body[index].text == declared.text && &body[index] != &declared) most = std::max(most, change_at(body, index));
  return most;
}

}  // namespace

std::vector<std::string> own_files_of(const KernelInfo& kernel) {
  std::vector<std::string> files;
  for (const Site& site : kernel.sites)
    for (const Frame& frame : site.stack)
      if (!frame.library && std::ranges::count(files, frame.source.file) == 0) files.push_back(frame.source.file);
  return files;
}

Change change_at(Tokens tokens, std::size_t index) {
  const std::string_view next = text_at(tokens, index + 1), second = text_at(tokens, index + 2);
  if (next == "[" || spells(tokens, index + 1, {"-", ">"}) || !starts_chain(tokens, index)) return Change::none;
  const bool steps = spells(tokens, index - 2, {"+", "+"}) || spells(tokens, index - 2, {"-", "-"}) ||
                     (is_one_of(next, {"+", "-"}) && second == next);
  if (steps) return Change::moved;
  if (is_prefix(tokens, index - 1, "*")) return Change::none;
  if (second == "=" && is_one_of(next, {"+", "-"})) return Change::moved;
  const bool is_swapped = text_at(tokens, index - 2).ends_with("swap") || text_at(tokens, index - 4).ends_with("swap");
  const bool is_set =
      next == "=" ? second != "=" : second == "=" && is_one_of(next, {"*", "/", "%", "&", "|", "^", "<<", ">>"});
  return is_set || is_swapped || is_prefix(tokens, index - 1, "&") ? Change::replaced : Change::none;
}

StructVariables::StructVariables(const KernelInfo& kernel, SourceTexts& sources)
    : kernel_(kernel), sources_(sources), layouts_(sources, own_files_of(kernel)) {
  try {
    kernel_name_ = tokens_of(kernel.name);
  } catch (const Error&) {
    kernel_name_.clear();
  }
}

const SourceText::Function* StructVariables::function_of(const Frame& frame) {
  return frame.library ? nullptr : sources_[frame.source.file].function_at(frame.source.line);
}

const StructVariables::Names& StructVariables::names_in(const Function& function) {
  const auto [entry, is_new] = names_.try_emplace(&function);
  Names& names = entry->second;
  if (!is_new) return names;
  names.scope.declarations = parameters_in(function.parameters);
  names.parameters = names.scope.declarations.size();
  names.is_kernel = std::ranges::count(function.head, "__global__", &ptx::Token::text) != 0 &&
                    names.parameters == kernel_.parameters.size();
  for (Declaration& one : declarations_in(function.body)) names.scope.declarations.push_back(std::move(one));

  // Only the kernel's name tells the arguments of its template. Another function's are all unknown.
  const Tokens name = kernel_name_;
  const auto open = static_cast<std::size_t>(std::ranges::find(name, "<", &ptx::Token::text) - name.begin());
  std::vector<Tokens> arguments;
  if (names.is_kernel && open + 1 < name.size())
    arguments = split_list(name.subspan(open + 1, name.size() - open - 2), true);
  arguments.resize(std::max(arguments.size(), function.head.size()));
  layouts_.bind(names.scope, function.head, arguments, file_scope_);
  return names;
}

const StructVariable* StructVariables::keep(const ptx::Token* key, const StructVariable& variable) {
  return &variables_.try_emplace({key, variable.name}, variable).first->second;
}

const StructLayout* StructVariables::layout_of(const StructVariable& variable) {
  const auto [entry, is_new] = known_layouts_.try_emplace(&variable);
  if (is_new) entry->second = layouts_.of(variable.type, *variable.scope);
  return entry->second && !entry->second->members.empty() ? &*entry->second : nullptr;
}

// Of `name.member[i]->member`, which `index` moves past. None for a name that is no variable.
std::vector<Mention> StructVariables::follow_chain(Tokens tokens, std::size_t& index, Frames frames) {
  const std::size_t first = index;
  std::string_view word = tokens[index++].text;
  word.remove_prefix(word.starts_with('%') ? 1 : 0);
  if (word == "this" && spells(tokens, index, {"-", ">"}) && is_word(tokens, index + 2))
    word = tokens[(index += 3) - 1].text;
  const std::string_view name = word.substr(0, word.find('.'));
  std::vector<Mention> mentions = follow_name(name, frames);
  const auto add = [&](std::string_view members) {
    for (Mention& mention : mentions) extend(mention, members);
  };
  const auto add_subscript = [&] {
    for (Mention& mention : mentions) mention.indexed_until = mention.path.size();
  };
  add(word.substr(std::min(word.size(), name.size() + 1)));
  for (;; ++index) {
    if (text_at(tokens, index) == "[") {
      add_subscript();
      index = closer_of(tokens, index);
    } else if (spells(tokens, index, {"-", ">"})) {
      add(text_at(tokens, index += 2));
    } else if (index < tokens.size() && tokens[index].kind == Kind::directive) {
      add(tokens[index].text.substr(1));
    } else {
      break;
    }
  }
  const bool is_followed = index > first + 1 || is_prefix(tokens, first - 1, "*");
  if (is_prefix(tokens, first - 1, "*")) add_subscript();
  if (mentions.empty() && is_followed) return {{}};
  for (Mention& mention : mentions) {
    mention.at_start &= !is_followed;
    mention.may_go_on |= is_prefix(tokens, first - 1, "&") &&
                         (text_at(tokens, index - 1) != "]" || spells(tokens, index - 3, {"[", "0", "]"}));
  }
  return mentions;
}

std::vector<Mention> StructVariables::follow_name(std::string_view name, Frames frames) {
  const Function* function = function_of(frames.front());
  if (function == nullptr || --steps_ < 0) return {{}};
  const std::vector<Declaration>& own = names_in(*function).scope.declarations;
  const auto count = std::ranges::count(own, name, &Declaration::name);
  if (count == 1) return follow_declared(*std::ranges::find(own, name, &Declaration::name), *function, frames);
  if (count > 1 || is_one_of(name, {"threadIdx", "blockIdx", "blockDim", "gridDim"})) return {};

  // In a member function it may be a member of the object.
  std::vector<Mention> members = follow_calls(*function, frames, std::nullopt);
  for (Mention& member : members) extend(member, name);
  const auto has_it = [&](const Mention& object) {
    const StructLayout* layout = object.variable != nullptr ? layout_of(*object.variable) : nullptr;
    return layout != nullptr && std::ranges::any_of(layout->members, [&](const machine::Member& one) {
             return one.name == object.path || one.name.starts_with(object.path + '.');
           });
  };
  if (!members.empty() && std::ranges::all_of(members, has_it)) return members;

  const Declaration* global = layouts_.global(name);
  if (global == nullptr || global->is_indirect()) return {};
  const bool is_shared = global->has("__shared__");
  if (!is_shared && !global->has("__device__") && !global->has("__constant__") && !global->has("__managed__"))
    return {};
  const Home home = !is_shared ? Home::device : global->has("extern") ? Home::dynamic_shared : Home::shared;
  return {{keep(global->token, {home, name, 0, format("{}.", name), global->type, &file_scope_})}};
}

std::vector<Mention> StructVariables::follow_declared(const Declaration& declaration, const Function& function,
                                                      Frames frames) {
  const Names& names = names_in(function);
  const auto position = static_cast<std::size_t>(&declaration - names.scope.declarations.data());
  const bool is_parameter = position < names.parameters, is_shared = declaration.has("__shared__");
  const bool is_pointer = (declaration.pointers != 0 && (is_parameter || declaration.extents.empty())) ||
                          (is_parameter && !declaration.extents.empty()) ||
                          (declaration.has("auto") && !declaration.is_reference && cast_in(declaration.value));
  StructVariable variable{Home::local,      declaration.name(),
                          position,         format("{}{}", declaration.name(), is_pointer ? "->" : "."),
                          declaration.type, &names.scope};
  if (!is_pointer && !declaration.is_reference) {
    if (declaration.pointers != 0 || declaration.has("auto")) return {};
    if (is_shared) variable.home = declaration.has("extern") ? Home::dynamic_shared : Home::shared;
    if (is_parameter && names.is_kernel) variable.home = Home::parameter;
    return {{keep(declaration.token, variable)}};
  }

  const Change change = is_pointer ? changes_in(function.body, *declaration.token) : Change::none;
  if (change == Change::replaced || declaration.pointers > 1 || is_shared) return {{}};
  variable.home = Home::pointed_to;
  std::vector<Mention> mentions = !is_parameter     ? follow_pointer(declaration.value, frames, variable.prefix)
                                  : names.is_kernel ? std::vector<Mention>{{keep(declaration.token, variable)}}
                                                    : follow_calls(function, frames, position);
  for (Mention& mention : mentions) mention.at_start &= change == Change::none;
  return mentions.empty() ? std::vector<Mention>{{}} : mentions;
}

// What a pointer or a reference is set to.
std::vector<Mention> StructVariables::follow_pointer(Tokens expression, Frames frames, std::string_view alias) {
  if (text_at(expression, 0) == "*") expression = expression.subspan(1);
  if (const auto cast = cast_in(expression)) {
    std::vector<Mention> mentions = follow_pointer(cast->second, frames, alias);
    for (Mention& mention : mentions) {
      if (mention.variable == nullptr) continue;
      StructVariable view = *mention.variable;
      const bool is_buffer = view.home == Home::dynamic_shared || view.home == Home::pointed_to;
      view.type = is_buffer && mention.at_start && mentions.size() == 1 ? cast->first : Tokens{};
      view.scope = &names_in(*function_of(frames.front())).scope;
      view.prefix = alias;
      mention = {.variable = keep(expression.data(), view), .at_start = false};
    }
    return mentions;
  }
  if (text_at(expression, 0) == "(" && closer_of(expression, 0) + 1 == expression.size())
    return follow_pointer(inside(expression, 0), frames, alias);

  std::size_t index = text_at(expression, 0) == "&" ? 1 : 0;
  if (!is_word(expression, index)) return {{}};
  std::vector<Mention> mentions = follow_chain(expression, index, frames);
  const bool is_sum =
      is_one_of(text_at(expression, index), {"+", "-"}) && std::ranges::count(expression, "?", &ptx::Token::text) == 0;
  if (mentions.empty() || (index < expression.size() && !is_sum)) return {{}};
  for (Mention& mention : mentions) {
    mention.at_start &= !is_sum;
    mention.indexed_until.reset();
    mention.may_go_on &= !mention.path.empty();
  }
  return mentions;
}

// An argument, or else the object, of each call on the line that the function was inlined into.
std::vector<Mention> StructVariables::follow_calls(const Function& function, Frames frames,
                                                   std::optional<std::size_t> argument) {
  const std::string_view name = last_part(function.name());
  // The frames of its lambdas come first.
  while (!frames.empty() && last_part(frames.front().function) != name) frames = frames.subspan(1);
  const Function* caller = frames.size() > 1 ? function_of(frames[1]) : nullptr;
  if (caller == nullptr) return {};
  frames = frames.subspan(1);

  std::vector<Mention> mentions;
  const Tokens line = caller->statements_at(frames.front().source.line);
  for (std::size_t first = 0, chain = 0; first < line.size(); ++first) {
    if (starts_chain(line, first) && (first == 0 || line[first - 1].text != "[")) chain = first;
    const std::size_t open = text_at(line, first + 1) == "<" ? angle_closer_of(line, first + 1) + 1 : first + 1;
    if (last_part(line[first].text) != name || text_at(line, open) != "(") continue;
    const std::vector<Tokens> arguments = split_list(inside(line, open), false);
    if (argument && arguments.size() != names_in(function).parameters) return {};
    std::size_t end = chain;
    if (!argument && line[first].text == name && chain == first) return {};
    for (Mention& mention :
         argument ? follow_pointer(arguments[*argument], frames, "") : follow_chain(line, end, frames)) {
      if (!argument && end != first + 1) return {};
      if (!argument) mention.path.resize(mention.path.size() - std::min(mention.path.size(), name.size() + 1));
      if (!argument) mention.indexed_until.reset();
      mentions.push_back(std::move(mention));
    }
  }
  return mentions;
}

std::vector<Mention> StructVariables::mentions_at(Frames frames, int line) {
  const Function* function = function_of(frames.front());
  if (function == nullptr) return {};
  const std::vector<Declaration>& declared = names_in(*function).scope.declarations;
  const Tokens tokens = function->statements_at(line);
  std::vector<Mention> all;
  for (std::size_t first = 0; first < tokens.size(); ++first) {
    if (!starts_chain(tokens, first) || std::ranges::count(declared, &tokens[first], &Declaration::token) != 0)
      continue;
    std::size_t index = first;
    steps_ = most_steps;
    for (Mention& mention : follow_chain(tokens, index, frames)) all.push_back(std::move(mention));
  }
  return all;
}

// A `?` between elements of other arrays does not count.
bool StructVariables::has_choice(const Frame& frame, int first_line, int last_line) {
  const Function* function = function_of(frame);
  return function != nullptr && std::ranges::any_of(function->body, [&](const ptx::Token& token) {
           if (token.line < first_line || token.line > last_line) return false;
           if (token.text != "?") return is_one_of(token.text, {"else", "case", "continue"});
           const Tokens statement = function->statements_at(token.line);
           return std::ranges::count(statement, frame.source.line, &ptx::Token::line) != 0 ||
                  std::ranges::count(statement, "[", &ptx::Token::text) == 0;
         });
}

}  // namespace bankshot::values
