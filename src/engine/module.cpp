#include "engine/module.hpp"

#include <algorithm>
#include <cstring>
#include <functional>

#include "binary/cubin.hpp"
#include "engine/code_hints.hpp"
#include "isa/decode.hpp"
#include "machine/addresses.hpp"
#include "model/error.hpp"
#include "model/names.hpp"
#include "model/text.hpp"
#include "ptx/parser.hpp"
#include "values/member_bounds.hpp"
#include "values/restricted_pointers.hpp"

namespace bankshot::engine {
namespace {

std::vector<ptx::Unit> parse(const std::vector<DeviceCode>& units) {
  std::vector<ptx::Unit> parsed;
  parsed.reserve(units.size());
  for (const DeviceCode& unit : units) parsed.push_back(ptx::parse_unit(unit.ptx));
  return parsed;
}

std::byte* allocate(machine::DeviceState& device, std::uint64_t bytes, machine::MemoryKind kind,
                    const std::string& name) {
  void* memory = device.memory.allocate(bytes, kind, name);
  if (memory == nullptr) throw Error(format("there is no memory for {}, of {}", name, counted(bytes, "byte")));
  return static_cast<std::byte*>(memory);
}

}  // namespace

Module::Module(std::vector<DeviceCode> units, machine::DeviceState& device, const RunOptions& options)
    : units_(std::move(units)), device_(device), options_(options), linkage_(parse(units_)) {
  allocate_variables();
  initialise_variables();
}

void Module::allocate_variables() {
  for (const ptx::Unit& unit : linkage_.units())
    for (const ptx::Variable& variable : unit.variables) {
      if (variable.external || (variable.space != Space::global && variable.space != Space::constant)) continue;
      const std::byte* memory = allocate(device_, variable.bytes, machine::MemoryKind::variable,
                                         format("`{}`", variable_name(variable.name)));
      addresses_[&variable] = reinterpret_cast<std::uint64_t>(memory);
      if (variable.space == Space::constant) device_.constants.insert(addresses_[&variable]);
    }
}

// 0 for what is not defined here, such as a virtual table's __cxa_pure_virtual: using it is then a fault with a place.
std::uint64_t Module::address_of_symbol(std::string_view symbol, int unit) const {
  if (const auto found = addresses_.find(linkage_.find_variable(symbol, unit)); found != addresses_.end())
    return found->second;
  const ptx::LinkedFunction* function = linkage_.find_function(symbol, unit);
  return function == nullptr ? 0 : machine::function_window + function->index;
}

void Module::initialise_variables() const {
  for (int unit = 0; unit < std::ssize(linkage_.units()); ++unit)
    for (const ptx::Variable& variable : linkage_.units()[unit].variables) {
      const auto found = addresses_.find(&variable);
      if (found == addresses_.end()) continue;
      auto* memory = reinterpret_cast<std::uint8_t*>(found->second);
      device_.memory.clear({found->second, variable.bytes});
      std::ranges::copy(variable.initial, memory);
      for (const ptx::Relocation& relocation : variable.relocations) {
        const std::uint64_t bits =
            (address_of_symbol(relocation.symbol, unit) + relocation.addend) >> 8 * relocation.first_byte;
        std::memcpy(memory + relocation.offset, &bits, relocation.bytes);
      }
    }
}

int Module::target() const {
  int newest = 0;
  for (const ptx::Unit& unit : linkage_.units()) newest = std::max(newest, unit.target);
  return newest;
}

std::vector<std::string> Module::kernel_symbols() const {
  std::vector<std::string> symbols;
  for (const ptx::LinkedFunction& function : linkage_.functions())
    if (function.syntax->kernel) symbols.emplace_back(function.syntax->name);
  return symbols;
}

std::optional<Region> Module::find_variable(std::string_view symbol) const {
  const auto found = addresses_.find(linkage_.find_variable(symbol, ptx::Linkage::any_unit));
  if (found == addresses_.end()) return std::nullopt;
  return Region{found->second, found->first->bytes};
}

Kernel* Module::find_kernel(std::string_view symbol) {
  const ptx::LinkedFunction* function = linkage_.find_function(symbol, ptx::Linkage::any_unit);
  if (function == nullptr || !function->syntax->kernel) return nullptr;
  auto found = kernels_.find(function);
  if (found == kernels_.end()) found = kernels_.emplace(function, decode(*function)).first;
  return &found->second;
}

Kernel Module::decode(const ptx::LinkedFunction& function) {
  const std::vector<Parameter> layout = isa::lay_out_parameters(function.syntax->parameters);
  const std::size_t bytes = layout.empty() ? 0 : layout.back().offset + layout.back().bytes;
  std::byte* parameters = allocate(device_, bytes, machine::MemoryKind::internal, "the kernel's parameters");
  CodeHints hints(machine_code_, function);
  auto program = isa::decode_kernel({.linkage = linkage_,
                                     .addresses = addresses_,
                                     .parameters = reinterpret_cast<std::uint64_t>(parameters),
                                     .library_roots = options_.library_roots,
                                     .watches_numbers = options_.looks_for(FindingKind::numeric),
                                     .keeps_origins = !options_.inquiry.empty(),
                                     .became = std::bind_front(&CodeHints::became, &hints),
                                     .least_frame_bytes = std::bind_front(&CodeHints::least_frame_bytes, &hints)},
                                    function);

  values::SourceTexts sources(options_.macros);
  if (options_.looks_for(FindingKind::out_of_bounds)) values::find_named_members(*program, sources, device_.memory);
  if (options_.looks_for(FindingKind::race)) values::find_restricted_pointers(*program, sources);
  KernelInfo& info = program->info;
  if (const auto resources = binary::kernel_resources(units_[function.unit].cubin, info.symbol))
    info.resources = *resources;
  lowering::KernelCode code = machine_code_.annotate(info, function.unit);
  return {std::move(program), {parameters, bytes}, std::move(code)};
}

}  // namespace bankshot::engine
