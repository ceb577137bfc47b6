#include "toolchain/compiler.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <ctime>
#include <ranges>
#include <sstream>

#include "model/digest.hpp"
#include "model/text.hpp"
#include "toolchain/dependencies.hpp"
#include "toolchain/refusing_stubs.hpp"

namespace bankshot::toolchain {
namespace {

using Folders = std::vector<fs::path>;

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

bool changed_since(const std::string& path, const timespec& moment) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 &&
         std::pair(status.st_ctim.tv_sec, status.st_ctim.tv_nsec) > std::pair(moment.tv_sec, moment.tv_nsec);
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

// Those of NVIDIA's libraries that do work on the host are linked after all, for the symbols that they have.
void add_host_libraries(Words& arguments, std::set<std::string>& missing, const fs::path& toolkit, Folders folders) {
  for (const std::string name : {"cusparse", "nvJitLink", "nvrtc"}) {
    const auto is_its_own = [&](const std::string& symbol) {
      return symbol.starts_with(name) && !symbol.starts_with("cusparseLt");
    };
    if (!fs::exists(toolkit / "lib64" / format("lib{}.so", name)) || std::erase_if(missing, is_its_own) == 0) continue;
    arguments.push_back("-l" + name);
    folders.push_back(toolkit / "lib64");
    add_search_path(arguments, "-Xlinker=-rpath=", std::exchange(folders, {}));
  }
}

bool has_extension(const fs::path& path, std::initializer_list<std::string_view> extensions) {
  return std::ranges::find(extensions, path.extension().string()) != extensions.end();
}

}  // namespace

bool is_source(const fs::path& path) { return has_extension(path, {".cu", ".CU", ".cpp", ".cc", ".cxx", ".c"}); }

bool is_object(const fs::path& path) { return has_extension(path, {".o", ".a", ".so"}); }

Compiler::Compiler(NvccFlags flags, const Target& target, Cache cache)
    : flags_(std::move(flags)), target_(target), cache_(std::move(cache)), nvcc_(find_nvcc(cache_)) {
  safe_path(folder_.path());
  for (const std::string& flag : flags_.others) check_safe_for_nvcc(flag, "$`\n");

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
  arguments.push_back(target_.nvcc_flag());
  // So that a call can be placed. From DWARF 5, addr2line gives templates the name of a temporary file.
  arguments.emplace_back("-Xcompiler=-gdwarf-4,-g1");
  // Beside NVIDIA's nvcc wheel lies whichever runtime another package has pinned, and CCCL would refuse a newer one.
  if ((nvcc_.toolkit / "").string().ends_with("/nvidia/cu13/"))
    arguments.emplace_back("-DCCCL_DISABLE_CTK_COMPATIBILITY_CHECK");
  if (file.extension() == ".CU") arguments.emplace_back("-x=cu");
  if (!flags_.sets_standard && file.extension() != ".c") arguments.emplace_back("-std=c++17");
  add_search_path(arguments, "-I", flags_.include_folders);
  extend(arguments, flags_.others);
  arguments.push_back(safe_path(file));

  return product(recipe_for(arguments), "code.o", [&](const fs::path& output) {
    const fs::path rule = output.parent_path() / "code.d";
    const ToolResult result = run_nvcc(arguments, {"-o", output, "-MD", "-MT", "target", "-MF", rule});
    if (!result.succeeded) fail_to_compile(source, result.output);
    Words files{file};
    extend(files, files_in_make_rule(read_file(rule).value_or("")));
    const Folders libraries{
        "/usr/include",     "/usr/local/include", "/usr/lib", nvcc_.toolkit / "include", nvcc_.toolkit / "targets",
        find_cute_headers()};
    return Made{result.output, files, dependencies_of_compiling(files, flags_, libraries)};
  });
}

Words Compiler::link_flags() const {
  Words arguments{target_.nvcc_flag()};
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
  std::optional<Words> dependencies = dependencies_of_linking(flags_);

  // Objects of ours lie in a new folder each time, so it is their contents that name them.
  std::string recipe = recipe_for(arguments) + identity_of(stand_in);
  for (const fs::path& object : objects) {
    recipe += format(" {}", digest_of(read_file(object).value_or("")));
    arguments.push_back(safe_path(full_path(object)));
    if (object.extension() != ".o") dependencies.reset();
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
    if (auto missing = undefined_cuda_symbols(result.output); !result.succeeded && !missing.empty()) {
      add_host_libraries(arguments, missing, nvcc_.toolkit, flags_.library_folders);
      const fs::path stubs = output.parent_path() / "stubs.c";
      write_file(stubs, refusing_stubs(missing));
      result = run_nvcc(arguments, {"-o", output, stubs});
    }
    if (result.output.find("undefined reference to `main'") != std::string::npos)
      throw Error(
          format("{} has no main(): add one that launches the kernels, or call bankshot.analyze from Python", name));
    if (!result.succeeded) throw CompileError(format("nvcc could not link {}", name), result.output);
    return Made{.warnings = result.output, .dependencies = dependencies};
  });
  fs::permissions(program, fs::perms::owner_all);
  return program;
}

std::string Compiler::warnings_of(const fs::path& product) const {
  const std::scoped_lock lock(mutex_);
  const auto found = made_.find(product);
  return found == made_.end() ? "" : found->second.warnings;
}

bool Compiler::has_read(const fs::path& file) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(made_, [&](const auto& entry) {
    return std::ranges::any_of(entry.second.files_read,
                               [&](const std::string& read) { return is_same_file(read, file); });
  });
}

std::set<fs::path> Compiler::files_read() const {
  const std::scoped_lock lock(mutex_);
  std::set<fs::path> files;
  for (const auto& [product, made] : made_) files.insert(made.files_read.begin(), made.files_read.end());
  return files;
}

// `make` writes the product. In the cache it follows its warnings and the files that were read, each ended by a zero.
fs::path Compiler::product(const std::string& recipe, const fs::path& name,
                           const std::function<Made(const fs::path&)>& make) {
  fs::path output = folder_ / std::to_string(products_++) / name;
  fs::create_directory(output.parent_path());
  Made made;
  if (const auto known = cache_.find(recipe)) {
    const std::size_t files = known->find('\0') + 1, bytes = known->find('\0', files) + 1;
    made = {known->substr(0, files - 1), split_at(known->substr(files, bytes - 1 - files), "\n")};
    write_file(output, std::string_view(*known).substr(bytes));
  } else {
    timespec start{};
    clock_gettime(CLOCK_REALTIME, &start);
    made = make(output);
    std::erase(made.warnings, '\0');
    const auto bytes = read_file(output);
    if (!bytes) throw Error("nvcc made nothing that can be run: leave out flags that choose what it makes");
    const auto has_changed = [&](const std::string& input) { return changed_since(input, start); };
    if (made.dependencies && std::ranges::none_of(*made.dependencies, has_changed)) {
      std::string entry = made.warnings + '\0';
      for (const std::string& file : made.files_read) entry += file + '\n';
      cache_.keep(recipe, *made.dependencies, entry + '\0' + *bytes);
    }
  }
  const std::scoped_lock lock(mutex_);
  made_[output] = std::move(made);
  return output;
}

std::string Compiler::recipe_for(const Words& arguments) const {
  std::string recipe = format("product of {}\n{}\n{}\n{}\n", identity_of(nvcc_.program), nvcc_.toolkit.string(),
                              nvcc_.version, identity_of(find_on_path("gcc")));
  for (const std::string& argument : arguments) recipe += argument + '\n';
  for (const auto& [name, value] : environment_) recipe += value + '\n';
  bool may_name_a_file = !flags_.others.empty();
  for (const char* name : {"NVCC_CCBIN", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "LD_RUN_PATH",
                           "PTXAS_FLAGS", "CUDAFE_FLAGS"}) {
    const auto value = environment_variable(name);
    may_name_a_file |= value.has_value();
    recipe += value.value_or("") + '\n';
  }
  return may_name_a_file ? recipe + fs::current_path().string() : recipe;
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
