#include "timing/operation.hpp"

#include <algorithm>
#include <charconv>
#include <string_view>
#include <unordered_map>

#include "binary/lines.hpp"
#include "model/bank_rule.hpp"

namespace bankshot::timing {
namespace {

using binary::SassInstruction;
using Kind = Operation::Kind;

struct Class {
  Kind kind = Kind::plain;
  Pipe pipe = Pipe::integer;
};

Class class_of(std::string_view mnemonic) {
  static const auto table = [] {
    std::unordered_map<std::string_view, Class> classes;
    const auto add = [&](Kind kind, Pipe pipe, std::string_view names) {
      while (!names.empty()) classes[binary::take_until(names, ' ')] = {kind, pipe};
    };
    add(Kind::plain, Pipe::fp32, "FFMA FMUL FADD");
    add(Kind::plain, Pipe::multiply, "IMAD IMUL IDP VIADD");
    add(Kind::plain, Pipe::half, "HFMA2 HADD2 HMUL2");
    add(Kind::plain, Pipe::fp64, "DFMA DADD DMUL DSETP");
    add(Kind::plain, Pipe::special, "MUFU F2F F2I I2F FRND POPC FLO BREV FCHK");
    add(Kind::plain, Pipe::tensor, "HMMA IMMA DMMA BMMA QMMA");
    add(Kind::plain, Pipe::none, "BRA BRX BSSY BSYNC BREAK CALL RET EXIT NOP WARPSYNC YIELD S2R S2UR R2UR FENCE CCTL");
    add(Kind::plain, Pipe::none, "WARPGROUP NANOSLEEP ERRBAR SYNCS");
    add(Kind::access, Pipe::memory, "LD LDG LDS LDL LDSM LDGSTS ST STG STS STL STSM ATOM ATOMG ATOMS RED REDG");
    add(Kind::access, Pipe::memory, "TEX TLD TLD4 SULD SUST");
    add(Kind::constant, Pipe::none, "LDC");
    add(Kind::shuffle, Pipe::memory, "SHFL MATCH REDUX MOVM");
    add(Kind::bulk, Pipe::none, "UTMALDG UTMASTG UTMAREDG UBLKCP UBLKRED");
    add(Kind::arrive, Pipe::none, "ARRIVES UCGABAR_ARV");
    add(Kind::wait, Pipe::none, "UCGABAR_WAIT");
    add(Kind::barrier, Pipe::none, "BAR");
    add(Kind::commit, Pipe::none, "LDGDEPBAR UTMACMDFLUSH");
    add(Kind::await_groups, Pipe::none, "DEPBAR");
    add(Kind::wgmma, Pipe::none, "HGMMA IGMMA QGMMA BGMMA");
    add(Kind::fence, Pipe::none, "MEMBAR");
    return classes;
  }();
  const auto found = table.find(mnemonic);
  return found != table.end() ? found->second
                              : Class{.pipe = mnemonic.starts_with('U') ? Pipe::uniform : Pipe::integer};
}

// The number that follows `mark`; 0 if there is none.
int number_after(std::string_view text, std::string_view mark, int base = 10) {
  int number = 0;
  if (const std::size_t at = text.find(mark); at != std::string_view::npos)
    std::from_chars(text.data() + at + mark.size(), text.data() + text.size(), number, base);
  return number;
}

// Of "HMMA.16816.F32" or "DMMA.8x8x4", as flops on 16-bit operands that would take as long.
double mma_flops(const SassInstruction& mma) {
  std::string_view rest = mma.opcode.substr(mma.opcode.find_first_of("123456789"));
  double volume = 1;
  for (std::string_view shape = binary::take_until(rest, '.'); !shape.empty();) {
    const std::size_t digits = shape.starts_with("256") || shape.starts_with("128") ? 3
                               : shape.starts_with('8') || shape.starts_with('4')   ? 1
                                                                                    : 2;
    volume *= number_after(shape.substr(0, digits), "");
    shape.remove_prefix(
        std::min(shape.size(), shape.substr(std::min(digits, shape.size())).starts_with('x') ? digits + 1 : digits));
  }
  const char type = mma.mnemonic.front();
  const double bits = type == 'D' ? 256 : mma.has_modifier("TF32") ? 32 : type == 'H' ? 16 : type == 'B' ? 1 : 8;
  return 2 * volume * bits / 16 / (mma.has_modifier("SP") ? 2 : 1);
}

double interval_of(const SassInstruction& instruction, Pipe pipe, const TimeProfile& profile) {
  const bool has_double =
      instruction.has_modifier("F64") || instruction.has_modifier("S64") || instruction.has_modifier("U64");
  switch (pipe) {
    case Pipe::fp32: return profile.fp32_interval;
    case Pipe::multiply:
      return profile.multiply_interval * (instruction.has_modifier("WIDE") || instruction.has_modifier("HI") ? 2 : 1);
    case Pipe::integer:
    case Pipe::uniform: return profile.integer_interval;
    case Pipe::half: return profile.half_interval;
    case Pipe::fp64: return profile.fp64_interval;
    case Pipe::special: return std::max(profile.special_interval, has_double ? profile.fp64_interval : 0);
    case Pipe::tensor:
      if (instruction.opcode.find_first_of("123456789") == std::string_view::npos) return 0;
      return mma_flops(instruction) / profile.mma_flops_per_cycle + profile.mma_overhead;
    default: return 0;
  }
}

// "HGMMA.64x128x16.F32". Whatever the type, each row of an operand has 32 bytes, and each warp does a quarter.
void describe_wgmma(Operation& operation, const SassInstruction& wgmma, const TimeProfile& profile) {
  constexpr int row_bytes = 32, rows_of_a = 64, warps = 4;
  const int columns = number_after(wgmma.opcode, "64x");
  std::string_view operands = wgmma.operands;
  binary::take_until(operands, ',');
  const bool reads_a = binary::trimmed(operands).starts_with("gdesc");
  const int wavefronts = (columns + (reads_a ? rows_of_a : 0)) * row_bytes / static_cast<int>(wavefront_bytes);
  const double flops = 2.0 * rows_of_a / warps * columns * row_bytes / 2;
  operation.wavefronts = 1.0F * wavefronts / warps;
  operation.interval = std::max<double>(flops / profile.mma_flops_per_cycle, wavefronts);
  operation.latency = profile.wgmma_latency;
  if (wgmma.operands.find("gsb") != std::string_view::npos) operation.control.result = Operation::wgmma_scoreboard;
}

// Even and odd registers lie in two banks, each of which gives one a cycle. An operand marked .reuse is kept for the
// same place in the warp's next instruction.
class RegisterPorts {
 public:
  void count_reads(Operation& operation, const SassInstruction& instruction) {
    if (operation.pipe < Pipe::fp32 || operation.pipe > Pipe::half) return;
    std::string_view operands = instruction.operands;
    binary::take_until(operands, ',');
    for (std::size_t place = 0; !operands.empty() && place < kept_.size();) {
      std::string_view operand = binary::trimmed(binary::take_until(operands, ','));
      operand.remove_prefix(std::min(operand.size(), operand.find_first_not_of("-|~!")));
      if (operand.starts_with('P')) continue;
      int& kept = kept_[place++];
      if (!operand.starts_with('R') || operand.starts_with("RZ")) continue;
      const int number = number_after(operand, "R");
      operation.reads[0][number % 2] += kept == number ? 0 : 1;
      operation.reads[1][number % 2] += 1;
      kept = operand.find(".reuse") != std::string_view::npos ? number : -1;
    }
  }

 private:
  std::array<int, 3> kept_{-1, -1, -1};
};

Operation operation_of(const SassInstruction& instruction, const TimeProfile& profile) {
  const auto [kind, pipe] = class_of(instruction.mnemonic);
  Operation operation{.kind = kind,
                      .pipe = pipe,
                      .control = instruction.control,
                      .guarded = !instruction.guard.empty(),
                      .local = instruction.mnemonic == "LDL" || instruction.mnemonic == "STL",
                      .converts_double = instruction.mnemonic == "F2F" && instruction.has_modifier("F64"),
                      .interval = static_cast<float>(interval_of(instruction, pipe, profile)),
                      .ptx_line = instruction.line};
  operation.control.stall = std::max<std::uint8_t>(operation.control.stall, 1);
  operation.latency = instruction.mnemonic == "REDUX" ? profile.reduction_latency
                      : pipe == Pipe::special         ? profile.special_latency
                                                      : profile.shared_latency + operation.interval;
  if (instruction.has_modifier("CAST")) operation.kind = Kind::swap;
  if (instruction.mnemonic == "SYNCS" && instruction.has_modifier("ARRIVE")) operation.kind = Kind::arrive;
  if (instruction.mnemonic == "SYNCS" && instruction.has_modifier("PHASECHK")) operation.kind = Kind::wait;
  if (kind == Kind::fence && instruction.has_modifier("CTA")) operation.kind = Kind::plain;
  if (kind == Kind::wgmma) describe_wgmma(operation, instruction, profile);
  if (instruction.has_modifier("DEPBAR")) {
    operation.kind = Kind::await_groups;
    operation.awaited = std::min<int>(
        kind == Kind::await_groups ? number_after(instruction.operands, "SB") : Operation::wgmma_scoreboard,
        Operation::wgmma_scoreboard);
    operation.pending = number_after(instruction.operands, "0x", 16);
  }
  return operation;
}

}  // namespace

bool uses_tensor_cores(std::span<const Operation> operations) {
  return std::ranges::any_of(operations,
                             [](const Operation& one) { return one.pipe == Pipe::tensor || one.kind == Kind::wgmma; });
}

std::vector<Operation> operations_of(std::span<const SassInstruction> code, const TimeProfile& profile) {
  std::vector<Operation> operations;
  operations.reserve(code.size() + 1);
  RegisterPorts ports;
  for (const SassInstruction& instruction : code)
    ports.count_reads(operations.emplace_back(operation_of(instruction, profile)), instruction);
  operations.emplace_back();
  return operations;
}

}  // namespace bankshot::timing
