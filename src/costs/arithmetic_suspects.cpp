#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <tuple>
#include <utility>

#include "costs/suspects.hpp"
#include "model/facts/costs.hpp"

namespace bankshot::costs {
namespace {

using Operation = facts::SlowArithmetic::Operation;

constexpr double least_double_share = 0.05;
constexpr double least_slow_share = 0.25;
constexpr double least_gain_of_float_division = 0.2, least_gain_of_others = 0.1;
constexpr std::size_t most_other_places = 3;

bool has(const ptx::Statement& statement, std::string_view part) {
  return statement.opcode.find(part) != std::string::npos;
}

bool converts(const ptx::Statement& statement, std::string_view types) {
  return statement.mnemonic() == "cvt" && statement.opcode.ends_with(types);
}

bool moves_doubles(const Site& site) {
  return site.kind != AccessKind::none && site.opcode.ends_with(".f64") && site.space != Space::local;
}

std::optional<Operation> division_in(const ptx::Statement& statement) {
  if (statement.mnemonic() != "div" && statement.mnemonic() != "rem") return std::nullopt;
  if (has(statement, ".f32") || has(statement, ".f64"))
    return has(statement, ".approx") || has(statement, ".full") ? std::nullopt
                                                                : std::optional(Operation::float_division);
  return statement.operands.back().kind == ptx::Operand::Kind::name ? std::optional(Operation::integer_division)
                                                                    : std::nullopt;
}

// The math library leaves no name in the PTX. pow is known by its test for an odd exponent, which stands at the same
// place of the source as the rounding in its exponential or, for doubles, as the call that does the rest.
std::map<int, int> lines_of_pow(const lowering::KernelCode& code) {
  std::map<int, int> lines;  // each with the line of that test
  for (const auto& [syntax, body] : code.functions) {
    std::map<std::tuple<int, int, int>, std::vector<const ptx::Statement*>> places;
    for (const ptx::Statement& statement : body.statements) {
      if (statement.position < 0) continue;
      const ptx::Position& place = body.positions[statement.position];
      places[{place.file, place.line, place.column}].push_back(&statement);
    }
    for (const auto& [place, statements] : places) {
      const auto test = std::ranges::find_if(statements, [](const ptx::Statement* statement) {
        return statement->opcode == "cvt.rzi.f32.f32" || statement->opcode == "cvt.rzi.f64.f64";
      });
      const bool has_exponential = std::ranges::any_of(statements, [](const ptx::Statement* statement) {
        return statement->opcode == "cvt.rni.f32.f32" ||
               std::ranges::count(statement->operands, "__internal_accurate_pow", &ptx::Operand::name) != 0;
      });
      if (test == statements.end() || !has_exponential) continue;
      for (const ptx::Statement* statement : statements) lines[statement->line] = (*test)->line;
    }
  }
  if (lines.empty()) return lines;
  for (const auto& [syntax, body] : code.functions)
    if (syntax->name == "__internal_accurate_pow")
      for (const ptx::Statement& statement : body.statements) lines.emplace(statement.line, lines.begin()->second);
  return lines;
}

}  // namespace

void find_stray_doubles(const Profile& profile, std::vector<Suspect>& suspects) {
  Group doubles;
  double widenings = 0, narrowings = 0;
  for (const auto& [number, line] : profile.lines()) {
    if (line.double_instructions == 0) continue;
    doubles.add(number, line.double_instructions);
    if (converts(*line.statement, ".f64.f32")) widenings += line.double_instructions;
    if (converts(*line.statement, ".f32.f64")) narrowings += line.double_instructions;
  }
  // Doubles in memory are meant, and so is a double that sums many floats.
  if (narrowings == 0 || 4 * narrowings < widenings || profile.share_of(doubles.weight) < least_double_share) return;
  if (std::ranges::any_of(profile.launch.kernel.sites, moves_doubles)) return;

  std::map<std::vector<SourceLocation>, Group> places;
  for (const auto& [number, line] : profile.lines())
    if (converts(*line.statement, ".f32.f64"))
      places[user_lines(profile.stack_at(number))].add(number, line.instructions);
  std::multimap<double, Stack, std::greater<>> stacks;
  for (const auto& [place, group] : places) stacks.emplace(group.weight, profile.stack_at(group.heaviest));

  facts::StrayDouble facts{profile.share_of(doubles.weight)};
  for (auto other = std::next(stacks.begin()); other != stacks.end() && facts.other_places.size() < most_other_places;
       ++other)
    facts.other_places.push_back(other->second);
  suspects.push_back(
      {finding_in(stacks.begin()->second, FindingKind::fp64, facts), cure_by({timing::Cause::fp64, doubles.lines})});
}

void find_slow_arithmetic(const Profile& profile, std::vector<Suspect>& suspects) {
  const std::map<int, int> powers = lines_of_pow(profile.code);
  struct Slow {
    int shown = 0;  // the line whose stack stands for it
    int line = 0;
    double instructions = 0;
  };
  std::map<Operation, std::vector<Slow>> operations;
  for (const auto& [number, line] : profile.lines()) {
    if (const auto power = powers.find(number); power != powers.end())
      operations[Operation::power].push_back({power->second, number, line.instructions});
    else if (const auto division = division_in(*line.statement))
      operations[*division].push_back({number, number, line.instructions});
  }

  for (const auto& [operation, uses] : operations) {
    Group all;
    for (const Slow& use : uses) all.add(use.line, use.instructions);
    if (profile.share_of(all.weight) < least_slow_share) continue;

    std::map<std::vector<SourceLocation>, Group> places;
    std::map<int, Stack> stacks;
    for (const Slow& use : uses) {
      if (!stacks.contains(use.shown)) stacks[use.shown] = profile.stack_at(use.shown);
      // nvcc makes a `rem` of `x - x / n * n`, on the line of the subtraction, where no division may be written.
      const bool is_remainder = profile.lines().at(use.line).statement->mnemonic() == "rem";
      places[user_lines(stacks[use.shown])].add(use.shown, use.instructions / (is_remainder ? 2 : 1));
    }
    const auto worst = std::ranges::max_element(places, {}, [](const auto& place) { return place.second.weight; });
    facts::SlowArithmetic facts{operation, profile.share_of(all.weight)};
    for (const auto& [place, group] : places)
      if (place != worst->first && !place.empty() && facts.other_places.size() < most_other_places)
        facts.other_places.push_back(stacks[group.heaviest]);
    suspects.push_back({finding_in(stacks[worst->second.heaviest], FindingKind::slow_arithmetic, facts),
                        cure_by({timing::Cause::slow_arithmetic, all.lines}),
                        operation == Operation::float_division ? least_gain_of_float_division : least_gain_of_others});
  }
}

}  // namespace bankshot::costs
