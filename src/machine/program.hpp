#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "machine/aligned_buffer.hpp"
#include "machine/instruction.hpp"
#include "model/kernel_info.hpp"

namespace bankshot::machine {

struct Flows;

struct Function {
  std::vector<Instruction> code;
  std::vector<Operand> operands;
  std::uint32_t register_bytes = sizeof(LaneMask);
  int unit = 0;  // which PTX text of the module

  // A thread's stack frame: parameters and results, those of the calls it makes, and its local arrays.
  std::uint32_t stack_bytes = 0;
  std::uint32_t stack_alignment = 16;
  std::vector<Parameter> parameters;
  std::vector<Parameter> results;
};

struct ConditionalBranch {
  const Site* site = nullptr;
  bool closes_loop = false;
};

// A kernel and every function it can call, decoded.
struct Program {
  KernelInfo info;
  std::deque<Function> functions;  // the kernel is first
  std::vector<ConditionalBranch> branches;
  AlignedBuffer constants;
  std::vector<std::shared_ptr<const void>> details;  // what instructions point to
  std::shared_ptr<Flows> flows;
};

}  // namespace bankshot::machine
