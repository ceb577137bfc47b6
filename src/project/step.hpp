#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "toolchain/cache.hpp"
#include "toolchain/words.hpp"

namespace bankshot::project {

using toolchain::Words;

// One command of a project's own build.
struct Step {
  enum class Tool : std::uint8_t { nvcc, linker, archiver, host_compiler };

  Tool tool = Tool::nvcc;
  fs::path folder{};  // in which it ran
  Words arguments{};

  static Tool tool_named(const fs::path& program);

  // These have absolute paths.
  std::vector<fs::path> inputs() const;  // sources, objects and libraries
  std::vector<fs::path> outputs() const;
  // Those that mean the same to Bankshot's nvcc, each as one word.
  Words flags() const;

  bool has(std::initializer_list<std::string_view> any_of) const;
};

// Remembers the step for as long as its outputs are unchanged and the cache has room.
void record(const Step& step, const toolchain::Cache& cache);
std::optional<Step> step_that_made(const fs::path& file, const toolchain::Cache& cache);

}  // namespace bankshot::project
