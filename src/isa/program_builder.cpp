#include "isa/program_builder.hpp"

#include <algorithm>
#include <cstring>
#include <memory>

#include "isa/contraction.hpp"
#include "machine/addresses.hpp"
#include "machine/flows.hpp"
#include "model/error.hpp"
#include "model/names.hpp"
#include "model/text.hpp"
#include "ptx/parser.hpp"

namespace bankshot::isa {
namespace {

using machine::round_up;

constexpr std::uint32_t reserved_shared_bytes = 1024;  // the start of a block's shared memory is the system's
constexpr std::uint64_t max_static_shared_bytes = 1 << 20;

// A multiple of 1,024 bytes, so that banks and swizzles stay as they are. wgmma descriptors reach 256 KiB, which leaves
// 24 KiB for all the gaps beside the most that a block can have.
std::uint32_t gap_between(std::size_t arrays) {
  return 1024 * std::clamp<std::uint32_t>(24 / std::max<std::size_t>(arrays, 1), 1, 8);
}

// A function that cannot be parsed refuses to run, and the kernel runs as long as no thread calls it.
ptx::Body body_of(const ptx::Function& function) {
  const auto refusal = [&](std::string_view reason) {
    const std::string message = format("`{}` is not supported: {}", function_name(function.name), reason);
    return ptx::Body{.statements = {{.opcode = std::string(unparsed_function) + message, .line = function.body_line}}};
  };
  if (!function.refusal.empty()) return refusal(function.refusal);
  try {
    return with_spare_registers(ptx::parse_body(function));
  } catch (const Error& error) {
    if (function.kernel) throw;
    return refusal(error.what());
  }
}

}  // namespace

FunctionSource::FunctionSource(const ptx::LinkedFunction& linked, machine::Function& output, SourceMap& places)
    : function(linked),
      body(body_of(*linked.syntax)),
      scopes(*linked.syntax, body),
      decoded(output),
      inlined(body, plain_function_name(linked.syntax->name), places) {}

// A function's first caller was reached before it, so this ends at the kernel.
Stack FunctionSource::stack_at(const ptx::Statement& statement) const {
  Stack stack = inlined.stack_at(statement);
  if (callers.empty() || (callers.size() > 1 && !user_lines(stack).empty())) return stack;
  const auto& [caller, call] = callers.front();
  for (Frame& frame : caller->stack_at(*call)) {
    frame.guessed |= callers.size() > 1;
    stack.push_back(std::move(frame));
  }
  return stack;
}

ProgramBuilder::ProgramBuilder(const Environment& environment, const ptx::LinkedFunction& kernel)
    : environment_(environment), callable_(&keep(std::vector<const machine::Function*>(linkage().functions().size()))) {
  program_->flows = std::make_shared<machine::Flows>();
  program_->flows->parameters = environment.parameters;
  reach(kernel, nullptr, nullptr);
  for (std::size_t scanned = 0; scanned < sources_.size(); ++scanned)  // NOLINT(modernize-loop-convert): it grows
    for (const ptx::Statement& statement : sources_[scanned].body.statements)
      for (const ptx::Operand& operand : statement.operands) scan(sources_[scanned], statement, operand);
  place_shared_arrays();

  const ptx::Function& syntax = *kernel.syntax;
  KernelInfo& info = program_->info;
  info.symbol = syntax.name;
  info.name = function_name(syntax.name);
  info.source = place_of(sources_.front().inlined.stack_at_entry());
  info.target = linkage().units()[kernel.unit].target;
  info.parameters = lay_out_parameters(syntax.parameters);
  info.max_block = syntax.max_block;
  info.required_block = syntax.required_block;
  info.required_cluster = syntax.required_cluster;
  info.max_cluster_blocks = syntax.max_cluster_blocks;
  info.explicit_cluster = syntax.explicit_cluster;
  for (std::size_t index = 0; index < syntax.parameters.size(); ++index)
    own_addresses_[&syntax.parameters[index]] = environment.parameters + info.parameters[index].offset;
}

void ProgramBuilder::reach(const ptx::LinkedFunction& function, const FunctionSource* caller,
                           const ptx::Statement* call) {
  if (function.syntax->kernel && caller != nullptr) return;
  FunctionSource*& source = reached_[&function];
  if (source == nullptr) {
    machine::Function& decoded = program_->functions.emplace_back();
    (*callable_)[function.index] = function.syntax->kernel ? nullptr : &decoded;
    source = &sources_.emplace_back(function, decoded, source_map(function.unit));
  }
  if (caller != nullptr) source->callers.emplace_back(caller, call);
}

void ProgramBuilder::scan(const FunctionSource& source, const ptx::Statement& statement, const ptx::Operand& operand) {
  for (const ptx::Operand& element : operand.elements) scan(source, statement, element);
  if (operand.kind != ptx::Operand::Kind::name) return;
  uses_reserved_shared_memory_ |= operand.name.starts_with("%reserved_smem_offset");

  if (statement.mnemonic() == "call" && source.scopes.find_register(operand.name, statement.scope)) {
    // A pointer may have been made anywhere, even by another kernel.
    for (const ptx::LinkedFunction& function : linkage().functions()) reach(function, &source, &statement);
    return;
  }
  if (operand.name.starts_with('%')) return;
  const ptx::Variable* variable = source.scopes.find_variable(operand.name, statement.scope);
  if (variable == nullptr) variable = linkage().find_variable(operand.name, source.function.unit);
  if (variable != nullptr && variable->space == Space::shared) own_addresses_.try_emplace(variable, 0);
  if (const auto* callee = variable == nullptr ? linkage().find_function(operand.name, source.function.unit) : nullptr)
    reach(*callee, &source, &statement);
}

void ProgramBuilder::place_shared_arrays() {
  std::vector<const ptx::Variable*> used;
  const auto collect = [&](const std::vector<ptx::Variable>& variables) {
    for (const ptx::Variable& variable : variables)
      if (own_addresses_.contains(&variable)) used.push_back(&variable);
  };
  for (const ptx::Unit& unit : linkage().units()) collect(unit.variables);
  for (const FunctionSource& source : sources_) collect(source.body.variables);
  const auto dynamic =
      std::ranges::stable_partition(used, [](const ptx::Variable* variable) { return !variable->external; });

  std::vector<SharedArray>& arrays = program_->info.shared_arrays;
  if (uses_reserved_shared_memory_)
    arrays.push_back({.name = "reserved shared memory", .bytes = reserved_shared_bytes});
  const std::uint32_t gap = gap_between(used.size());
  std::uint64_t address = reserved_shared_bytes, total = 0;
  for (const ptx::Variable* variable : std::span(used.begin(), dynamic.begin())) {
    address = own_addresses_[variable] = round_up(address, variable->alignment);
    total += variable->bytes;
    if (total > max_static_shared_bytes || address > machine::shared_offset_mask / 2)
      throw Error(format("`{}` has more shared memory than any GPU", sources_.front().function.syntax->name));
    arrays.push_back({std::string(variable->name), variable_name(variable->name), static_cast<std::uint32_t>(address),
                      static_cast<std::uint32_t>(variable->bytes)});
    address += variable->bytes + gap;
  }
  program_->info.resources.static_shared_bytes = total;
  if (dynamic.empty()) return;

  // Every extern array is the same memory.
  address = round_up(address, std::max(16U, std::ranges::max(dynamic, {}, &ptx::Variable::alignment)->alignment));
  for (const ptx::Variable* variable : dynamic) own_addresses_[variable] = address;
  const std::string_view symbol = dynamic.front()->name;
  arrays.push_back({std::string(symbol), variable_name(symbol), static_cast<std::uint32_t>(address), 0, true});
}

std::optional<std::uint64_t> ProgramBuilder::address_of(const ptx::Variable& variable) const {
  if (const auto own = own_addresses_.find(&variable); own != own_addresses_.end()) return own->second;
  const auto found = environment_.addresses.find(&variable);
  return found == environment_.addresses.end() ? std::nullopt : std::optional(found->second);
}

SourceMap& ProgramBuilder::source_map(int unit) {
  return source_maps_.try_emplace(unit, linkage().units()[unit], environment_.library_roots).first->second;
}

void ProgramBuilder::locate(Site& site, const FunctionSource& source, const ptx::Statement& statement) {
  site.stack = source.stack_at(statement);
  site.source = place_of(site.stack);
  std::vector<SourceLocation> lines = user_lines(site.stack);
  if (lines.empty()) lines = {{site.source.file, site.source.line}};
  site.route = routes_.try_emplace(std::move(lines), routes_.size()).first->second;
}

machine::Operand ProgramBuilder::constant(std::uint64_t bits, std::uint8_t lane_bytes) {
  machine::AlignedBuffer& bank = program_->constants;
  const auto [entry, is_new] = constants_.try_emplace({bits, lane_bytes}, bank.size());
  if (is_new) {
    const std::size_t bytes = std::max<std::size_t>(lane_bytes, sizeof(LaneMask));
    bank.grow_to(entry->second + bytes * warp_size);
    for (int lane = 0; lane < warp_size; ++lane) std::memcpy(bank.data() + entry->second + lane * bytes, &bits, bytes);
  }
  return {.offset = entry->second, .bank = machine::Operand::Bank::constants, .lane_bytes = lane_bytes};
}

}  // namespace bankshot::isa
