#include "isa/instruction_table.hpp"

#include <map>

#include "ptx/type.hpp"

namespace bankshot::isa {
namespace {

using Table = std::map<std::pair<std::string_view, Domain>, const Entry*>;

Table make_table() {
  Table table;
  for (const Family family : {
           approximate_family(), async_copy_family(),  atomic_family(),   barrier_family(),
           bits_family(),        bulk_copy_family(),   carry_family(),    comparison_family(),
           control_family(),     conversion_family(),  floating_family(), half_family(),
           integer_family(),     load_store_family(),  logic_family(),    matrix_movement_family(),
           mbarrier_family(),    mma_family(),         movement_family(), tensor_copy_family(),
           tensor_map_family(),  texture_family(),     video_family(),    warp_family(),
           wgmma_family(),       wmma_memory_family(),
       })
    for (const Entry& entry : family) table[{entry.name, entry.domain}] = &entry;
  return table;
}

Domain domain_of(std::string_view opcode) {
  for (std::size_t dot = opcode.rfind('.'); dot != std::string_view::npos; dot = opcode.rfind('.')) {
    if (const auto type = ptx::type_named(opcode.substr(dot + 1)))
      return !ptx::is_floating(*type)                             ? Domain::integer
             : *type == ptx::Type::f32 || *type == ptx::Type::f64 ? Domain::floating
                                                                  : Domain::half;
    opcode = opcode.substr(0, dot);
  }
  return Domain::any;
}

}  // namespace

const Entry* find_instruction(std::string_view opcode) {
  static const Table table = make_table();
  const Domain own = domain_of(opcode);
  for (std::size_t end = opcode.size(); end != std::string_view::npos; end = opcode.rfind('.')) {
    opcode = opcode.substr(0, end);
    for (const Domain domain : {own, Domain::any})
      if (const auto found = table.find({opcode, domain}); found != table.end()) return found->second;
  }
  return nullptr;
}

}  // namespace bankshot::isa
