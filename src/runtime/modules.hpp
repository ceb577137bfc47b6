#pragma once

#include <deque>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/device.hpp"
#include "runtime/abi.hpp"

namespace bankshot::runtime {

// The device code of one translation unit, or of all those linked with -rdc=true.
struct Module {
  struct ManagedVariable {
    void** pointer;  // through which host code reaches it
    std::string symbol;
  };

  const void* wrapper = nullptr;  // null for one from cudaLibraryLoadData
  bool cuda12 = false;
  bool unregistered = false;  // after dlclose, another library may take its addresses
  std::vector<ManagedVariable> managed{};
  engine::Module* loaded = nullptr;
  std::set<std::string> kernel_names{};  // of a library: their addresses serve as host stubs
};

// What cudaFuncSetAttribute sets.
struct FunctionSettings {
  std::optional<int> max_dynamic_shared_bytes{};
  int shared_carveout = -1;
  Dim3 required_cluster{0, 0, 0};
  bool non_portable_clusters = false;
  int cluster_scheduling = 0;
};

struct Function {
  Module* module = nullptr;
  std::string symbol{};
  engine::Kernel* kernel = nullptr;
  FunctionSettings settings{};

  const KernelInfo& info() const { return engine::Device::info(*kernel); }
};

// What the program registers as it starts. A module is parsed only when something in it is first used.
class Modules {
 public:
  Module& add_module(const void* wrapper, bool cuda12);
  // Loads a fatbin, nvcc's wrapper of one, or PTX text at once. Its kernels are looked up by name.
  Module& add_library(engine::Device& device, const void* code);
  const void* library_kernel(Module& library, const char* symbol);

  void add_function(Module& module, const void* host_stub, const char* symbol);
  void add_variable(Module& module, const void* host_shadow, const char* symbol);

  bool has_function(const void* host_stub) const { return functions_.contains(host_stub); }
  // These load the module, and fail the call when nothing is registered at that address.
  Function& function(engine::Device& device, const void* host_stub);
  Region variable(engine::Device& device, const void* host_shadow);

  bool is_managed(Region variable) const;

  void load(engine::Device& device, Module& module);
  // As cudaDeviceReset leaves them.
  void reset();

 private:
  struct Variable {
    Module* module = nullptr;
    std::string symbol{};
  };

  std::deque<Module> modules_;
  std::unordered_map<const void*, Function> functions_;
  std::unordered_map<const void*, Variable> variables_;
};

}  // namespace bankshot::runtime
