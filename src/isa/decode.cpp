#include "isa/decode.hpp"

#include "isa/clock.hpp"
#include "isa/contraction.hpp"
#include "isa/decoder.hpp"
#include "isa/flow_builder.hpp"
#include "isa/function_builder.hpp"
#include "isa/register_flow.hpp"
#include "machine/fault.hpp"
#include "machine/warp.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace bankshot::isa {
namespace {

constexpr std::uint64_t max_parameter_bytes = 1 << 20;

void refuse(Warp& /*warp*/, const Instruction& instruction, LaneMask /*lanes*/) {
  machine::fail_unsupported(*instruction.site, instruction.detail_as<std::string>());
}

void decode_statement(FunctionBuilder& function, const ptx::Statement& statement) {
  std::vector<Instruction>& code = function.source().decoded.code;
  const std::size_t first = code.size();
  std::string refusal;
  if (statement.opcode.starts_with(unparsed_function)) {
    refusal = statement.opcode.substr(unparsed_function.size());
  } else if (const Entry* entry = find_instruction(statement.opcode)) {
    try {
      Decoder decoder(function, statement, entry->name);
      entry->decode(decoder);
      decoder.finish();
      return;
    } catch (const Unsupported& reason) {
      refusal = format("the instruction `{}` is not supported: {}", statement.opcode, reason.what());
    }
  } else {
    refusal = format("the instruction `{}` is not supported", statement.opcode);
  }

  // Whatever was emitted before the trouble showed must not run either.
  const Site& site = Decoder(function, statement, statement.opcode).add_site();
  const std::string& message = function.program().keep(std::move(refusal));
  function.append(refuse, {});
  for (Instruction& instruction : std::span(code).subspan(first)) {
    instruction.run = refuse;
    instruction.site = &site;
    instruction.detail = &message;
    instruction.flow = 0;
  }
}

void go_to_block(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  warp.jump(lanes, static_cast<const Instruction* const*>(instruction.detail)[instruction.immediate]);
}

void decode_block(FunctionBuilder& function, FlowBuilder& flows, const ptx::RegisterUses& uses, int index,
                  const Replacements& replacements) {
  const ptx::BasicBlock& block = function.blocks()[index];
  std::vector<Instruction>& code = function.source().decoded.code;
  const std::size_t first = code.size();
  function.start_block();
  if (index == 0) flows.add_entry();
  const auto statements = std::span(function.source().body.statements).subspan(block.begin, block.end - block.begin);
  if (statements.empty()) flows.add_unset_registers(index);
  for (const ptx::Statement& statement : statements) {
    const std::size_t decoded = code.size();
    if (&statement == &statements.back()) flows.add_unset_registers(index);
    prepare_clock(function, uses, statement);
    for (const ptx::Statement& own : replacements.in_place_of(statement)) {
      const std::size_t instructions = code.size(), sites = function.program().program().info.sites.size();
      decode_statement(function, own);
      flows.describe(own, statement, instructions, sites);
    }
    for (Instruction& instruction : std::span(code).subspan(decoded)) instruction.ptx_line = statement.line;
  }

  if (block.next == ptx::BasicBlock::none) {
    if (statements.empty()) decode_statement(function, {.opcode = "ret"});
  } else if (const bool chooses = !statements.empty() && statements.back().mnemonic() == "bra";
             !chooses && (block.next != index + 1 || code.size() == first)) {
    Instruction& jump = function.append(go_to_block, {});
    jump.detail = static_cast<const void*>(function.entry_points());
    jump.immediate = block.next;
  }
  // A block is known by its first line, even if that is a product which was fused into a later sum.
  if (!statements.empty() && code.size() > first) code[first].ptx_line = statements.front().line;
  function.end_run();
}

}  // namespace

std::vector<Parameter> lay_out_parameters(std::span<const ptx::Variable> parameters) {
  std::vector<Parameter> layout;
  std::uint64_t end = 0;
  for (const ptx::Variable& parameter : parameters) {
    const std::uint64_t offset = machine::round_up(end, parameter.alignment);
    end = offset + parameter.bytes;
    if (end > max_parameter_bytes) throw Error(format("the parameter `{}` is too large", parameter.name));
    layout.push_back({static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(parameter.bytes)});
  }
  return layout;
}

std::unique_ptr<machine::Program> decode_kernel(const Environment& environment, const ptx::LinkedFunction& kernel) {
  ProgramBuilder program(environment, kernel);
  for (const FunctionSource& source : program.sources()) {
    FunctionBuilder function(program, source);
    const std::size_t first_site = program.program().info.sites.size();
    source.decoded.unit = source.function.unit;
    const bool optimised = !environment.linkage.units()[source.function.unit].debug;
    const auto were_fused = [&](const ptx::Statement& mul, const ptx::Statement& sum) {
      const auto became = [&](const ptx::Statement& statement, std::string_view name) {
        return environment.became(source.function, statement,
                                  format("{}{}", sum.opcode.ends_with("f64") ? 'D' : 'F', name));
      };
      return became(sum, "FMA") && !became(sum, "ADD") && !became(mul, "MUL");
    };
    const ptx::RegisterUses uses(source.body, source.scopes, function.blocks());
    const auto fused = optimised ? contract_products(uses, were_fused) : Replacements{};
    FlowBuilder flows(function, uses, environment.watches_numbers);
    for (int block = 0; block < std::ssize(function.blocks()); ++block)
      decode_block(function, flows, uses, block, fused);
    const RegisterFlow flow(function);
    note_value_uses(function, flow, first_site);
    note_early_touches(function, flow);
    function.finish();
    flows.finish();
  }
  return program.finish();
}

}  // namespace bankshot::isa
