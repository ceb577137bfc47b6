#include "repair/load_check.hpp"

#include <algorithm>

namespace bankshot::repair {
namespace {

// Code that is not optimised runs some thirty times as many instructions.
constexpr std::uint64_t most_instructions = 2'000'000;  // of the optimised run, beyond which blocks are sampled
constexpr std::uint64_t sampled_blocks = 16;
constexpr std::size_t launches_per_kernel = 4;

bool has_completed(const std::optional<Evidence>& run, std::size_t launch) {
  return run && launch < run->launches.size() && run->launches[launch].completed;
}

bool agree(const std::optional<Evidence>& one, const std::optional<Evidence>& other, std::size_t launch) {
  return has_completed(one, launch) && has_completed(other, launch) &&
         one->launches[launch].flow.origins == other->launches[launch].flow.origins;
}

}  // namespace

std::optional<Evidence> LoadCheck::run(const source::Texts& texts) {
  try {
    return workspace_.run_unoptimised(texts, extent_);
  } catch (const toolchain::CompileError&) {
    return std::nullopt;
  }
}

// Sampling spoils a program's results, so it may stop before the launch that matters.
void LoadCheck::run_unpatched(const Evidence& original, std::size_t launches) {
  std::uint64_t instructions = 0;
  for (std::size_t launch = 0; launch < launches; ++launch) instructions += original.launches[launch].instructions;
  extent_ = {launches, instructions > most_instructions ? sampled_blocks : 0};
  baseline_ = run(unpatched_);
  if (extent_.blocks == 0 || !baseline_ || has_completed(baseline_, launches - 1)) return;
  extent_.blocks = 0;
  baseline_ = run(unpatched_);
}

std::map<std::size_t, std::string> LoadCheck::changes_in(const source::Texts& patched, const Evidence& original,
                                                         const std::set<std::size_t>& doubtful) {
  std::vector<std::size_t> launches;
  std::map<std::size_t, std::size_t> taken;  // by kernel
  for (const std::size_t launch : doubtful)
    if (taken[original.launches[launch].kernel]++ < launches_per_kernel) launches.push_back(launch);
  if (launches.empty()) return {};
  if (extent_.launches <= launches.back()) run_unpatched(original, launches.back() + 1);

  const auto all_agree = [&](const std::optional<Evidence>& other) {
    return std::ranges::all_of(launches, [&](std::size_t launch) { return agree(baseline_, other, launch); });
  };
  std::optional<Evidence> theirs = baseline_ ? run(patched) : std::nullopt;
  if (all_agree(theirs)) return {};
  std::optional<Evidence> repeated = theirs ? run(unpatched_) : std::nullopt;
  // Blocks on several threads make their atomics in any order.
  if (repeated && !all_agree(repeated) && workspace_.use_one_thread()) {
    baseline_ = run(unpatched_);
    theirs = run(patched);
    repeated = run(unpatched_);
  }

  std::map<std::size_t, std::string> changes;
  for (const std::size_t launch : launches) {
    if (agree(baseline_, theirs, launch)) continue;
    changes[launch] = !theirs || !has_completed(baseline_, launch)
                          ? "its loads cannot be checked, since the program does not build or run with -Xcicc=-O0"
                      : agree(baseline_, repeated, launch)
                          ? "a load then reads what another store wrote"
                          : "it cannot be checked, since two runs of the unchanged program use shared memory "
                            "differently; give the program fixed inputs, such as a constant seed";
  }
  return changes;
}

}  // namespace bankshot::repair
