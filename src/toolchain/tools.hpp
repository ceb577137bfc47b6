#pragma once

#include <string>
#include <vector>

#include "toolchain/cache.hpp"
#include "toolchain/files.hpp"

// Where Bankshot's parts and NVIDIA's tools are. A path is empty when the thing was not found.
namespace bankshot::toolchain {

struct Nvcc {
  fs::path program{};
  fs::path toolkit{};  // the folder above its bin/
  std::string version{};
};

// Changes when the tool is replaced, so it belongs in the recipe of whatever the tool makes.
std::string identity_of(const fs::path& tool);

// The first that works and is new enough, of: BANKSHOT_NVCC alone, if it is set; those on PATH; CUDA_HOME's;
// /usr/local/cuda's; that of NVIDIA's wheel. Throws Error, which says how to get one.
Nvcc find_nvcc(const Cache& cache);

fs::path find_nvdisasm();
fs::path find_ptxas();
fs::path find_on_path(const std::string& name);
fs::path find_bankshot();
fs::path find_stand_in();
fs::path find_follower();
fs::path find_bankshot_headers();
fs::path find_cute_headers();

}  // namespace bankshot::toolchain
