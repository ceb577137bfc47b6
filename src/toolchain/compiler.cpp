#include "toolchain/compiler.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <ctime>
#include <ranges>
#include <set>
#include <sstream>

#include "model/digest.hpp"
#include "model/text.hpp"

namespace bankshot::toolchain {
namespace {

using Words = std::vector<std::string>;
using Folders = std::vector<fs::path>;

void extend(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

// nvcc hands its arguments to a shell, between double quotes.
void check_safe_for_nvcc(const std::string& word, const char* dangerous) {
  if (const std::size_t at = word.find_first_of(dangerous); at != std::string::npos) {
    throw Error(format("nvcc cannot be given {}: it would pass the {} in it to a shell", word,
                       word[at] == '\n' ? "line break" : format("character {}", word[at])));
  }
}

std::string safe_path(const fs::path& path) {
  check_safe_for_nvcc(path, "\"$`\\\n");
  return path;
}

// nvcc garbles an apostrophe in a search path, so one that has any goes to the host compiler through the environment.
bool has_apostrophe(const Folders& folders) {
  return std::ranges::any_of(folders,
                             [](const fs::path& folder) { return folder.string().find('\'') != std::string::npos; });
}

// Without the quotes, nvcc would split a folder at its commas.
void add_search_path(Words& arguments, std::string_view flag, const Folders& folders) {
  if (has_apostrophe(folders)) return;
  for (const fs::path& folder : folders) arguments.push_back(format("{}\"{}\"", flag, safe_path(folder)));
}

std::string path_list(const Folders& folders, const char* variable) {
  std::string list = environment_variable(variable).value_or("");
  for (const fs::path& folder : folders | std::views::reverse)
    list = format("{}{}{}", folder.string(), list.empty() ? "" : ":", list);
  return list;
}

// nvcc writes "target : first \", then a file to a line, with a backslash before each space.
Words files_in_make_rule(const std::string& rule) {
  Words files;
  std::istringstream lines(rule.substr(rule.find(':') + 1));
  for (std::string line; std::getline(lines, line);) {
    if (line.ends_with(" \\")) line.resize(line.size() - 2);
    line.erase(0, line.find_first_not_of(' '));
    std::erase(line, '\\');
    if (!line.empty()) files.push_back(fs::absolute(line));
  }
  return files;
}

// Where a new header would be found ahead of one that was included.
Words possible_shadows(const Words& headers, const Folders& search_path) {
  Words shadows;
  for (const std::string& header : headers) {
    for (auto holder = search_path.begin(); holder != search_path.end(); ++holder) {
      const std::string prefix = *holder / "";
      if (!header.starts_with(prefix)) continue;
      for (auto earlier = search_path.begin(); earlier != holder; ++earlier)
        shadows.push_back(*earlier / header.substr(prefix.size()));
    }
  }
  return shadows;
}

bool changed_since(const std::string& path, const timespec& moment) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 &&
         std::pair(status.st_ctim.tv_sec, status.st_ctim.tv_nsec) > std::pair(moment.tv_sec, moment.tv_nsec);
}

// From lines like "x.cu:3: undefined reference to `cufftPlan1d'".
std::set<std::string> undefined_cuda_symbols(const std::string& linker_output) {
  std::set<std::string> symbols;
  std::istringstream lines(linker_output);
  for (std::string line; std::getline(lines, line);) {
    if (line.find("undefined") == std::string::npos) continue;
    if (line.ends_with('\'')) line.pop_back();
    const std::string name =
        line.substr(line.find_last_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") + 1);
    if (is_cuda_name(name)) symbols.insert(name);
  }
  return symbols;
}

// Each is a tail call, so the stand-in sees the user's code as its caller.
std::string refusing_stubs(const std::set<std::string>& symbols) {
  std::string code = "void bankshot_refuse_call(const char* name);\n";
  for (const std::string& symbol : symbols)
    code += format("__attribute__((optimize(\"O2\"))) void {0}(void) {{ bankshot_refuse_call(\"{0}\"); }}\n", symbol);
  return code;
}

[[noreturn]] void fail_to_compile(const fs::path& source, const std::string& diagnostics) {
  constexpr std::string_view unknown_option = "Unknown option ";
  if (const std::size_t at = diagnostics.find(unknown_option); at != std::string::npos) {
    const std::string rest = diagnostics.substr(at + unknown_option.size());
    throw Error(
        format("neither Bankshot nor nvcc has the option {}; --help lists ours", rest.substr(0, rest.find('\n'))));
  }
  const std::string name = source;
  if (const std::string text = read_file(source).value_or("");
      text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    throw Error(format("{} is UTF-16, which nvcc cannot read: save it as UTF-8", name));
  throw CompileError(format("nvcc could not compile {}", name), diagnostics);
}

bool has_extension(const fs::path& path, std::initializer_list<std::string_view> extensions) {
  return std::ranges::find(extensions, path.extension().string()) != extensions.end();
}

}  // namespace

bool is_source(const fs::path& path) { return has_extension(path, {".cu", ".CU", ".cpp", ".cc", ".cxx", ".c"}); }

bool is_object(const fs::path& path) { return has_extension(path, {".o", ".a", ".so"}); }

Compiler::Compiler(NvccFlags flags, const std::string& architecture, Cache cache)
    : flags_(std::move(flags)), cache_(std::move(cache)), nvcc_(find_nvcc(cache_)) {
  safe_path(folder_.path());
  for (const std::string& flag : flags_.others) check_safe_for_nvcc(flag, "$`\n");

  // Unlike -arch=sm_90a, this does not compile everything a second time for plain sm_90.
  const std::string number = architecture.substr(architecture.find('_') + 1);
  if (!flags_.sets_code) {
    target_ = {format("-gencode=arch=compute_{0},code=[sm_{0},compute_{0}]", number)};
  } else if (!flags_.architecture.empty()) {
    target_ = {"-arch=" + flags_.architecture};
  }

  const auto add_unless_given = [&](const fs::path& folder, const fs::path& marker) {
    const auto holds_marker = [&](const fs::path& given) { return fs::exists(given / marker); };
    if (!folder.empty() && std::ranges::none_of(flags_.include_folders, holds_marker))
      flags_.include_folders.push_back(folder);
  };
  add_unless_given(find_cute_headers(), "cute/layout.hpp");
  add_unless_given(find_bankshot_headers(), "bankshot/bankshot.h");

  // So that the program finds the user's shared libraries where the linker did.
  if (!flags_.library_folders.empty()) environment_["LD_RUN_PATH"] = path_list(flags_.library_folders, "LD_RUN_PATH");
  flags_.library_folders.push_back(nvcc_.toolkit / "lib");
  if (const fs::path stand_in = find_stand_in(); !stand_in.empty())
    flags_.library_folders.push_back(stand_in.parent_path());
  if (has_apostrophe(flags_.include_folders)) environment_["CPATH"] = path_list(flags_.include_folders, "CPATH");
  if (has_apostrophe(flags_.library_folders))
    environment_["LIBRARY_PATH"] = path_list(flags_.library_folders, "LIBRARY_PATH");
}

fs::path Compiler::compile(const fs::path& source, const Words& mode) {
  const fs::path file = full_path(source);
  Words arguments = mode;
  extend(arguments, target_);
  arguments.emplace_back("-Xcompiler=-g1");  // so that a refused call can be placed
  if (file.extension() == ".CU") arguments.emplace_back("-x=cu");
  if (!flags_.sets_standard && file.extension() != ".c") arguments.emplace_back("-std=c++17");
  add_search_path(arguments, "-I", flags_.include_folders);
  extend(arguments, flags_.others);
  arguments.push_back(safe_path(file));

  return product(recipe_for(arguments), "code.o", [&](const fs::path& output) {
    const fs::path rule = output.parent_path() / "code.d";
    const ToolResult result = run_nvcc(arguments, {"-o", output, "-MD", "-MT", "target", "-MF", rule});
    if (!result.succeeded) fail_to_compile(source, result.output);
    Words inputs = files_in_make_rule(read_file(rule).value_or(""));
    inputs.push_back(file);
    std::vector search_path{file.parent_path()};
    search_path.insert(search_path.end(), flags_.include_folders.begin(), flags_.include_folders.end());
    extend(inputs, possible_shadows(inputs, search_path));
    return inputs;
  });
}

Words Compiler::link_flags() const {
  Words arguments = target_;
  std::ranges::copy_if(flags_.others, std::back_inserter(arguments),
                       [](const std::string& flag) { return !flag.starts_with("-x="); });
  add_search_path(arguments, "-L", flags_.library_folders);
  for (const std::string& library : flags_.libraries) arguments.push_back("-l" + library);
  return arguments;
}

fs::path Compiler::link_natively(const std::vector<fs::path>& objects) {
  fs::path program = folder_ / "native";
  Words arguments = link_flags();
  for (const fs::path& object : objects) arguments.push_back(safe_path(full_path(object)));
  ToolResult result = run_nvcc(arguments, {"-o", program});
  // The libraries that the stand-in replaces need not be installed for a program that does not call them.
  if (!result.succeeded) result = run_nvcc(arguments, {"-o", program, "-lcublas", "-lcuda"});
  if (!result.succeeded) throw CompileError("nvcc could not link the program for the GPU", result.output);
  return program;
}

fs::path Compiler::link(const std::vector<fs::path>& objects, const fs::path& stand_in, const std::string& name) {
  Words arguments = link_flags();
  arguments.emplace_back("-cudart=shared");  // with `none`, nvcc would not link device code either
  Words inputs{stand_in};
  for (const fs::path& folder : flags_.library_folders)
    for (const std::string& library : flags_.libraries)
      extend(inputs, {folder / format("lib{}.a", library), folder / format("lib{}.so", library)});

  // Objects of ours lie in a new folder each time, so it is their contents that name them.
  std::string recipe = recipe_for(arguments) + stand_in.string();
  for (const fs::path& object : objects) {
    recipe += format(" {}", digest_of(read_file(object).value_or("")));
    arguments.push_back(safe_path(full_path(object)));
  }
  // The stand-in tells CUDA 12's calls from 13's by their symbol versions, which only the real library can give them.
  const bool is_cuda_12 = nvcc_.version.starts_with("12.");
  if (is_cuda_12) arguments.emplace_back("-lcudart");
  arguments.push_back("-l:" + stand_in.filename().string());

  const fs::path program = product(recipe, name, [&](const fs::path& output) {
    // NVIDIA's wheel has no file of the name that -lcudart looks for.
    if (!is_cuda_12) fs::create_symlink(stand_in, output.parent_path() / "libcudart.so");
    add_search_path(arguments, "-L", {output.parent_path()});
    ToolResult result = run_nvcc(arguments, {"-o", output});
    if (const auto missing = undefined_cuda_symbols(result.output); !result.succeeded && !missing.empty()) {
      const fs::path stubs = output.parent_path() / "stubs.c";
      write_file(stubs, refusing_stubs(missing));
      result = run_nvcc(arguments, {"-o", output, stubs});
    }
    if (result.output.find("undefined reference to `main'") != std::string::npos)
      throw Error(
          format("{} has no main(): add one that launches the kernels, or call bankshot.analyze from Python", name));
    if (!result.succeeded) throw CompileError(format("nvcc could not link {}", name), result.output);
    return inputs;
  });
  fs::permissions(program, fs::perms::owner_all);
  return program;
}

// `make` writes the product and returns the files that went into it.
fs::path Compiler::product(const std::string& recipe, const fs::path& name,
                           const std::function<Words(const fs::path&)>& make) {
  fs::path output = folder_ / std::to_string(products_++) / name;
  fs::create_directory(output.parent_path());
  if (const auto known = cache_.find(recipe)) {
    write_file(output, *known);
    return output;
  }
  timespec start{};
  clock_gettime(CLOCK_REALTIME, &start);
  const Words inputs = make(output);
  const auto bytes = read_file(output);
  if (!bytes) throw Error("nvcc made nothing that can be run: leave out flags that choose what it makes");
  if (std::ranges::none_of(inputs, [&](const std::string& input) { return changed_since(input, start); }))
    cache_.keep(recipe, inputs, *bytes);
  return output;
}

std::string Compiler::recipe_for(const Words& arguments) const {
  std::string recipe = format("{}\n{}\n", nvcc_.toolkit.string(), nvcc_.version);
  for (const std::string& argument : arguments) recipe += argument + '\n';
  for (const auto& [name, value] : environment_) recipe += value + '\n';
  for (const char* name :
       {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"})
    recipe += environment_variable(name).value_or("") + '\n';
  // Any of these may name a file.
  return flags_.others.empty() ? recipe : recipe + fs::current_path().string();
}

ToolResult Compiler::run_nvcc(Words arguments, const Words& more) const {
  arguments.insert(arguments.begin(), nvcc_.program);
  extend(arguments, more);
  Process process{std::move(arguments), environment_};
  process.environment["TMPDIR"] = folder_.path();
  ToolResult result = run_tool(std::move(process));
  // nvcc does not always say so itself.
  if (constexpr std::uintmax_t little = 16 << 20; !result.succeeded && fs::space(folder_.path()).available < little)
    result.output += format("There is almost no space left in {}; TMPDIR chooses another place.\n",
                            folder_.path().parent_path().string());
  return result;
}

}  // namespace bankshot::toolchain
