#pragma once

#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "driver/launch.hpp"
#include "model/events.hpp"
#include "runtime/abi.hpp"

namespace bankshot::runtime {

// The device code of one translation unit, or of all those linked with -rdc=true.
struct Registration {
  struct ManagedVariable {
    void** pointer;  // through which host code reaches it
    std::string symbol;
  };

  const void* wrapper = nullptr;
  bool cuda12 = false;
  bool unregistered = false;  // after dlclose, another library may take its addresses
  std::vector<ManagedVariable> managed{};
  CUmodule module = nullptr;
};

// What the program registers as it starts: the runtime API names kernels and variables by addresses on the host. A
// module is loaded only when something in it is first used.
class Registry {
 public:
  static Registry& get();

  Registration& add_module(const void* wrapper, bool cuda12);
  void add_function(Registration& owner, const void* host_stub, const char* symbol);
  void add_variable(Registration& owner, const void* host_shadow, const char* symbol);

  // `kernel` is a host stub, or a handle, which stays as it is.
  CUfunction function(Context& context, const void* kernel);
  const void* kernel_of(CUfunction function) const;
  // A launch of it, with the error codes of the runtime that the program was built for.
  LaunchRequest request(Context& context, const void* kernel, dim3 grid, dim3 block, void** arguments,
                        std::size_t shared_bytes);
  LaunchRequest request(Context& context, const void* kernel, const cudaLaunchConfig_t& config, void** arguments);

  // Fails the call when nothing is registered at that address.
  Region variable(Context& context, const void* host_shadow);

  void load(Context& context, Registration& registration);

 private:
  struct Symbol {
    Registration* owner = nullptr;
    std::string name{};
    CUfunction function = nullptr;
  };

  std::deque<Registration> registrations_;
  std::unordered_map<const void*, Symbol> functions_;
  std::unordered_map<const void*, Symbol> variables_;
  std::unordered_map<CUfunction, const void*> stubs_;
};

}  // namespace bankshot::runtime
