#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ptx/syntax.hpp"

namespace bankshot::binary {

enum class DwarfTag : std::uint8_t {
  none = 0,  // also a vendor's
  array_type = 0x01,
  class_type = 0x02,
  member = 0x0d,
  pointer_type = 0x0f,
  structure_type = 0x13,
  union_type = 0x17,
  inheritance = 0x1c,
  subprogram = 0x2e,
  variable = 0x34,
};

// A debugging information entry, with the attributes that describe data.
struct DwarfEntry {
  DwarfTag tag{};
  std::uint32_t offset = 0;  // what others refer to it by
  std::uint32_t end = 0;     // the index after its last descendant
  std::uint32_t type = 0;    // the offset of another entry; 0 for none
  std::uint32_t file = 0;
  std::uint32_t line = 0;
  std::uint32_t bytes = 0;
  std::uint32_t count = 0;  // of a subrange
  std::uint32_t member_offset = 0;
  bool shared = false;
  std::string_view name{};
  std::string_view linkage_name{};
};

// The DWARF that `nvcc -G -ptx` writes as data directives at the end of the PTX. It is in no ELF file, which is
// all that libdw and libdwarf open. What is malformed throws Error.
class Dwarf {
 public:
  explicit Dwarf(const ptx::Unit& unit);
  Dwarf(const Dwarf&) = delete;
  Dwarf& operator=(const Dwarf&) = delete;
  ~Dwarf() = default;

  // Each is followed by its descendants.
  const std::vector<DwarfEntry>& entries() const { return entries_; }
  std::vector<const DwarfEntry*> children_of(const DwarfEntry& entry) const;
  // Null if it has none.
  const DwarfEntry* type_of(const DwarfEntry& entry) const;
  std::string file_of(const DwarfEntry& entry) const;

 private:
  std::string info_;
  std::vector<DwarfEntry> entries_;
  std::map<int, std::string> files_;
};

}  // namespace bankshot::binary
