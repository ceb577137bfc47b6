#pragma once

#include <optional>
#include <string>
#include <vector>

#include "toolchain/files.hpp"
#include "toolchain/nvcc_flags.hpp"
#include "toolchain/words.hpp"

// The files on which a product of nvcc depends, those that would matter if they existed included. Nothing stands for a
// product that may depend on something else too, and so must not be cached.
namespace bankshot::toolchain {

// Of nvcc's -MD.
Words files_in_make_rule(const std::string& rule);

// `files` are the source and the headers that it included. `libraries` are the folders of those that are not the
// user's.
std::optional<Words> dependencies_of_compiling(const Words& files, const NvccFlags& flags,
                                               const std::vector<fs::path>& libraries);

// Apart from the objects.
std::optional<Words> dependencies_of_linking(const NvccFlags& flags);

}  // namespace bankshot::toolchain
