#include "toolchain/refusing_stubs.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <sstream>

#include "model/text.hpp"

namespace bankshot::toolchain {
namespace {

constexpr auto cuda_prefixes = std::to_array<std::string_view>({"cuda", "__cuda", "cublas", "cudnn", "cufft", "cupti",
                                                                "curand", "cusolver", "cusparse", "cutensor", "nccl",
                                                                "npp", "nvJitLink", "nvjpeg", "nvml", "nvrtc", "nvtx"});

constexpr std::string_view name_characters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

}  // namespace

bool is_cuda_symbol(std::string_view name) {
  if (name.find_first_not_of(name_characters) != std::string_view::npos) return false;
  if (name.starts_with("__cudaRegisterLinkedBinary")) return false;  // the device linker's, and no library's
  const bool driver_call =
      name.size() > 2 && name.starts_with("cu") && std::isupper(static_cast<unsigned char>(name[2])) != 0;
  return driver_call ||
         std::ranges::any_of(cuda_prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

// From lines like "x.cu:3: undefined reference to `cufftPlan1d'".
std::set<std::string> undefined_cuda_symbols(const std::string& linker_output) {
  std::set<std::string> symbols;
  std::istringstream lines(linker_output);
  for (std::string line; std::getline(lines, line);) {
    if (line.find("undefined") == std::string::npos) continue;
    if (line.ends_with('\'')) line.pop_back();
    const std::string name = line.substr(line.find_last_not_of(name_characters) + 1);
    if (is_cuda_symbol(name)) symbols.insert(name);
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

}  // namespace bankshot::toolchain
