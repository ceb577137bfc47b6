#include "binary/dwarf.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "binary/bytes.hpp"
#include "ptx/sections.hpp"

namespace bankshot::binary {
namespace {

constexpr std::string_view what = "the debugging information";

// The names of the standard, for what nvcc writes: DWARF 2.
// clang-format off
enum class Form : std::uint8_t {
  addr = 0x01, block2 = 0x03, block4 = 0x04, data2 = 0x05, data4 = 0x06, data8 = 0x07, string = 0x08, block = 0x09,
  block1 = 0x0a, data1 = 0x0b, flag = 0x0c, sdata = 0x0d, strp = 0x0e, udata = 0x0f, ref_addr = 0x10, ref1 = 0x11,
  ref2 = 0x12, ref4 = 0x13, ref8 = 0x14, ref_udata = 0x15,
};
enum class Attribute : std::uint16_t {
  name = 0x03, byte_size = 0x0b, upper_bound = 0x2f, address_class = 0x33, count = 0x37, data_member_location = 0x38,
  decl_file = 0x3a, decl_line = 0x3b, type = 0x49, linkage_name = 0x6e, mips_linkage_name = 0x2007,
};
// clang-format on
constexpr std::uint64_t shared_address_class = 8;

std::string section_bytes(const ptx::Unit& unit, std::string_view name) {
  const auto section = unit.sections.find(name);
  return section == unit.sections.end() ? std::string() : ptx::parse_section(section->second);
}

class Cursor {
 public:
  explicit Cursor(std::string_view bytes) : bytes_(bytes) {}

  std::size_t position() const { return position_; }
  bool at_end() const { return position_ == bytes_.size(); }

  std::string_view bytes(std::uint64_t size) {
    const std::string_view taken = slice(bytes_, position_, size, what);
    position_ += size;
    return taken;
  }

  std::uint64_t fixed(std::size_t size) {
    std::uint64_t value = 0;
    std::memcpy(&value, bytes(size).data(), size);
    return value;
  }

  std::uint64_t leb128() {
    std::uint64_t value = 0;
    for (int shift = 0;; shift = std::min(shift + 7, 63)) {
      const std::uint64_t byte = fixed(1);
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return value;
    }
  }

  std::string_view string() {
    const std::string_view text = string_at(bytes_, position_, what);
    position_ += text.size() + 1;
    return text;
  }

 private:
  std::string_view bytes_;
  std::size_t position_ = 0;
};

struct Abbreviation {
  DwarfTag tag{};
  bool has_children = false;
  std::vector<std::pair<Attribute, Form>> attributes{};
};

std::map<std::uint64_t, Abbreviation> read_abbreviations(std::string_view section) {
  std::map<std::uint64_t, Abbreviation> table;
  Cursor cursor(section);
  while (const std::uint64_t code = cursor.leb128()) {
    Abbreviation& abbreviation = table[code];
    if (const std::uint64_t tag = cursor.leb128(); tag <= UINT8_MAX) abbreviation.tag = static_cast<DwarfTag>(tag);
    abbreviation.has_children = cursor.fixed(1) != 0;
    while (true) {
      const std::uint64_t attribute = cursor.leb128(), form = cursor.leb128();
      if (attribute == 0) break;
      abbreviation.attributes.emplace_back(static_cast<Attribute>(attribute), static_cast<Form>(form));
    }
  }
  return table;
}

struct Value {
  std::uint64_t number = 0;
  std::string_view bytes{};
};

Value read_value(Cursor& cursor, Form form) {
  using enum Form;
  // clang-format off
  switch (form) {
    case data1: case flag: case ref1: return {cursor.fixed(1)};
    case data2: case ref2: return {cursor.fixed(2)};
    case data4: case strp: case ref4: return {cursor.fixed(4)};
    case addr: case data8: case ref_addr: case ref8: return {cursor.fixed(8)};
    case sdata: case udata: case ref_udata: return {cursor.leb128()};
    case string: return {.bytes = cursor.string()};
    case block1: return {.bytes = cursor.bytes(cursor.fixed(1))};
    case block2: return {.bytes = cursor.bytes(cursor.fixed(2))};
    case block4: return {.bytes = cursor.bytes(cursor.fixed(4))};
    case block: return {.bytes = cursor.bytes(cursor.leb128())};
  }
  // clang-format on
  throw Error(format("{} has the unknown form {:#x}", what, static_cast<int>(form)));
}

// A number, or DW_OP_plus_uconst and a number.
std::uint32_t member_offset_in(const Value& value) {
  return value.bytes.empty() ? value.number : Cursor(value.bytes.substr(1)).leb128();
}

void set_attribute(DwarfEntry& entry, Attribute attribute, const Value& value) {
  using enum Attribute;
  const auto number = static_cast<std::uint32_t>(value.number);
  // clang-format off
  switch (attribute) {
    case name: entry.name = value.bytes; break;
    case byte_size: entry.bytes = number; break;
    case upper_bound: entry.count = number + 1; break;
    case address_class: entry.shared = number == shared_address_class; break;
    case count: entry.count = number; break;
    case data_member_location: entry.member_offset = member_offset_in(value); break;
    case decl_file: entry.file = number; break;
    case decl_line: entry.line = number; break;
    case type: entry.type = number; break;
    case linkage_name: case mips_linkage_name: entry.linkage_name = value.bytes; break;
  }
  // clang-format on
}

}  // namespace

Dwarf::Dwarf(const ptx::Unit& unit) : info_(section_bytes(unit, ".debug_info")), files_(unit.files) {
  if (info_.empty()) return;
  const auto abbreviations = read_abbreviations(section_bytes(unit, ".debug_abbrev"));
  constexpr std::size_t unit_header_bytes = 11;
  Cursor cursor(info_);
  cursor.bytes(unit_header_bytes);

  std::vector<std::size_t> open;
  do {
    const auto offset = static_cast<std::uint32_t>(cursor.position());
    const std::uint64_t code = cursor.leb128();
    if (code == 0 && !open.empty()) {
      entries_[open.back()].end = entries_.size();
      open.pop_back();
      continue;
    }
    const auto known = abbreviations.find(code);
    if (known == abbreviations.end()) throw Error(format("{} has the unknown abbreviation {}", what, code));
    DwarfEntry& entry = entries_.emplace_back(known->second.tag, offset, entries_.size() + 1);
    for (const auto& [attribute, form] : known->second.attributes)
      set_attribute(entry, attribute, read_value(cursor, form));
    if (known->second.has_children) open.push_back(entries_.size() - 1);
  } while (!open.empty() && !cursor.at_end());
}

std::vector<const DwarfEntry*> Dwarf::children_of(const DwarfEntry& entry) const {
  std::vector<const DwarfEntry*> children;
  for (std::size_t index = &entry - entries_.data() + 1; index < entry.end; index = entries_[index].end)
    children.push_back(&entries_[index]);
  return children;
}

const DwarfEntry* Dwarf::type_of(const DwarfEntry& entry) const {
  const auto found = std::ranges::lower_bound(entries_, entry.type, {}, &DwarfEntry::offset);
  return found != entries_.end() && found->offset == entry.type ? &*found : nullptr;
}

std::string Dwarf::file_of(const DwarfEntry& entry) const {
  const auto found = files_.find(static_cast<int>(entry.file));
  return found == files_.end() ? "" : std::filesystem::path(found->second).lexically_normal().string();
}

}  // namespace bankshot::binary
