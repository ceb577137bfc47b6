#include "values/early_return.hpp"

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

#include "values/declarations.hpp"
#include "values/struct_variables.hpp"

namespace bankshot::values {
namespace {

using Function = SourceText::Function;

// A macro that stands as a statement may hide a return.
bool may_leave(Tokens body, std::size_t index) {
  const std::string_view word = body[index].text;
  const auto is_capital = [](char c) { return (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_'; };
  const bool is_macro =
      is_word(body, index) && word.size() > 2 && std::ranges::all_of(word, is_capital) &&
      is_one_of(text_at(body, index + 1), {"(", ";"}) &&
      (is_one_of(text_at(body, index - 1), {";", "{", "}", ")"}) || body[index - 1].line < body[index].line);
  return is_macro || word == "return" || word == "goto";
}

bool returns_the_call(Tokens body, std::size_t index, int line) {
  return body[index].text == "return" && body[index].line == line && body[index - 1].line < line &&
         text_at(body, index + 1) != ";";
}

// The tokens of the outermost loop around a line; none if there is none.
Tokens loop_around(Tokens body, int line) {
  for (std::size_t index = 0; index < body.size() && body[index].line <= line; ++index) {
    if (!is_one_of(body[index].text, {"for", "while", "do"})) continue;
    const std::size_t start = text_at(body, index + 1) == "(" ? closer_of(body, index + 1) + 1 : index + 1;
    std::size_t end = start;
    while (end < body.size() && !is_one_of(body[end].text, {";", "{"}))
      end = body[end].text == "(" ? closer_of(body, end) : end + 1;
    if (text_at(body, end) == "{") end = closer_of(body, end);
    if (end >= body.size() || text_at(body, end + 1) == "else") end = body.size() - 1;
    if (body[end].line >= line) return body.subspan(index, end + 1 - index);
  }
  return {};
}

// Tells the expressions of a kernel that are the same in all the threads of a block.
class Uniformity {
 public:
  Uniformity(const SourceText& file, const Function& kernel)
      : file_(file), kernel_(kernel), locals_(declarations_in(kernel.body)) {}

  bool holds_for(Tokens expression) {
    for (std::size_t index = 0; index < expression.size(); ++index) {
      if (!is_word(expression, index) || spells(expression, index - 2, {"-", ">"})) continue;
      const std::string_view word = expression[index].text.substr(expression[index].text.starts_with('%') ? 1 : 0);
      const std::string_view name = word.substr(0, word.find('.'));
      if (is_one_of(name, {"blockIdx", "blockDim", "gridDim", "min", "max", "int", "unsigned", "size_t", "int64_t",
                           "long", "static_cast", "nullptr", "true", "false"}))
        continue;
      if (text_at(expression, index + 1) == "(" || --steps_ < 0 || !holds_for(name, expression[index])) return false;
    }
    return true;
  }

 private:
  bool holds_for(std::string_view name, const ptx::Token& use) {
    const auto count = std::ranges::count(locals_, name, &Declaration::name);
    const Declaration* local = count == 1 ? &*std::ranges::find(locals_, name, &Declaration::name) : nullptr;
    const Tokens body = kernel_.body;
    for (std::size_t index = 0; &body[index] < &use && index + 1 < body.size(); ++index) {
      if (body[index].text != name || (local != nullptr && local->token == &body[index])) continue;
      const bool is_passed =
          is_one_of(text_at(body, index - 1), {"(", ","}) && is_one_of(text_at(body, index + 1), {")", ","});
      if (is_passed || change_at(body, index) != Change::none) return false;
    }
    if (count != 0) return local != nullptr && !local->value.empty() && !local->is_function && holds_for(local->value);
    if (const std::vector<Tokens> macro = file_.definitions_of(name); !macro.empty())
      return macro.size() == 1 && !macro.front().empty() && holds_for(macro.front());
    const auto names_it = [name](Tokens part) { return std::ranges::count(part, name, &ptx::Token::text) != 0; };
    const Tokens all = file_.tokens();
    for (std::size_t index = 2; index < all.size() && &all[index] < kernel_.head.data(); ++index)
      if (spells(all, index, {name, "="}) && is_one_of(all[index - 2].text, {"constexpr", "const"}) &&
          !file_.is_in_function(all[index]))
        return true;
    return names_it(kernel_.parameters) || names_it(kernel_.head);
  }

  const SourceText& file_;
  const Function& kernel_;
  std::vector<Declaration> locals_;
  int steps_ = 64;
};

// The end of `if (condition) return;`, with or without braces, if all of a block take it or none.
std::size_t skip_uniform_return(const SourceText& file, const Function& kernel, std::size_t index) {
  const Tokens body = kernel.body;
  if (!spells(body, index, {"if", "("}) || !is_one_of(text_at(body, index - 1), {";", "{", "}"})) return index;
  const std::size_t close = closer_of(body, index + 1);
  const std::size_t end = spells(body, close + 1, {"return", ";"})             ? close + 2
                          : spells(body, close + 1, {"{", "return", ";", "}"}) ? close + 4
                                                                               : index;
  return end != index && Uniformity(file, kernel).holds_for(inside(body, index + 1)) ? end : index;
}

// Any `return` in the function counts. So does C++ in a string, and a line that is in no function.
bool python_function_may_leave(const SourceLocation& place) {
  std::ifstream file(place.file);
  std::size_t depth = std::string::npos;
  bool returns = false;
  int number = 1;
  for (std::string line; std::getline(file, line); ++number) {
    line.resize(std::min(line.size(), line.find('#')));
    const std::size_t indent = line.find_first_not_of(" \t\r");
    if (indent == std::string::npos) continue;
    if (number < place.line && line.compare(indent, 4, "def ") == 0) {
      depth = indent;
      returns = false;
    } else if (depth != std::string::npos && indent <= depth && line[indent] != ')') {
      if (number > place.line) break;
      depth = std::string::npos;
    }
    returns |= line.find("return") != std::string::npos || line.find("__global__") != std::string::npos;
  }
  return returns || depth == std::string::npos;
}

// `passed` is a line that the thread is known to have come to, or 0.
bool function_may_leave(const Frame& frame, int passed, SourceTexts& sources) {
  if (frame.library && frame.source.file.find("/cub/block/") != std::string::npos) return false;
  const SourceText& file = sources[frame.source.file];
  const Function* function = file.function_at(frame.source.line);
  if (function == nullptr) return true;
  const Tokens body = function->body, loop = loop_around(body, frame.source.line);
  // Only a loop leads from a later line back to the frame's.
  const int first = std::min(passed, loop.empty() ? frame.source.line : loop.front().line);
  const int last = loop.empty() ? frame.source.line : loop.back().line;
  const bool is_kernel = std::ranges::count(function->head, "__global__", &ptx::Token::text) != 0;
  int depth = 0;
  for (std::size_t index = 0; index < body.size() && body[index].line <= last; ++index) {
    depth += body[index].text == "{" ? 1 : body[index].text == "}" ? -1 : 0;
    if (const std::size_t end = is_kernel && depth == 1 ? skip_uniform_return(file, *function, index) : index;
        end != index)
      index = end;
    else if (body[index].line >= first && may_leave(body, index) && !returns_the_call(body, index, frame.source.line))
      return true;
  }
  return false;
}

}  // namespace

bool may_return_early(const KernelInfo& kernel, const Site& site, const Site* last_met, SourceTexts& sources) {
  if (site.stack.empty() || std::ranges::any_of(kernel.sites, [](const Site& other) { return other.opcode == "exit"; }))
    return true;
  const Frame& root = site.stack.back();
  if (!root.library && root.source.file.ends_with(".py") && std::ranges::none_of(site.stack, [](const Frame& frame) {
        return !frame.library && python_function_may_leave(frame.source);
      }))
    return root.source.file != kernel.source.file;
  const bool met_here =
      last_met != nullptr && !last_met->stack.empty() && last_met->stack.back().function == root.function;
  // The callers of a function that is not inlined are not always known.
  const SourceText& file = sources[kernel.source.file];
  const bool is_whole = root.source.file == kernel.source.file &&
                        file.function_at(root.source.line) == file.function_at(kernel.source.line);
  return !is_whole || function_may_leave(root, met_here ? last_met->stack.back().source.line : 0, sources) ||
         std::any_of(site.stack.begin(), site.stack.end() - 1,
                     [&](const Frame& frame) { return function_may_leave(frame, 0, sources); });
}

}  // namespace bankshot::values
