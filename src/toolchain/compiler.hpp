#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/error.hpp"
#include "toolchain/cache.hpp"
#include "toolchain/files.hpp"
#include "toolchain/nvcc_flags.hpp"
#include "toolchain/process.hpp"
#include "toolchain/target.hpp"
#include "toolchain/tools.hpp"
#include "toolchain/words.hpp"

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
  Compiler(NvccFlags flags, const Target& target, Cache cache);

  const Nvcc& nvcc() const { return nvcc_; }

  // An object file; or, with other `mode` flags such as {"-cubin", "-G"}, whatever they ask for. Several threads may.
  fs::path compile(const fs::path& source, const Words& mode = {"-c", "-lineinfo"});
  // A program that needs nothing of CUDA but the stand-in. A CUDA function that the stand-in lacks is refused when
  // called.
  fs::path link(const std::vector<fs::path>& objects, const fs::path& stand_in, const std::string& name);
  // The same program for a GPU.
  fs::path link_natively(const std::vector<fs::path>& objects);

  // What nvcc printed when it made one of these, in this run or in the one that filled the cache.
  std::string warnings_of(const fs::path& product) const;
  // Whether a file was among the sources and headers of anything made so far.
  bool has_read(const fs::path& file) const;
  std::set<fs::path> files_read() const;

 private:
  struct Made {
    std::string warnings{};
    Words files_read{};
    std::optional<Words> dependencies{};  // nothing if they cannot all be known
  };

  Words link_flags() const;
  fs::path product(const std::string& recipe, const fs::path& name, const std::function<Made(const fs::path&)>& make);
  std::string recipe_for(const Words& arguments) const;
  ToolResult run_nvcc(Words arguments, const Words& more) const;

  NvccFlags flags_;
  Target target_;
  Cache cache_;
  Nvcc nvcc_;
  std::map<std::string, std::string> environment_;
  TemporaryFolder folder_;
  std::atomic<int> products_ = 0;
  mutable std::mutex mutex_;
  std::map<fs::path, Made> made_;
};

}  // namespace bankshot::toolchain
