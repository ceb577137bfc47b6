#include "model/library_paths.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <string_view>

namespace bankshot {
namespace {

namespace fs = std::filesystem;

// A program may have been compiled against any copy of these, but a user's folder may be named alike. A header that
// only the library has tells them apart.
struct Library {
  std::string_view folder;
  std::string_view landmark;
};

constexpr auto libraries = std::to_array<Library>({
    {"cute", "tensor.hpp"},
    {"cutlass", "cutlass.h"},
    {"cutlass", "util/host_tensor.h"},
    {"cub", "version.cuh"},
    {"thrust", "version.h"},
    {"cuda", "std/version"},
    {"cccl", "cub/version.cuh"},
    {"crt", "host_defines.h"},
    {"include", "cuda_runtime.h"},
    {"bankshot", "cache_hints.cuh"},
    {"simt_api", "asc_fp16.h"},
});

// For a program that was built on another machine, there is only the path to go by.
constexpr auto usual_places = std::to_array<std::string_view>(
    {"/include/cute/", "/include/cutlass/", "/include/cccl/", "/include/cub/", "/include/thrust/", "/include/cuda/std/",
     "/include/cuda/__", "/include/crt/", "/targets/x86_64-linux/include/", "/nvidia/cu13/include/",
     "/nvidia/cuda_runtime/include/", "/usr/local/cuda"});

constexpr auto system_places = std::to_array<std::string_view>({"/usr/include/", "/usr/lib/gcc/", "/include/c++/"});

// Python's own modules and installed packages, Bankshot's hook, the code that torch.compile generates, and
// what NVRTC was given with no name.
constexpr auto python_places = std::to_array<std::string_view>(
    {"/site-packages/", "/dist-packages/", "/lib/python3.", "/lib64/python3.", "<frozen ", "<eval_with_key>",
     "/startup/_bankshot/", "/torchinductor/", "/bin/pytest", "default_program"});

bool is_there(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(path, unreadable);
}

bool has_landmark_above(const fs::path& file) {
  for (fs::path folder = file.parent_path(); folder.has_filename(); folder = folder.parent_path())
    for (const auto& [name, landmark] : libraries)
      if (folder.filename() == name && is_there(folder / landmark)) return true;
  return false;
}

}  // namespace

bool is_library(const std::string& path, std::span<const std::string> roots) {
  const auto is_below = [&](const std::string& root) {
    return !root.empty() && path.starts_with((fs::path(root) / "").lexically_normal().string());
  };
  const auto is_part = [&](std::string_view part) { return path.find(part) != std::string::npos; };
  if (std::ranges::any_of(roots, is_below) || std::ranges::any_of(system_places, is_part)) return true;
  if (std::ranges::any_of(python_places, is_part) || is_generated(path)) return true;
  return is_there(path) ? has_landmark_above(path) : std::ranges::any_of(usual_places, is_part);
}

}  // namespace bankshot
