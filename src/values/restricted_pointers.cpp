#include "values/restricted_pointers.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <vector>

#include "machine/flows.hpp"

namespace bankshot::values {
namespace {

constexpr std::size_t most_pointers = std::numeric_limits<decltype(machine::SiteFlow::restricted)>::digits;

// The sites whose stacks pass through one function of the user's.
struct Scope {
  const SourceText* file = nullptr;
  Frame frame{};
  bool synchronises = false;
  std::vector<const Site*> accesses{};  // that are written in the function itself
};

bool is_assignment(Tokens line, std::size_t index) {
  const std::string_view first = text_at(line, index), second = text_at(line, index + 1);
  if (first == "=") return second != "=";
  const bool is_operator =
      first == "<<" || first == ">>" || (first.size() == 1 && first.find_first_of("+-*/%&|^") == 0);
  return is_operator && (second == "=" || (second == first && (first == "+" || first == "-")));
}

// Whether `name[...]` is the only kind of element that a line assigns to.
bool stores_only_through(Tokens line, std::string_view name) {
  bool stores = false;
  for (std::size_t index = 1; index < line.size(); ++index) {
    if (line[index].text != "[" || !is_assignment(line, closer_of(line, index) + 1)) continue;
    if (line[index - 1].text != name) return false;
    stores = true;
  }
  return stores;
}

void add_pointer(machine::Flows& flows, const Scope& scope, const ptx::Token& name) {
  std::vector<const Site*> loads, stores;
  for (const Site* site : scope.accesses) {
    const Tokens line = scope.file->lines(site->source.line, site->source.line);
    if (site->kind == AccessKind::store && stores_only_through(line, name.text)) stores.push_back(site);
    if (site->kind == AccessKind::load && std::ranges::count(line, name.text, &ptx::Token::text) != 0)
      loads.push_back(site);
  }
  if (loads.empty() || stores.empty() || flows.restricted_pointers.size() == most_pointers) return;
  for (const auto* sites : {&loads, &stores})
    for (const Site* site : *sites) flows.by_site[site->id].restricted |= 1ULL << flows.restricted_pointers.size();
  flows.restricted_pointers.push_back(
      {std::string(name.text), {.source = {scope.frame.source.file, name.line}, .function = scope.frame.function}});
}

}  // namespace

void find_restricted_pointers(machine::Program& program, SourceTexts& sources) {
  std::map<const SourceText::Function*, Scope> scopes;
  for (const Site& site : program.info.sites) {
    const bool synchronises = site.opcode.starts_with("bar") || site.kind == AccessKind::mbarrier || site.releases;
    const bool is_plain = (site.kind == AccessKind::load || site.kind == AccessKind::store) && !site.strong &&
                          !site.read_only && site.space != Space::local;
    if (!synchronises && !is_plain) continue;
    for (const Frame& frame : site.stack) {
      if (frame.library) continue;
      const SourceText& file = sources[frame.source.file];
      const SourceText::Function* function = file.function_at(frame.source.line);
      if (function == nullptr) continue;
      Scope& scope = scopes.try_emplace(function, Scope{&file, frame}).first->second;
      scope.synchronises |= synchronises;
      if (is_plain && &frame == &site.stack.front()) scope.accesses.push_back(&site);
    }
  }

  for (const auto& [function, scope] : scopes) {
    const Tokens tokens = function->whole;
    for (std::size_t index = 0; scope.synchronises && index + 2 < tokens.size(); ++index) {
      if (tokens[index].kind != ptx::Token::Kind::word || !scope.file->means_restrict(tokens[index].text)) continue;
      const ptx::Token& name = tokens[index + (tokens[index + 1].text == "const" ? 2 : 1)];
      if (name.kind == ptx::Token::Kind::word) add_pointer(*program.flows, scope, name);
    }
  }
}

}  // namespace bankshot::values
