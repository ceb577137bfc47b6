#include "project/sources.hpp"

#include <algorithm>

#include "model/error.hpp"
#include "model/text.hpp"
#include "project/compile_commands.hpp"
#include "project/step.hpp"

namespace bankshot::project {
namespace {

// The inputs and flags of several steps, as those of one command.
class Recipe {
 public:
  void add_input(const fs::path& file) {
    Words& list = toolchain::is_source(file) ? sources_ : linked_;
    if (std::ranges::none_of(list, [&](const std::string& known) { return toolchain::is_same_file(known, file); }))
      list.push_back(file);
  }

  void add_flags(const Step& step) {
    const Words earlier = flags_;
    for (const std::string& flag : step.flags()) {
      if (std::ranges::count(earlier, flag) != 0 || flag == "-x=cu" || is_drivers_library(flag)) continue;
      const std::string macro = flag.substr(0, flag.find('=')) + '=';
      const auto rival =
          std::ranges::find_if(earlier, [&](const std::string& other) { return other.starts_with(macro); });
      if (flag.starts_with("-D") && rival != earlier.end())
        throw Error(format("the project's files are compiled with both {} and {}: name the files and flags yourself",
                           *rival, flag));
      flags_.push_back(flag);
    }
    const std::vector<fs::path> inputs = step.inputs();
    const bool forces_cuda = std::ranges::count(step.flags(), "-x=cu") != 0;
    if (forces_cuda && std::ranges::any_of(inputs, [](const fs::path& input) { return input.extension() != ".cu"; }))
      flags_.emplace_back("-x=cu");
  }

  // What nvcc compiled is compiled again, and comes before any archive that holds it. The rest is linked as it is.
  void add_origins(const fs::path& file, const toolchain::Cache& cache) {
    const std::optional<Step> step = toolchain::is_source(file) ? std::nullopt : step_that_made(file, cache);
    if (step && step->has({"-dlink", "--device-link"})) return;  // which Bankshot's own link does again
    if (!step || step->has({"-shared", "--shared"})) return add_input(file);
    add_flags(*step);
    for (const fs::path& input : step->inputs())
      if (step->tool != Step::Tool::archiver || step_that_made(input, cache)) add_origins(input, cache);
    if (step->tool == Step::Tool::archiver) add_input(file);
  }

  std::size_t source_count() const { return sources_.size(); }

  // The user's own flags come last.
  void apply(runner::ProgramOptions& program) const {
    program.inputs = sources_;
    toolchain::extend(program.inputs, linked_);
    program.nvcc_flags.insert(program.nvcc_flags.begin(), flags_.begin(), flags_.end());
  }

 private:
  static bool is_drivers_library(std::string_view flag) { return flag == "-lc" || flag.starts_with("-lgcc"); }

  Words sources_;
  Words linked_;
  Words flags_;
};

std::string adopt_from_build(runner::ProgramOptions& program) {
  const std::string built = program.inputs.front();
  const toolchain::Cache cache = toolchain::Cache::of_user();
  Recipe recipe;
  recipe.add_origins(built, cache);
  if (recipe.source_count() == 0) return "";
  recipe.apply(program);
  return format("The flags and {} are those from which `bankshot build` made {}.",
                counted(recipe.source_count(), "source"), built);
}

std::string adopt_from_compile_commands(runner::ProgramOptions& program) {
  const fs::path database = compile_commands_near(program.inputs.front());
  const std::vector<Step> steps = database.empty() ? std::vector<Step>() : steps_with(program.inputs.front(), database);
  if (steps.empty()) return "";
  Recipe recipe;
  for (const std::string& input : program.inputs) recipe.add_input(input);
  for (const Step& step : steps) {
    for (const fs::path& input : step.inputs()) recipe.add_input(input);
    recipe.add_flags(step);
  }
  recipe.apply(program);
  return format("The flags of {} are those in {}.", counted(steps.size(), "source"), database.string());
}

}  // namespace

std::string adopt_sources_and_flags(runner::ProgramOptions& program) {
  const std::string& first = program.inputs.at(0);
  if (toolchain::is_source(first)) return program.nvcc_flags.empty() ? adopt_from_compile_commands(program) : "";
  return program.inputs.size() == 1 ? adopt_from_build(program) : "";
}

}  // namespace bankshot::project
