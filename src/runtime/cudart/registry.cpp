#include "runtime/cudart/registry.hpp"

#include <utility>

#include "driver/context.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace bankshot::runtime {
namespace {

// A template instantiated in several units is registered by each, at one address.
template <typename Symbol>
void add_first(Symbol& slot, Symbol symbol) {
  if (slot.owner == nullptr || slot.owner->unregistered) slot = std::move(symbol);
}

[[noreturn]] void fail_without_ptx(const std::string& symbol) {
  if (symbol.find("nccl") != std::string::npos)
    throw Error("NCCL's kernels come only as machine code; run without it, as with the backend `gloo` of PyTorch");
  throw Error(format("the program has no PTX for `{}`; compile its file with -arch for this device", symbol));
}

Region region_of(Context& context, CUmodule module, const std::string& symbol) {
  const std::optional<Region> region = context.modules.find_variable(module, symbol);
  if (!region) fail_without_ptx(symbol);
  return *region;
}

Dim3 extent_of(dim3 extent) { return {extent.x, extent.y, extent.z}; }

}  // namespace

Registry& Registry::get() {
  static Registry registry;
  return registry;
}

Registration& Registry::add_module(const void* wrapper, bool cuda12) {
  return registrations_.emplace_back(Registration{wrapper, cuda12});
}

void Registry::add_function(Registration& owner, const void* host_stub, const char* symbol) {
  add_first(functions_[host_stub], Symbol{&owner, symbol});
}

void Registry::add_variable(Registration& owner, const void* host_shadow, const char* symbol) {
  add_first(variables_[host_shadow], Symbol{&owner, symbol});
}

void Registry::load(Context& context, Registration& registration) {
  if (registration.module != nullptr) return;
  registration.module = context.modules.load(registration.wrapper);
  for (const auto& [pointer, symbol] : registration.managed) {
    const Region region = region_of(context, registration.module, symbol);
    context.allocations.add_managed_variable(region);
    *pointer = pointer_to(region.begin);
    add_variable(registration, *pointer, symbol.c_str());
  }
}

CUfunction Registry::function(Context& context, const void* kernel) {
  const auto found = functions_.find(kernel);
  if (found == functions_.end()) return static_cast<CUfunction>(const_cast<void*>(kernel));
  Symbol& symbol = found->second;
  if (symbol.function == nullptr) {
    load(context, *symbol.owner);
    symbol.function = context.modules.find_function(symbol.owner->module, symbol.name);
    if (symbol.function == nullptr) fail_without_ptx(symbol.name);
    stubs_[symbol.function] = kernel;
  }
  return symbol.function;
}

const void* Registry::kernel_of(CUfunction function) const {
  const auto found = stubs_.find(function);
  return found != stubs_.end() ? found->second : function;
}

LaunchRequest Registry::request(Context& context, const void* kernel, dim3 grid, dim3 block, void** arguments,
                                std::size_t shared_bytes) {
  const auto found = functions_.find(kernel);
  const bool cuda12 = found != functions_.end() && found->second.owner->cuda12;
  return {.function = function(context, kernel),
          .grid = extent_of(grid),
          .block = extent_of(block),
          .dynamic_shared_bytes = shared_bytes,
          .arguments = arguments,
          .null_function = code_of(cudaErrorInvalidDeviceFunction),
          .bad_shape = code_of(cuda12 ? cudaErrorInvalidConfiguration : cudaErrorInvalidValue)};
}

LaunchRequest Registry::request(Context& context, const void* kernel, const cudaLaunchConfig_t& config,
                                void** arguments) {
  static_assert(sizeof(cudaLaunchAttribute) == sizeof(CUlaunchAttribute));
  LaunchRequest launch = request(context, kernel, config.gridDim, config.blockDim, arguments, config.dynamicSmemBytes);
  launch.add_attributes({reinterpret_cast<const CUlaunchAttribute*>(config.attrs), config.numAttrs});
  return launch;
}

Region Registry::variable(Context& context, const void* host_shadow) {
  require(variables_.contains(host_shadow), cudaErrorInvalidSymbol);
  const Symbol& symbol = variables_.at(host_shadow);
  load(context, *symbol.owner);
  return region_of(context, symbol.owner->module, symbol.name);
}

}  // namespace bankshot::runtime
