#include "lowering/sass_map.hpp"

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "lowering/accesses.hpp"
#include "model/text.hpp"
#include "ptx/parser.hpp"

namespace bankshot::lowering {
namespace {

const ptx::Function* function_named(const ptx::Unit& unit, std::string_view name) {
  const auto found = std::ranges::find(unit.functions, name, &ptx::Function::name);
  return found == unit.functions.end() ? nullptr : &*found;
}

std::vector<ParsedFunction> with_callees(const ptx::Unit& unit, const std::vector<std::string_view>& symbols) {
  std::vector<ParsedFunction> functions;
  std::set<std::string_view> seen;
  const auto add = [&](std::string_view name) {
    if (const ptx::Function* function = seen.insert(name).second ? function_named(unit, name) : nullptr)
      functions.push_back({function, ptx::parse_body(*function)});
  };
  std::ranges::for_each(symbols, add);
  for (std::size_t caller = 0; caller < functions.size(); ++caller) {  // NOLINT(modernize-loop-convert): it grows
    std::vector<std::string_view> callees;
    for (const ptx::Statement& statement : functions[caller].body.statements)
      if (statement.mnemonic() == "call")
        for (const ptx::Operand& operand : statement.operands) callees.push_back(operand.name);
    std::ranges::for_each(callees, add);
  }
  return functions;
}

// From the lines of the cubin's copy to the unit's own, for the functions that are the same in both.
std::unordered_map<int, int> line_numbers(const ptx::Unit& copy, std::span<const ParsedFunction> functions) {
  std::unordered_map<int, int> lines;
  for (const ParsedFunction& function : functions) {
    const ptx::Function* twin = function_named(copy, function.syntax->name);
    if (twin == nullptr) continue;
    const std::vector<ptx::Statement> theirs = ptx::parse_body(*twin).statements;
    const std::vector<ptx::Statement>& ours = function.body.statements;
    if (!std::ranges::equal(theirs, ours, {}, &ptx::Statement::opcode, &ptx::Statement::opcode)) continue;
    for (std::size_t index = 0; index < ours.size(); ++index) lines.emplace(theirs[index].line, ours[index].line);
  }
  return lines;
}

}  // namespace

SassMap::SassMap(const ptx::Unit& unit, std::string_view cubin, std::string listing)
    : unit_(unit), cubin_(cubin), listing_(std::move(listing)), listed_(binary::functions_in(listing_)) {}

const ptx::Unit& SassMap::copy_in(std::string_view section) {
  const auto [entry, is_new] = copies_.try_emplace(section);
  PtxCopy& copy = entry->second;
  if (const binary::ElfSection* found = is_new ? cubin_.section(section) : nullptr) {
    copy.text = found->bytes;
    std::ranges::replace(copy.text, '\0', '\n');
    // That of NVIDIA's device runtime is blank.
    if (copy.text.find(".version") != std::string::npos) copy.unit = ptx::parse_unit(copy.text);
  }
  return copy.unit;
}

void SassMap::read(std::string_view symbol, KernelCode& code) {
  const auto listed = listed_.find(symbol);
  if (listed == listed_.end()) return;
  const auto lines = line_numbers(copy_in(binary::ptx_section_of(listed->second)), code.functions);
  if (lines.empty()) return;

  const binary::ElfSection* section = cubin_.section(format(".text.{}", symbol));
  const std::size_t first = code.instructions.size();
  binary::read_function(listed->second, section != nullptr ? section->bytes : "", code.instructions);
  for (binary::SassInstruction& instruction : std::span(code.instructions).subspan(first)) {
    const auto line = lines.find(instruction.line);
    instruction.line = line == lines.end() ? 0 : line->second;
  }
}

KernelCode SassMap::code_of(const std::vector<std::string_view>& symbols) {
  KernelCode code{.functions = with_callees(unit_, symbols), .unit = &unit_};
  // A function that the kernel calls lies within the kernel's code, unless it was compiled to be linked.
  for (const ParsedFunction& function : code.functions) read(function.syntax->name, code);
  if (code.instructions.empty()) code.missing = "the program's machine code was not made from its PTX";
  return code;
}

KernelCode SassMap::annotate(KernelInfo& kernel, int unit) {
  // Sites reveal the functions that are called through pointers.
  std::vector<std::string_view> symbols{kernel.symbol};
  for (const Site& site : kernel.sites)
    if (site.unit == unit && site.function != symbols.back()) symbols.emplace_back(site.function);
  KernelCode code = code_of(symbols);
  PtxLayout layout;
  for (const ParsedFunction& function : code.functions) layout.add(function);
  if (!code.instructions.empty()) map_accesses(kernel, unit, layout, code.instructions);
  return code;
}

}  // namespace bankshot::lowering
