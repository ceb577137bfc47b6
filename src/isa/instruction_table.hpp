#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace bankshot::isa {

class Decoder;

// Instructions that share a name, such as add, are told apart by their last type.
enum class Domain : std::uint8_t { any, integer, floating, half };

struct Entry {
  std::string_view name;  // the start of the opcode; the longest that fits wins: "cp.async", "cp.async.bulk"
  void (*decode)(Decoder&);
  Domain domain = Domain::any;
};

using Family = std::span<const Entry>;

// One for each file of families/.
Family approximate_family();
Family async_copy_family();
Family atomic_family();
Family barrier_family();
Family bits_family();
Family bulk_copy_family();
Family carry_family();
Family comparison_family();
Family control_family();
Family conversion_family();
Family floating_family();
Family half_family();
Family integer_family();
Family load_store_family();
Family logic_family();
Family matrix_movement_family();
Family mbarrier_family();
Family mma_family();
Family movement_family();
Family tensor_copy_family();
Family tensor_map_family();
Family texture_family();
Family video_family();
Family warp_family();
Family wgmma_family();
Family wmma_memory_family();

// Null if there is no such instruction.
const Entry* find_instruction(std::string_view opcode);

}  // namespace bankshot::isa
