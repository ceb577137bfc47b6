#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "model/error.hpp"
#include "toolchain/cache.hpp"
#include "toolchain/files.hpp"
#include "toolchain/nvcc_flags.hpp"
#include "toolchain/process.hpp"
#include "toolchain/tools.hpp"

namespace bankshot::toolchain {

bool is_source(const fs::path& path);
bool is_object(const fs::path& path);  // or a library

class CompileError : public Error {
 public:
  CompileError(const std::string& message, std::string diagnostics)
      : Error(message), diagnostics_(std::move(diagnostics)) {}
  const std::string& diagnostics() const { return diagnostics_; }  // nvcc's own

 private:
  std::string diagnostics_;
};

// nvcc with the user's flags, behind the cache. What it makes lasts as long as it does.
class Compiler {
 public:
  Compiler(NvccFlags flags, const std::string& architecture, Cache cache);

  const Nvcc& nvcc() const { return nvcc_; }

  // An object file; or, with other `mode` flags such as {"-cubin", "-G"}, whatever they ask for.
  fs::path compile(const fs::path& source, const std::vector<std::string>& mode = {"-c", "-lineinfo"});
  // A program that needs nothing of CUDA but the stand-in. A CUDA function that the stand-in lacks is refused when
  // called.
  fs::path link(const std::vector<fs::path>& objects, const fs::path& stand_in, const std::string& name);
  // The same program for a GPU.
  fs::path link_natively(const std::vector<fs::path>& objects);

 private:
  std::vector<std::string> link_flags() const;
  fs::path product(const std::string& recipe, const fs::path& name,
                   const std::function<std::vector<std::string>(const fs::path&)>& make);
  std::string recipe_for(const std::vector<std::string>& arguments) const;
  ToolResult run_nvcc(std::vector<std::string> arguments, const std::vector<std::string>& more) const;

  NvccFlags flags_;
  Cache cache_;
  Nvcc nvcc_;
  std::vector<std::string> target_;
  std::map<std::string, std::string> environment_;
  TemporaryFolder folder_;
  int products_ = 0;
};

}  // namespace bankshot::toolchain
