#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "machine/instruction.hpp"
#include "model/kernel_info.hpp"

namespace bankshot::isa {

// An instruction that copies a special register to its one operand.
struct SpecialRegister {
  machine::Handler read = nullptr;
  std::uint8_t lane_bytes = 4;
  std::int64_t immediate = 0;
};

// Also notes in `kernel` which indices it uses.
std::optional<SpecialRegister> find_special_register(std::string_view name, KernelInfo& kernel);

}  // namespace bankshot::isa
