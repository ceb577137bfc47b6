#include "driver/modules.hpp"

#include <utility>

#include "driver/context.hpp"
#include "driver/images.hpp"
#include "model/text.hpp"

namespace bankshot::driver {

CUmodule Modules::load(const void* image) {
  require(image != nullptr);
  const DeviceProfile& device = context_.device.profile();
  Image code = read_image(image, device);
  if (code.mismatch)
    context_.journal.add_gap(
        {GapKind::other_code, format("the {} would run the program's code for {}, but its only PTX is for {}",
                                     device.name, code.mismatch->cubin, code.mismatch->ptx)});
  engine::Module& loaded = context_.device.load(std::move(code.units));
  require(engine::Device::target(loaded) <= device.compute_capability, CUDA_ERROR_INVALID_PTX);
  return modules_.add({&loaded});
}

void Modules::unload(CUmodule module) {
  for (const auto& [symbol, function] : modules_[module].functions) functions.remove(function);
  modules_.remove(module);
}

CUfunction Modules::find_function(CUmodule handle, const std::string& symbol) {
  Module& module = modules_[handle];
  if (const auto known = module.functions.find(symbol); known != module.functions.end()) return known->second;
  engine::Kernel* kernel = engine::Device::find_kernel(*module.loaded, symbol);
  return kernel == nullptr ? nullptr : module.functions[symbol] = functions.add({handle, kernel});
}

std::optional<Region> Modules::find_variable(CUmodule module, const std::string& symbol) {
  return engine::Device::find_variable(*modules_[module].loaded, symbol);
}

std::vector<std::string> Modules::kernel_symbols(CUmodule module) {
  return engine::Device::kernel_symbols(*modules_[module].loaded);
}

void Modules::reset() {
  for (auto& [handle, function] : functions) function.settings = {};
  for (const auto& [handle, module] : modules_) engine::Device::reset_variables(*module.loaded);
}

}  // namespace bankshot::driver
