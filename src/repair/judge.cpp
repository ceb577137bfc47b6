#include "repair/judge.hpp"

#include <algorithm>

#include "model/facts/costs.hpp"
#include "model/text.hpp"

namespace bankshot::repair {
namespace {

constexpr double least_occupancy_kept = 0.75;
constexpr double most_wavefronts_kept = 0.67;
// A multiprocessor serves one wavefront, or issues four instructions, in a cycle.
constexpr double instructions_per_wavefront = 4;
constexpr double noise = 0.01;

}  // namespace

std::optional<std::string> Baseline::change_in(const Evidence& patched, std::size_t launch) const {
  if (launch >= patched.launches.size()) return "the program stops early";
  for (auto bug = patched.bugs.lower_bound({launch, {}}); bug != patched.bugs.end() && bug->first.first == launch;
       ++bug)
    if (!original.bugs.contains(bug->first)) return format("it has a new {} finding", name_of(bug->second.kind));
  const DataFlow &was = original.launches[launch].flow, &is = patched.launches[launch].flow;
  const DataFlow again = launch < repeated.launches.size() ? repeated.launches[launch].flow : DataFlow{};
  if (!patched.launches[launch].completed) return "the launch does not run to its end";
  if (is.values != was.values && again.values == was.values) return "the kernel then computes other values";
  return std::nullopt;
}

std::optional<std::string> Baseline::change_in(const Evidence& patched) const {
  if (patched.launches.size() != original.launches.size()) return "the program then makes another number of launches";
  if (patched.exit_code != original.exit_code)
    return format("the program then exits with status {}", patched.exit_code);
  for (const auto& [key, bug] : patched.bugs)
    if (!original.bugs.contains(key)) return format("it has a new {} finding", name_of(bug.kind));
  for (const auto& [name, printout] : original.outputs) {
    if (!repeated.outputs.contains(name)) continue;
    const Printout theirs = patched.outputs.contains(name) ? patched.outputs.at(name) : Printout();
    if (const auto line = Printout::first_change(printout, repeated.outputs.at(name), theirs))
      return format("it changes line {} of {}", *line, name);
  }
  return std::nullopt;
}

std::optional<std::string> Baseline::any_change_in(const Evidence& patched) const {
  for (std::size_t launch = 0; launch < original.launches.size(); ++launch)
    if (auto change = change_in(patched, launch)) return change;
  return change_in(patched);
}

bool Baseline::repeats() const {
  return std::ranges::equal(original.launches, repeated.launches, {}, &Evidence::Launch::flow, &Evidence::Launch::flow);
}

// People shrink their inputs for the CPU. A few blocks mostly wait, for their code too, so they show what a patch adds
// and little of what it saves. The counts speak for the full grid.
bool is_predicted_slower(const Evidence::Launch& before, const Evidence::Launch& after) {
  constexpr double rounding = 0.001;
  constexpr double margin_per_saving = 0.04;
  const auto saved = [](std::uint64_t was, std::uint64_t is) {
    return is < was ? 1 - static_cast<double>(is) / static_cast<double>(was) : 0;
  };
  const double saving =
      std::max(saved(before.shared.wavefronts, after.shared.wavefronts), saved(before.sectors, after.sectors));
  const double margin =
      std::clamp(before.is_small ? margin_per_saving * saving : 0, rounding, facts::least_share_to_matter);
  return before.microseconds > 0 && after.microseconds > before.microseconds * (1 + margin);
}

Cost cost_of(const Evidence::Launch& before, const Evidence::Launch& after) {
  using enum Cost::Kind;
  const double saved = static_cast<double>(before.shared.wavefronts) - static_cast<double>(after.shared.wavefronts);
  const double added = static_cast<double>(after.instructions) - static_cast<double>(before.instructions);
  if (saved < 0 || after.shared.conflicts > before.shared.conflicts)
    return {too_high, "it adds wavefronts or conflicts"};
  if (after.spilled_bytes > before.spilled_bytes) return {too_high, "it spills registers"};
  if (added > instructions_per_wavefront * saved + noise * static_cast<double>(before.instructions)) {
    return {too_high, format("it adds {} instructions to save {} wavefronts",
                             with_commas(after.instructions - before.instructions),
                             with_commas(before.shared.wavefronts - after.shared.wavefronts))};
  }
  if (is_predicted_slower(before, after))
    return {too_high, format("it is predicted slower, {:.2f} µs for {:.2f},", after.microseconds, before.microseconds)};
  if (after.occupancy >= before.occupancy) return {};
  const bool pays = after.occupancy >= least_occupancy_kept * before.occupancy &&
                    static_cast<double>(after.shared.wavefronts) <=
                        most_wavefronts_kept * static_cast<double>(before.shared.wavefronts);
  return {pays ? occupancy : too_high,
          format("it lowers the occupancy from {:.0f}% to {:.0f}%", before.occupancy, after.occupancy)};
}

}  // namespace bankshot::repair
