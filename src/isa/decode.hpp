#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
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
  bool watches_numbers = false;  // arithmetic tells the follower of the NaNs and infinities that it makes
  bool keeps_origins = false;    // Flows::origins is filled

  // What the machine code shows, where there is any: whether a statement became an instruction such as "FFMA", and the
  // least that a call which makes another takes of a thread's stack.
  std::function<bool(const ptx::LinkedFunction&, const ptx::Statement&, std::string_view mnemonic)> became =
      [](const auto&...) { return false; };
  std::function<std::uint32_t()> least_frame_bytes = [] { return 0; };
};

// Where each parameter of a function goes, given that they start at 0.
std::vector<Parameter> lay_out_parameters(std::span<const ptx::Variable> parameters);

// Decodes a kernel and what it calls. Malformed PTX throws Error. An instruction that is not supported does not: it
// becomes one that ends the launch with a message if a thread ever comes to it.
std::unique_ptr<machine::Program> decode_kernel(const Environment& environment, const ptx::LinkedFunction& kernel);

}  // namespace bankshot::isa
