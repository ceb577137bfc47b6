#pragma once

#include <optional>
#include <vector>

#include "model/architecture.hpp"
#include "runner/preloads.hpp"
#include "toolchain/files.hpp"

namespace bankshot::runner {

// What can be told of a program that Bankshot did not build. A script tells nothing, but may still start CUDA programs.
class Prebuilt {
 public:
  explicit Prebuilt(const fs::path& program);

  const fs::path& path() const { return path_; }
  // Those that its builder chose; none if it is nvcc's default, which means no card in particular.
  const std::vector<Architecture>& architectures() const { return architectures_; }

  // Throws Error if its kernels would pass the stand-in by.
  void check_interceptable() const;
  // Adds a library that refuses the CUDA functions which nothing else defines, such as those of a later release.
  void add_refusing_stubs(Preloads& preloads);

 private:
  fs::path path_;
  std::vector<Architecture> architectures_;
  bool is_dynamic_ = false;
  bool has_hidden_runtime_ = false;
  std::optional<toolchain::TemporaryFolder> stubs_folder_;
};

}  // namespace bankshot::runner
