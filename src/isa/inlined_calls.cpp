#include "isa/inlined_calls.hpp"

#include <algorithm>
#include <utility>

namespace bankshot::isa {
namespace {

using Kind = ptx::Operand::Kind;
using Names = std::vector<std::string_view>;

constexpr int most_steps_back = 6;
constexpr std::size_t most_names = 64;

void collect_names(std::span<const ptx::Operand> operands, Names& names) {
  for (const ptx::Operand& operand : operands) {
    if (operand.kind == Kind::name) names.push_back(operand.name);
    collect_names(operand.elements, names);
  }
}

Names names_in(std::span<const ptx::Operand> operands) {
  Names names;
  collect_names(operands, names);
  return names;
}

// Of an access, the names in its addresses; of anything else, all of them.
Names telling_names(const ptx::Statement& statement) {
  Names names;
  for (const ptx::Operand& operand : statement.operands)
    if (operand.kind == Kind::address) collect_names(operand.elements, names);
  return names.empty() ? names_in(statement.operands) : names;
}

// It converts an address, or moves it by a constant, which is all that a wrapper does.
bool passes_on(const ptx::Statement& statement) {
  const std::string_view mnemonic = statement.mnemonic();
  if (statement.operands.size() < 2 || statement.operands[1].kind != Kind::name) return false;
  return mnemonic == "mov" || mnemonic == "cvt" || mnemonic == "cvta" ||
         (mnemonic == "add" && statement.operands.back().kind == Kind::literal);
}

std::size_t common_start(const auto& one, const auto& other) {
  return std::ranges::mismatch(one, other).in1 - one.begin();
}

}  // namespace

InlinedCalls::InlinedCalls(const ptx::Body& body, std::string function, SourceMap& sources)
    : body_(body), function_(std::move(function)), sources_(sources) {
  std::set<std::size_t> block_starts;
  for (const ptx::Label& label : body.labels) block_starts.insert(label.statement);

  const std::span statements(body.statements);
  for (std::size_t first = 0, end = 0; first < statements.size(); first = end) {
    const int position = statements[first].position, known = static_cast<int>(routes_.size());
    while (end < statements.size() && statements[end].position == position) ++end;
    if (position < 0) continue;
    const bool continues = known > 0 && !block_starts.contains(first);
    follow(known, position, statements.subspan(first, end - first), continues ? routes_.back() : nullptr);
    for (const ptx::Statement& statement : statements.subspan(first, end - first)) note_operands(statement);
  }
}

// Takes in the .loc directives from `first` to `last`, which stand before `statements`.
void InlinedCalls::follow(int first, int last, std::span<const ptx::Statement> statements, const Route* before) {
  for (int index = first; index <= last; ++index) {
    const ptx::Position& position = body_.positions[index];
    const auto is_written_out = [&](int callee) {
      return callee > first && callee <= last && body_.positions[callee].inlined_at == callee - 1;
    };
    callers_.push_back(position.inlined_at);
    if (position.inlined_at >= 0 && !is_written_out(index))
      choose_caller(index, is_written_out(index + 1), statements, before);

    const int caller = callers_[index];
    Route route = caller < 0 ? Route{} : *routes_[caller];
    if (sources_.is_users(position)) route.emplace_back(position.file, position.line);
    routes_.push_back(&*distinct_routes_.insert(std::move(route)).first);
    if (caller < 0) continue;
    calls_[place_at(caller, position.function)].try_emplace(routes_[caller], caller);
    visited_.emplace(routes_[caller], place_at(index, position.function));
  }
}

void InlinedCalls::choose_caller(int position, bool opens_call, std::span<const ptx::Statement> statements,
                                 const Route* before) {
  const std::string_view function = body_.positions[position].function;
  const auto calls = calls_.find(place_at(callers_[position], function));
  if (calls == calls_.end()) return;

  std::vector<int> all, newcomers;  // the latter have not come to this place yet
  for (const auto& [route, call] : calls->second) all.push_back(call);
  std::ranges::sort(all);
  for (const int call : all)
    if (!visited_.contains({routes_[call], place_at(position, function)})) newcomers.push_back(call);

  // On its first turn, which is when chains are written out, a call simply goes on.
  const auto is_under_way = [&](int call) {
    return before != nullptr && common_start(*routes_[call], *before) == routes_[call]->size();
  };
  for (const int call : opens_call ? all : newcomers) {
    if (!is_under_way(call)) continue;
    callers_[position] = call;
    return;
  }
  std::vector<int> likeliest = closest_by_operands(opens_call && !newcomers.empty() ? newcomers : all, statements);
  const auto newcomer = std::ranges::find_first_of(likeliest, newcomers);
  callers_[position] = newcomer != likeliest.end() ? *newcomer : likeliest.back();
  if (likeliest.size() > 1) rival_callers_[position] = std::move(likeliest);
}

// Goes back from the operands through the statements that made them, until one caller is nearer than the others to the
// code that has used them.
std::vector<int> InlinedCalls::closest_by_operands(std::vector<int> callers,
                                                   std::span<const ptx::Statement> statements) const {
  Names names = telling_names(statements.front());
  for (int step = 0; step < most_steps_back && callers.size() > 1 && names.size() <= most_names; ++step) {
    std::map<int, std::size_t> nearness;
    std::size_t nearest = 0;
    Names earlier;
    for (const std::string_view name : names) {
      if (const auto users = users_.find(name); users != users_.end())
        for (const int caller : callers)
          for (const Route* user : users->second) {
            nearness[caller] = std::max(nearness[caller], common_start(*routes_[caller], *user));
            nearest = std::max(nearest, nearness[caller]);
          }
      if (const auto maker = makers_.find(name); maker != makers_.end())
        collect_names(std::span(maker->second->operands).subspan(1), earlier);
    }
    std::erase_if(callers, [&](int caller) { return nearness[caller] < nearest; });
    // If these calls all use the operand, it says nothing that one of them made it.
    if (nearest >= routes_[callers.front()]->size()) break;
    names = std::move(earlier);
  }
  return callers;
}

void InlinedCalls::note_operands(const ptx::Statement& statement) {
  if (statement.operands.empty()) return;
  if (const ptx::Statement* maker = maker_of_address(statement)) address_makers_[&statement] = maker;
  // Where the caller is a guess, any of the rivals may be the user.
  std::vector<const Route*> routes{routes_[statement.position]};
  for (int at = statement.position; at >= 0; at = callers_[at])
    if (const auto rivals = rival_callers_.find(at); rivals != rival_callers_.end())
      for (const int rival : rivals->second) routes.push_back(routes_[rival]);
  for (const std::string_view name : names_in(statement.operands)) users_[name].insert(routes.begin(), routes.end());
  if (statement.operands.front().kind == Kind::address) return;
  for (const std::string_view name : names_in(std::span(statement.operands).first(1))) makers_[name] = &statement;
}

// The last statement that did real arithmetic on the address of an access; null if there is none.
const ptx::Statement* InlinedCalls::maker_of_address(const ptx::Statement& statement) const {
  const auto address = std::ranges::find(statement.operands, Kind::address, &ptx::Operand::kind);
  if (address == statement.operands.end() || address->elements.empty()) return nullptr;
  const ptx::Statement* maker = nullptr;
  std::string_view name = address->elements.front().name;
  for (int step = 0; step < most_steps_back && makers_.contains(name); ++step) {
    maker = makers_.at(name);
    if (!passes_on(*maker)) break;
    name = maker->operands[1].name;
  }
  return maker;
}

InlinedCalls::Place InlinedCalls::place_at(int position, std::string_view callee) const {
  const ptx::Position& place = body_.positions[position];
  return {place.file, place.line, place.column, callee};
}

Stack InlinedCalls::stack_from(int position) const {
  Stack stack;
  std::vector<int> rivals;
  for (; position >= 0; position = position < std::ssize(callers_) ? callers_[position] : -1) {
    const ptx::Position& place = body_.positions[position];
    Frame& frame = stack.emplace_back(sources_.frame_at(place, function_));
    frame.guessed = !frame.library && std::ranges::any_of(rivals, [&](int rival) {
      return std::ranges::count(*routes_[rival], std::pair(place.file, place.line)) == 0;
    });
    if (const auto more = rival_callers_.find(position); more != rival_callers_.end())
      rivals.insert(rivals.end(), more->second.begin(), more->second.end());
  }
  return stack;
}

Stack InlinedCalls::stack_at(const ptx::Statement& statement) const {
  Stack stack = stack_from(statement.position);
  if (statement.position < 0) return stack;
  const Route& route = *routes_[statement.position];

  // The compiler sometimes drops the chain of calls; the statement before is then the best guess.
  if (route.empty() && !routes_.front()->empty()) {
    int before = statement.position;
    while (routes_[before]->empty()) --before;
    for (Frame& frame : stack_from(before)) {
      frame.guessed = true;
      if (!frame.library) stack.push_back(std::move(frame));
    }
    return stack;
  }

  // The frame to look at is the one in the function that computed the address.
  const auto maker = address_makers_.find(&statement);
  if (maker == address_makers_.end()) return stack;
  const Route& made = *routes_[maker->second->position];
  if (made.empty() || route.empty()) return stack;
  std::size_t inside = route.size() - 1 - std::min({common_start(route, made), made.size() - 1, route.size() - 1});
  for (Frame& frame : stack)
    if (!frame.library) frame.leads = inside-- == 0;
  return stack;
}

}  // namespace bankshot::isa
