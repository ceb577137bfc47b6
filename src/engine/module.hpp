#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "costs/appraisal.hpp"
#include "lowering/module_code.hpp"
#include "machine/grid.hpp"
#include "model/device_code.hpp"
#include "model/run_options.hpp"
#include "ptx/linkage.hpp"
#include "timing/kernel_model.hpp"

namespace bankshot::engine {

class Kernel {
 public:
  std::unique_ptr<machine::Program> program;
  std::span<std::byte> parameters;  // in device memory, at an address that is decoded into the program
  lowering::KernelCode code;
  timing::KernelModel timing{};
  costs::Appraisals appraisals{};
  bool has_run = false;
};

// Linked PTX, with its variables in device memory.
class Module {
 public:
  Module(std::vector<DeviceCode> units, machine::DeviceState& device, const RunOptions& options);

  std::vector<std::string> kernel_symbols() const;
  Kernel* find_kernel(std::string_view symbol);
  std::optional<Region> find_variable(std::string_view symbol) const;
  void initialise_variables() const;
  int target() const;

 private:
  void allocate_variables();
  std::uint64_t address_of_symbol(std::string_view symbol, int unit) const;
  Kernel decode(const ptx::LinkedFunction& function);

  const std::vector<DeviceCode> units_;
  machine::DeviceState& device_;
  const RunOptions& options_;
  const ptx::Linkage linkage_;
  std::unordered_map<const ptx::Variable*, std::uint64_t> addresses_;
  lowering::ModuleCode machine_code_{units_, linkage_.units(), options_};
  std::map<const ptx::LinkedFunction*, Kernel> kernels_;
};

}  // namespace bankshot::engine
