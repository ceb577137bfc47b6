#pragma once

#include <string>

#include "model/run_options.hpp"
#include "model/source_location.hpp"

// Who made the current API call, from the thread's stack.
namespace bankshot::runtime {

// The innermost place in the user's own files; empty if the program has no debug information or addr2line is missing.
// `return_address`, if given, is tried first.
SourceLocation call_site(const RunOptions& options, const void* return_address = nullptr);

struct VendorCall {
  std::string function;  // "curandGenerateUniform"
  std::string library;   // "libcurand.so.10"
};

// The call into one of NVIDIA's libraries that led here; empty if there is none.
VendorCall vendor_call();

}  // namespace bankshot::runtime
