#include "repair/project.hpp"

#include <algorithm>
#include <array>

#include "model/library_paths.hpp"
#include "model/names.hpp"
#include "model/text.hpp"

namespace bankshot::repair {
namespace {

constexpr std::size_t most_files = 1000;

// The command line's macros, as source.
std::string definitions_in(const toolchain::NvccFlags& flags) {
  std::string text;
  for (std::string flag : flags.others) {
    if (!flag.starts_with("-D")) continue;
    if (flag.find('=') == std::string::npos) flag += "=1";
    text += format("#define {}\n", flag.replace(flag.find('='), 1, " ").substr(2));
  }
  return text;
}

}  // namespace

binary::Declarations declarations_of(runner::Program& program) {
  const auto& flags = program.flags().others;
  const bool all_are_cuda = std::ranges::any_of(flags, [](const std::string& flag) { return flag.starts_with("-x"); });
  binary::Declarations declarations;
  for (const fs::path& source : program.sources()) {
    if (source.extension() != ".cu" && !all_are_cuda) continue;
    try {
      declarations.read(toolchain::read_file(program.compiler().compile(source, {"-ptx", "-G", "-w"})).value_or(""));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): its arrays are then described as flat
    }
  }
  return declarations;
}

std::unique_ptr<source::Code> code_of(runner::Program& program) {
  const toolchain::NvccFlags& flags = program.flags();
  auto code = std::make_unique<source::Code>();
  code->add("", definitions_in(flags));
  std::vector<fs::path> files = program.sources();
  const std::size_t sources = files.size();
  if (!program.is_prebuilt()) program.executable();
  const std::vector<std::string> libraries = program.library_roots();
  const auto add_header = [&](const fs::path& path) {
    const fs::path header = toolchain::full_path(path);
    if (!is_library(header, libraries) && std::ranges::count(files, header) == 0) files.push_back(header);
  };
  // The compiler knows the headers that come by a macro's name or a flag; the text has those of other builds too.
  for (const fs::path& path : program.is_prebuilt() ? std::set<fs::path>() : program.compiler().files_read()) {
    const auto is_in = [&](const char* place) { return path.string().find(place) != std::string::npos; };
    if (std::ranges::none_of(std::array{"/lib/gcc/", "/lib/clang/", "/usr/local/include/"}, is_in)) add_header(path);
  }

  for (std::size_t next = 0; next < files.size(); ++next) {
    if (next == most_files)
      throw Error(format("the program has more than {} files, the most that are parsed", with_commas(most_files)));
    const fs::path& path = files[next];  // until a header is added
    const source::SourceFile& file = code->add(path, toolchain::read_file(path).value_or(""), next >= sources);
    std::vector<fs::path> folders{path.parent_path()};
    folders.insert(folders.end(), flags.include_folders.begin(), flags.include_folders.end());
    for (const source::Node& node : file.nodes()) {
      if (node.field != "path" || node.text().size() < 2) continue;
      const std::string_view name = node.text().substr(1, node.text().size() - 2);
      std::error_code unreadable;
      const auto folder = std::ranges::find_if(
          folders, [&](const fs::path& any) { return fs::is_regular_file(any / name, unreadable); });
      if (folder != folders.end()) add_header(*folder / name);
    }
  }
  return code;
}

const source::Node* definition_of(const LaunchRecord& launch, const source::Code& code) {
  const std::string name = plain_function_name(launch.symbol);
  std::vector<const source::Node*> functions = code.definitions_of(std::string_view(name).substr(name.rfind(':') + 1));
  const auto is_elsewhere = [&](const source::Node* function) {
    return !spans(function->parent->is("template_declaration") ? *function->parent : *function, launch.source);
  };
  if (functions.size() > 1) std::erase_if(functions, is_elsewhere);
  return functions.size() == 1 && functions.front()->is("function_definition") ? functions.front() : nullptr;
}

}  // namespace bankshot::repair
