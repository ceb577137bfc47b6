#pragma once

#include <set>
#include <string>
#include <string_view>

// A program may name a function of NVIDIA's that the stand-in lacks. It still starts, and the call is refused by name
// if it is ever made.
namespace bankshot::toolchain {

// Whether a symbol, such as "cufftPlan1d", is named like one of NVIDIA's.
bool is_cuda_symbol(std::string_view name);

std::set<std::string> undefined_cuda_symbols(const std::string& linker_output);

// In C.
std::string refusing_stubs(const std::set<std::string>& symbols);

}  // namespace bankshot::toolchain
