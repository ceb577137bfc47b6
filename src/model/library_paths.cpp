#include "model/library_paths.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <string_view>

namespace bankshot {

// A prebuilt program may have been compiled against any copy of these.
constexpr auto well_known_libraries = std::to_array<std::string_view>(
    {"/include/cute/", "/include/cutlass/", "/include/cccl/", "/include/cub/", "/include/thrust/", "/include/cuda/",
     "/include/crt/", "-linux/include/", "/nvidia/cu13/include/", "/nvidia/cuda_runtime/include/", "/usr/include/",
     "/usr/lib/gcc/", "/usr/local/cuda"});

bool is_library(const std::string& path, std::span<const std::string> roots) {
  const auto is_below = [&](const std::string& root) {
    return !root.empty() && path.starts_with((std::filesystem::path(root) / "").lexically_normal().string());
  };
  return std::ranges::any_of(roots, is_below) || std::ranges::any_of(well_known_libraries, [&](std::string_view part) {
           return path.find(part) != std::string::npos;
         });
}

}  // namespace bankshot
