#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "toolchain/files.hpp"
#include "toolchain/target.hpp"

namespace bankshot::toolchain {

// The user's flags for nvcc, sorted into those that Bankshot must know about and the rest.
struct NvccFlags {
  std::vector<fs::path> include_folders{};
  std::vector<fs::path> library_folders{};
  std::vector<std::string> libraries{};  // without CUDA's own, which the stand-in replaces
  CodeFlags code{};
  bool sets_standard = false;
  bool optimises_at_link_time = false;  // -dlto, which leaves no PTX and is not passed on
  std::vector<std::string> others{};    // each with its value: "-Xcompiler=-Wall"

  static NvccFlags parse(const std::vector<std::string>& words);
};

// Whether the word after this flag is its value.
bool nvcc_flag_takes_next_word(std::string_view flag);

}  // namespace bankshot::toolchain
