#pragma once

#include <map>
#include <optional>
#include <string>

#include "driver/handles.hpp"
#include "engine/device.hpp"

namespace bankshot::driver {

class Context;

// What cuFuncSetAttribute and cuFuncSetCacheConfig set.
struct FunctionSettings {
  std::optional<int> max_dynamic_shared_bytes{};
  int shared_carveout = -1;
  CUfunc_cache cache = CU_FUNC_CACHE_PREFER_NONE;
  Dim3 required_cluster{0, 0, 0};
  bool non_portable_clusters = false;
  int cluster_scheduling = 0;
};

struct Function {
  CUmodule module = nullptr;
  engine::Kernel* kernel = nullptr;
  FunctionSettings settings{};

  const KernelInfo& info() const { return engine::Device::info(*kernel); }
};

// There is one device, so a CUlibrary is a CUmodule and a CUkernel is a CUfunction.
class Modules {
 public:
  explicit Modules(Context& context) : context_(context) {}

  // From a fatbin, nvcc's wrapper of one, or PTX text.
  CUmodule load(const void* image);
  void unload(CUmodule module);

  // Empty if the module has nothing of that name.
  CUfunction find_function(CUmodule module, const std::string& symbol);
  std::optional<Region> find_variable(CUmodule module, const std::string& symbol);
  std::vector<std::string> kernel_symbols(CUmodule module);

  // As a reset of the device leaves them.
  void reset();

  Handles<CUfunction, Function> functions;

 private:
  struct Module {
    engine::Module* loaded = nullptr;
    std::map<std::string, CUfunction> functions{};
  };

  Context& context_;
  Handles<CUmodule, Module> modules_;
};

}  // namespace bankshot::driver
