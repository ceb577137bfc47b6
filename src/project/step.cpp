#include "project/step.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "model/text.hpp"
#include "toolchain/compiler.hpp"

namespace bankshot::project {
namespace {

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// A flag with its value, or with no name a file.
struct Argument {
  std::string name;
  std::string value;
};

bool takes_next_word(Step::Tool tool, std::string_view flag) {
  if (tool == Step::Tool::nvcc) return toolchain::nvcc_flag_takes_next_word(flag);
  return is_among(flag, {"-o", "-I", "-D", "-U", "-L", "-l", "-x", "-isystem", "-include", "-MF", "-MT", "-MQ",
                         "-plugin", "-dynamic-linker", "-soname", "-rpath", "-rpath-link"});
}

Argument split(const std::string& flag) {
  for (const std::string_view name : {"-I", "-L", "-D", "-U"})
    if (flag.starts_with(name)) return {std::string(name), flag.substr(flag.size() > 2 && flag[2] == '=' ? 3 : 2)};
  const std::size_t equals = flag.find('=');
  return {flag.substr(0, equals), equals == std::string::npos ? "" : flag.substr(equals + 1)};
}

std::vector<Argument> parsed(const Step& step) {
  std::vector<Argument> all;
  for (auto word = step.arguments.begin(); word != step.arguments.end(); ++word) {
    if (!word->starts_with('-')) {
      all.push_back({"", *word});
    } else if (takes_next_word(step.tool, *word) && word + 1 != step.arguments.end()) {
      all.push_back({*word, word[1]});
      ++word;
    } else {
      all.push_back(split(*word));
    }
  }
  return all;
}

// What the compiler driver adds to every link.
bool is_toolchains_own(const fs::path& file) {
  const std::string name = file.filename();
  return name.starts_with("crt") || name == "Scrt1.o" || name.starts_with("libcuda") || name.starts_with("libcublas");
}

bool is_wanted(Step::Tool tool, const std::string& name) {
  if (tool != Step::Tool::nvcc) return is_among(name, {"-I", "-D", "-U", "-isystem", "-L"}) || name.starts_with("-l");
  return !is_among(name, {"-o", "--output-file", "-c", "--compile", "-MD", "-MMD", "-MP", "-MF", "-MT", "-lineinfo",
                          "--generate-dependencies-with-compile", "--dependency-output", "-dlink", "--device-link"});
}

std::string recipe_for(const fs::path& output) { return "step that made " + fs::weakly_canonical(output).string(); }

}  // namespace

Step::Tool Step::tool_named(const fs::path& program) {
  std::string name = program.filename();
  name.erase(0, name.rfind('-') + 1);
  if (name == "nvcc") return Tool::nvcc;
  return name == "ar" ? Tool::archiver : name.starts_with("ld") ? Tool::linker : Tool::host_compiler;
}

bool Step::has(std::initializer_list<std::string_view> any_of) const {
  return std::ranges::any_of(arguments, [&](const std::string& word) { return is_among(word, any_of); });
}

std::vector<fs::path> Step::inputs() const {
  std::vector<fs::path> files;
  for (const auto& [name, value] : parsed(*this)) {
    const bool is_code = toolchain::is_source(value) || toolchain::is_object(value);
    if (name.empty() && is_code && (toolchain::is_source(value) || !is_toolchains_own(value)))
      files.push_back((folder / value).lexically_normal());
  }
  if (tool == Tool::archiver && !files.empty()) files.erase(files.begin());
  return files;
}

std::vector<fs::path> Step::outputs() const {
  for (const auto& [name, value] : parsed(*this)) {
    const bool is_archive = tool == Tool::archiver && name.empty() && value.ends_with(".a");
    if (is_archive || name == "-o" || name == "--output-file") return {folder / value};
  }
  if (tool == Tool::archiver || has({"-E", "-M", "-MM", "-ptx", "--ptx", "-cubin", "--cubin", "-fatbin", "--fatbin"}))
    return {};
  if (!has({"-c", "--compile", "-dc", "--device-c"})) return {folder / "a.out"};
  std::vector<fs::path> objects = inputs();
  for (fs::path& object : objects) object = folder / object.filename().replace_extension(".o");
  return objects;
}

Words Step::flags() const {
  Words all;
  for (auto [name, value] : parsed(*this)) {
    if (name.empty() || tool == Tool::archiver || !is_wanted(tool, name)) continue;
    if (is_among(name, {"-I", "-L", "-isystem", "-include", "--include-path", "--library-path", "--system-include",
                        "--pre-include"}))
      value = (folder / value).lexically_normal();
    if (name == "-dc" || name == "--device-c") name = "-rdc=true";
    all.push_back(
        format("{}{}{}", name, value.empty() || is_among(name, {"-I", "-L", "-D", "-U", "-l"}) ? "" : "=", value));
  }
  return all;
}

// An archive is indexed after it is made, so its contents say nothing of how it was.
void record(const Step& step, const toolchain::Cache& cache) {
  std::string bytes;
  nlohmann::json::to_msgpack({step.tool, step.folder.string(), step.arguments}, bytes);
  for (const fs::path& output : step.outputs())
    cache.keep(recipe_for(output), step.tool == Step::Tool::archiver ? Words{} : Words{output}, bytes);
}

std::optional<Step> step_that_made(const fs::path& file, const toolchain::Cache& cache) {
  const auto bytes = cache.find(recipe_for(fs::absolute(file)));
  if (!bytes) return std::nullopt;
  const auto parts = nlohmann::json::from_msgpack(*bytes);
  return Step{parts.at(0).get<Step::Tool>(), parts.at(1).get<std::string>(), parts.at(2).get<Words>()};
}

}  // namespace bankshot::project
