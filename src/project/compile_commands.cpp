#include "project/compile_commands.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "model/error.hpp"
#include "model/text.hpp"

namespace bankshot::project {
namespace {

Step step_in(const nlohmann::json& entry) {
  Words words = entry.contains("arguments") ? entry.at("arguments").get<Words>()
                                            : toolchain::words_of(entry.at("command").get<std::string>(), "\"'");
  // A launcher such as ccache may come first.
  const auto nvcc = std::ranges::find(words, Step::Tool::nvcc, Step::tool_named);
  const bool is_nvcc = nvcc != words.end();
  if (!words.empty()) words.erase(words.begin(), (is_nvcc ? nvcc : words.begin()) + 1);
  return {is_nvcc ? Step::Tool::nvcc : Step::Tool::host_compiler, entry.at("directory").get<std::string>(), words};
}

// CMake puts a target's objects in CMakeFiles/NAME.dir/.
std::string target_of(const Step& step) {
  const std::vector<fs::path> outputs = step.outputs();
  const std::string output = outputs.empty() ? "" : outputs.front();
  return output.substr(0, output.find(".dir/"));
}

}  // namespace

fs::path compile_commands_near(const fs::path& source) {
  for (fs::path folder = toolchain::full_path(source); folder.has_relative_path();) {
    folder = folder.parent_path();
    std::error_code unreadable;
    for (const char* name : {"compile_commands.json", "build/compile_commands.json"})
      if (fs::is_regular_file(folder / name, unreadable)) return folder / name;
  }
  return {};
}

std::vector<Step> steps_with(const fs::path& source, const fs::path& compile_commands) try {
  std::vector<Step> steps;
  for (const nlohmann::json& entry : nlohmann::json::parse(toolchain::read_file(compile_commands).value_or("")))
    steps.push_back(step_in(entry));
  const auto own = std::ranges::find_if(steps, [&](const Step& step) {
    return std::ranges::any_of(step.inputs(),
                               [&](const fs::path& input) { return toolchain::is_same_file(input, source); });
  });
  if (own == steps.end()) return {};
  const std::string target = target_of(*own);
  std::erase_if(steps, [&](const Step& step) { return target_of(step) != target; });
  for (Step& step : steps) step.arguments = toolchain::with_options_files_read(step.arguments, step.folder);
  return steps;
} catch (const nlohmann::json::exception& error) {
  throw Error(format("cannot read {}: {}", compile_commands.string(), error.what()));
}

}  // namespace bankshot::project
