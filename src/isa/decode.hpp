#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <unordered_map>

#include "machine/program.hpp"
#include "ptx/linkage.hpp"

namespace bankshot::isa {

// The module that a kernel belongs to, once loaded.
struct Environment {
  const ptx::Linkage& linkage;
  const std::unordered_map<const ptx::Variable*, std::uint64_t>& addresses;  // of global and constant variables
  std::uint64_t parameters = 0;                                              // where launches put the kernel's
  std::span<const std::string> library_roots{};
};

// Where each parameter of a function goes, given that they start at 0.
std::vector<Parameter> lay_out_parameters(std::span<const ptx::Variable> parameters);

// Decodes a kernel and what it calls. Malformed PTX throws Error. An instruction that is not supported does not: it
// becomes one that ends the launch with a message if a thread ever comes to it.
std::unique_ptr<machine::Program> decode_kernel(const Environment& environment, const ptx::LinkedFunction& kernel);

}  // namespace bankshot::isa
