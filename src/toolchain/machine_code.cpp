#include "toolchain/machine_code.hpp"

#include "model/digest.hpp"
#include "model/error.hpp"
#include "model/text.hpp"
#include "toolchain/process.hpp"
#include "toolchain/tools.hpp"

namespace bankshot::toolchain {
namespace {

std::string filtered(const fs::path& tool, std::vector<std::string> arguments, std::string_view input,
                     const Cache& cache) {
  std::string recipe = format("{}\n{}", identity_of(tool), digest_of(input));
  for (const std::string& argument : arguments) recipe += '\n' + argument;
  if (auto known = cache.find(recipe)) return std::move(*known);

  arguments.insert(arguments.begin(), tool);
  arguments.emplace_back("/dev/stdin");
  std::string output = output_of(arguments, input);
  if (output.empty()) throw Error(format("{} printed nothing", tool.filename().string()));
  cache.keep(recipe, {}, output);
  return output;
}

}  // namespace

std::string assemble(std::string_view ptx, const std::vector<std::string>& flags, const fs::path& ptxas,
                     const Cache& cache) {
  std::vector<std::string> arguments = flags;
  arguments.emplace_back("--output-file=/proc/self/fd/1");
  return filtered(ptxas, std::move(arguments), ptx, cache);
}

std::string disassemble(std::string_view cubin, const std::vector<std::string>& flags, const fs::path& nvdisasm,
                        const Cache& cache) {
  return filtered(nvdisasm, flags, cubin, cache);
}

}  // namespace bankshot::toolchain
