#pragma once

#include <string>
#include <vector>

#include "model/facts/costs.hpp"
#include "model/facts/races.hpp"
#include "model/launch_record.hpp"
#include "repair/refusal.hpp"
#include "source/patch.hpp"

// Edits for findings other than bank conflicts. Each function gives those that are safe for every input, the likeliest
// first, or throws Refusal. Only a run shows whether one also cures the finding.
namespace bankshot::repair {

struct Remedy {
  std::string instruction{};  // "add `__syncthreads()` after line 12"
  source::Patch patch{};
};

// `kernel` is the definition of the one that was launched.
std::vector<Remedy> barriers_for(const facts::Race& race, const LaunchRecord& launch, const source::Node& kernel,
                                 const source::Code& code);
std::vector<Remedy> proxy_fences_for(const facts::Race& race, const source::Code& code);

// For the kernel's tensor maps, or for all its parameters that are structures.
Remedy with_grid_constants(const source::Node& kernel, const source::Code& code, bool only_tensor_maps);

// Renames the threads of a block: x becomes y and y becomes x, in the kernel and in its launches.
Remedy with_swapped_axes(const source::Node& kernel, const source::Code& code);

// This one changes the rounding.
Remedy with_float_literals(const Finding& finding, const source::Code& code);

}  // namespace bankshot::repair
