#include "toolchain/nvcc_flags.hpp"

#include <algorithm>
#include <array>
#include <sstream>

#include "model/error.hpp"
#include "model/text.hpp"
#include "toolchain/words.hpp"

namespace bankshot::toolchain {
namespace {

struct Spelling {
  std::string_view brief;
  std::string_view full;
};

constexpr auto flags_with_value = std::to_array<Spelling>({
    {"-I", "--include-path"},
    {"-D", "--define-macro"},
    {"-U", "--undefine-macro"},
    {"-L", "--library-path"},
    {"-l", "--library"},
    {"-O", "--optimize"},
    {"-o", "--output-file"},
    {"-t", "--threads"},
    {"-x", "--x"},
    {"-arch", "--gpu-architecture"},
    {"-ccbin", "--compiler-bindir"},
    {"-code", "--gpu-code"},
    {"-compress-mode", "--compress-mode"},
    {"-cudadevrt", "--cudadevrt"},
    {"-cudart", "--cudart"},
    {"-default-stream", "--default-stream"},
    {"-diag-error", "--diag-error"},
    {"-diag-suppress", "--diag-suppress"},
    {"-diag-warn", "--diag-warn"},
    {"-dopt", "--dopt"},
    {"-fmad", "--fmad"},
    {"-ftemplate-backtrace-limit", "--ftemplate-backtrace-limit"},
    {"-ftemplate-depth", "--ftemplate-depth"},
    {"-ftz", "--ftz"},
    {"-gencode", "--generate-code"},
    {"-include", "--pre-include"},
    {"-isystem", "--system-include"},
    {"-jtd", "--jump-table-density"},
    {"-keep-dir", "--keep-dir"},
    {"-maxrregcount", "--maxrregcount"},
    {"-MF", "--dependency-output"},
    {"-MT", "--dependency-target-name"},
    {"-Ofc", "--Ofast-compile"},
    {"-opt-info", "--optimization-info"},
    {"-optf", "--options-file"},
    {"-prec-div", "--prec-div"},
    {"-prec-sqrt", "--prec-sqrt"},
    {"-rdc", "--relocatable-device-code"},
    {"-split-compile", "--split-compile"},
    {"-static-global-template-stub", "--static-global-template-stub"},
    {"-std", "--std"},
    {"-Werror", "--Werror"},
    {"-Xcompiler", "--compiler-options"},
    {"-Xcudafe", "--cudafe-options"},
    {"-Xfatbin", "--fatbin-options"},
    {"-Xlinker", "--linker-options"},
    {"-Xnvlink", "--nvlink-options"},
    {"-Xptxas", "--ptxas-options"},
});

constexpr auto cuda_libraries = std::to_array<std::string_view>(
    {"cuda",       "cudart",   "cudadevrt", "cublas",         "cublasLt",     "cudnn",      "cufft",
     "cufftw",     "culibos",  "cupti",     "curand",         "cusolver",     "cusolverMg", "cusparse",
     "cusparseLt", "cutensor", "nccl",      "nppc",           "nppial",       "nppicc",     "nppidei",
     "nppif",      "nppig",    "nppim",     "nppist",         "nppisu",       "nppitc",     "npps",
     "nvJitLink",  "nvjpeg",   "nvrtc",     "nvrtc-builtins", "nvtx3interop", "nvToolsExt", "nvidia-ml"});

// From the value of -l: "cublas", "cudart_static" or ":libcudart.so.13".
bool is_cuda_library(std::string_view name) {
  if (name.starts_with(":lib")) name = name.substr(4, name.find('.') - 4);
  return std::ranges::count(cuda_libraries, name.substr(0, name.find("_static"))) != 0;
}

const Spelling* spelling_of(std::string_view name) {
  const auto* found = std::ranges::find_if(
      flags_with_value, [&](const Spelling& spelling) { return name == spelling.brief || name == spelling.full; });
  return found == flags_with_value.end() ? nullptr : found;
}

struct Flag {
  std::string name;  // the brief one
  std::string value{};
};

// "-Ifolder", "--std=c++20" and "-G" alike.
Flag split(const std::string& word) {
  const std::size_t equals = word.find('=');
  if (const Spelling* spelling = spelling_of(word.substr(0, equals)))
    return {std::string(spelling->brief), equals == std::string::npos ? "" : word.substr(equals + 1)};
  const bool attached = word.size() > 2 && std::string_view("IDLl").find(word[1]) != std::string_view::npos;
  return attached && word != "-lineinfo" && word != "-lto" ? Flag{word.substr(0, 2), word.substr(2)} : Flag{word};
}

// nvcc would split a macro's value at its commas.
std::string escape_commas(std::string_view value) {
  std::string escaped;
  for (const char c : value) escaped += c == ',' && !escaped.ends_with('\\') ? "\\," : std::string(1, c);
  return escaped;
}

// nvcc reads "a,b" as two folders; so does this, unless there is one of that name.
void add_folders(std::vector<fs::path>& folders, const std::string& value) {
  std::error_code absent;
  const char separator = fs::is_directory(value, absent) ? '\0' : ',';
  std::istringstream list(value);
  for (std::string folder; std::getline(list, folder, separator);)
    folders.push_back(fs::weakly_canonical(fs::absolute(folder)));
}

}  // namespace

NvccFlags NvccFlags::parse(const std::vector<std::string>& words) {
  NvccFlags flags;
  for (auto word = words.begin(); word != words.end(); ++word) {
    auto [name, value] = split(*word);
    if (nvcc_flag_takes_next_word(*word)) {
      if (++word == words.end()) throw Error(format("{} needs a value", words.back()));
      value = *word;
    }
    flags.sets_standard |= name == "-std";
    if (name == "-I") {
      add_folders(flags.include_folders, value);
    } else if (name == "-L") {
      add_folders(flags.library_folders, value);
    } else if (name == "-l") {
      std::ranges::remove_copy_if(split_at(value, ","), std::back_inserter(flags.libraries), is_cuda_library);
    } else if (name == "-D") {
      flags.others.push_back(name + escape_commas(value));
    } else if (name == "-arch") {
      flags.code.architecture = value;
    } else if (name == "-code") {
      flags.code.code += (flags.code.code.empty() ? "" : ",") + value;
    } else if (name == "-gencode") {
      flags.code.generated.push_back(value);
    } else if (name == "-dlto" || name == "--dlink-time-opt" || name == "-lto" || name == "--lto") {
      flags.optimises_at_link_time = true;
    } else if (name != "-o" && name != "-cudart" && name != "-lineinfo" &&
               name != "--generate-line-info") {  // these are Bankshot's to choose
      flags.others.push_back(value.empty() ? name : format("{}={}", name, value));
    }
  }
  return flags;
}

bool nvcc_flag_takes_next_word(std::string_view flag) { return spelling_of(flag) != nullptr; }

}  // namespace bankshot::toolchain
