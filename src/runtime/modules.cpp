#include "runtime/modules.hpp"

#include <algorithm>

#include "binary/elf.hpp"
#include "binary/fatbin.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace bankshot::runtime {
namespace {

// What nvcc passes to __cudaRegisterFatBinary.
struct FatbinWrapper {
  static constexpr std::uint32_t valid_magic = 0x466243b1;
  static constexpr int linked_version = 2;

  std::uint32_t magic;
  int version;
  const void* fatbin;
  const void* const* units;  // in the linked version: the fatbins that nvlink joined, then a null
};

DeviceCode code_with_ptx(const void* address, const DeviceProfile& device) {
  const std::string_view fatbin = binary::fatbin_at(address);
  DeviceCode code = binary::device_code(fatbin, device.compute_capability);
  if (!code.ptx.empty()) return code;
  for (const binary::FatbinEntry& entry : binary::fatbin_entries(fatbin))
    if (entry.kind == binary::FatbinEntry::Kind::ptx)
      throw Error(format("the program's PTX is for sm_{}{}, which the {} cannot run; compile it with -arch={}",
                         entry.architecture, entry.specific ? "a" : "", device.name, device.architecture));
  throw Error(format("the program holds no PTX for this code; compile it with -arch={}", device.architecture));
}

std::vector<DeviceCode> units_of(const FatbinWrapper& wrapper, const DeviceProfile& device) {
  if (wrapper.magic != FatbinWrapper::valid_magic) throw Error("the program's device code is not in nvcc's format");
  if (wrapper.version != FatbinWrapper::linked_version) return {code_with_ptx(wrapper.fatbin, device)};

  // Each unit has a cubin too, but registers and shared memory are settled only in the linked one.
  const std::string linked = binary::device_code(binary::fatbin_at(wrapper.fatbin), device.compute_capability).cubin;
  std::vector<DeviceCode> units;
  // A unit with no PTX, such as NVIDIA's device runtime, matters only when something in it is used.
  for (const void* const* unit = wrapper.units; *unit != nullptr; ++unit)
    if (std::string ptx = binary::device_code(binary::fatbin_at(*unit), device.compute_capability).ptx; !ptx.empty())
      units.push_back({std::move(ptx), linked});
  return units;
}

// A template instantiated in several units is registered by each, at one address.
template <typename Entry>
void add_first(Entry& slot, Entry entry) {
  if (slot.module == nullptr || slot.module->unregistered) slot = std::move(entry);
}

[[noreturn]] void fail_without_ptx(const std::string& symbol) {
  throw Error(format("the program has no PTX for `{}`; compile its file with -arch for this device", symbol));
}

Region region_of(const Module& module, const std::string& symbol) {
  const std::optional<Region> region = engine::Device::find_variable(*module.loaded, symbol);
  if (!region) fail_without_ptx(symbol);
  return *region;
}

}  // namespace

Module& Modules::add_module(const void* wrapper, bool cuda12) {
  return modules_.emplace_back(Module{.wrapper = wrapper, .cuda12 = cuda12});
}

Module& Modules::add_library(engine::Device& device, const void* code) {
  const std::string_view text = static_cast<const char*>(code);
  if (binary::Elf::has_magic(text)) throw Error("a cubin alone cannot be run; load PTX, or a fatbin that holds it");
  std::uint32_t magic = 0;
  text.copy(reinterpret_cast<char*>(&magic), sizeof magic);
  std::vector<DeviceCode> units{{.ptx = std::string(text)}};
  if (magic == binary::fatbin_magic) units = {code_with_ptx(code, device.profile())};
  if (magic == FatbinWrapper::valid_magic) units = units_of(*static_cast<const FatbinWrapper*>(code), device.profile());
  return modules_.emplace_back(Module{.loaded = &device.load(std::move(units))});
}

const void* Modules::library_kernel(Module& library, const char* symbol) {
  require(engine::Device::find_kernel(*library.loaded, symbol) != nullptr, cudaErrorSymbolNotFound);
  const void* handle = &*library.kernel_names.emplace(symbol).first;
  add_function(library, handle, symbol);
  return handle;
}

void Modules::add_function(Module& module, const void* host_stub, const char* symbol) {
  add_first(functions_[host_stub], Function{.module = &module, .symbol = symbol});
}

void Modules::add_variable(Module& module, const void* host_shadow, const char* symbol) {
  add_first(variables_[host_shadow], Variable{&module, symbol});
}

void Modules::load(engine::Device& device, Module& module) {
  if (module.loaded != nullptr) return;
  module.loaded = &device.load(units_of(*static_cast<const FatbinWrapper*>(module.wrapper), device.profile()));
  for (const auto& [pointer, symbol] : module.managed) {
    *pointer = reinterpret_cast<void*>(region_of(module, symbol).begin);
    add_variable(module, *pointer, symbol.c_str());
  }
}

Function& Modules::function(engine::Device& device, const void* host_stub) {
  require(host_stub != nullptr, cudaErrorInvalidDeviceFunction);
  require(has_function(host_stub), cudaErrorInvalidResourceHandle);
  Function& function = functions_.at(host_stub);
  if (function.kernel == nullptr) {
    load(device, *function.module);
    function.kernel = engine::Device::find_kernel(*function.module->loaded, function.symbol);
    if (function.kernel == nullptr) fail_without_ptx(function.symbol);
  }
  return function;
}

Region Modules::variable(engine::Device& device, const void* host_shadow) {
  require(variables_.contains(host_shadow), cudaErrorInvalidSymbol);
  const Variable& variable = variables_.at(host_shadow);
  load(device, *variable.module);
  return region_of(*variable.module, variable.symbol);
}

bool Modules::is_managed(Region variable) const {
  // Only a __managed__ variable is registered at its own device address.
  return variables_.contains(reinterpret_cast<const void*>(variable.begin));
}

void Modules::reset() {
  for (auto& [stub, function] : functions_) function.settings = {};
  for (const Module& module : modules_)
    if (module.loaded != nullptr) engine::Device::reset_variables(*module.loaded);
}

}  // namespace bankshot::runtime
