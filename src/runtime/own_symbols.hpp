#pragma once

#include <dlfcn.h>

#include <string>

namespace bankshot::runtime {

// A function that the stand-in exports, in that version of cudart if it has one of its own there; null if there is
// none.
inline void* own_symbol(const std::string& name, const char* version = nullptr) {
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(own_symbol), &own);
  void* library = dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  void* versioned = version != nullptr ? dlvsym(library, name.c_str(), version) : nullptr;
  return versioned != nullptr ? versioned : dlsym(library, name.c_str());
}

}  // namespace bankshot::runtime
