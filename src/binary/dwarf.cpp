#include "binary/dwarf.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "binary/bytes.hpp"

namespace bankshot::binary {
namespace {

constexpr std::string_view what = "the debugging information";

// Takes a number from the front of `text`; 0 if there is none, as for a label.
std::uint64_t take_number(std::string_view& text, int base = 10) {
  std::uint64_t value = 0;
  text.remove_prefix(std::from_chars(text.data(), text.data() + text.size(), value, base).ptr - text.data());
  return value;
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return line;
}

// From lines such as ".b8 1,17" and ".b32 .debug_abbrev".
std::string section_bytes(std::string_view ptx, std::string_view name) {
  std::string bytes;
  const std::size_t start = ptx.find(format(".section\t{}\n", name));
  if (start == std::string_view::npos) return bytes;
  for (std::string_view rest = ptx.substr(start, ptx.find('}', start) - start); !rest.empty();) {
    std::string_view line = take_line(rest);
    if (!line.starts_with(".b")) continue;
    line.remove_prefix(2);
    const std::size_t size = std::min<std::size_t>(take_number(line) / 8, sizeof(std::uint64_t));
    do {
      line.remove_prefix(std::min<std::size_t>(line.size(), 1));
      const std::uint64_t value = take_number(line);
      bytes.append(reinterpret_cast<const char*>(&value), size);
    } while (line.starts_with(','));
  }
  return bytes;
}

// From lines such as `.file 1 "/home/\344\270\255.cu"`.
std::map<std::uint32_t, std::string> file_table(std::string_view ptx) {
  constexpr std::string_view directive = "\n\t.file\t";
  std::map<std::uint32_t, std::string> files;
  for (std::size_t at = ptx.find(directive); at != std::string_view::npos; at = ptx.find(directive, at + 1)) {
    std::string_view rest = ptx.substr(at + directive.size());
    std::string_view line = take_line(rest);
    std::string& path = files[take_number(line)];
    line = line.substr(line.find('"') + 1);
    for (line = line.substr(0, line.rfind('"')); !line.empty();) {
      const bool escaped = line.starts_with('\\') && line.size() > 3;
      std::string_view digits = line.substr(1, 3);
      path += escaped ? static_cast<char>(take_number(digits, 8)) : line.front();
      line.remove_prefix(escaped ? 4 : 1);
    }
    path = std::filesystem::path(path).lexically_normal();
  }
  return files;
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
  std::vector<std::pair<std::uint64_t, std::uint64_t>> attributes{};  // each with its form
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
      abbreviation.attributes.emplace_back(attribute, form);
    }
  }
  return table;
}

struct Value {
  std::uint64_t number = 0;
  std::string_view bytes{};
};

// The forms of DWARF 2, which is what nvcc writes.
Value read_value(Cursor& cursor, std::uint64_t form) {
  // clang-format off
  switch (form) {
    case 0x0b: case 0x0c: case 0x11: return {cursor.fixed(1)};  // data1, flag, ref1
    case 0x05: case 0x12: return {cursor.fixed(2)};             // data2, ref2
    case 0x06: case 0x0e: case 0x13: return {cursor.fixed(4)};  // data4, strp, ref4
    case 0x01: case 0x07: case 0x10: case 0x14: return {cursor.fixed(8)};  // addr, data8, ref_addr, ref8
    case 0x0d: case 0x0f: case 0x15: return {cursor.leb128()};  // sdata, udata, ref_udata
    case 0x08: return {.bytes = cursor.string()};
    case 0x0a: return {.bytes = cursor.bytes(cursor.fixed(1))};  // block1, 2, 4 and block
    case 0x03: return {.bytes = cursor.bytes(cursor.fixed(2))};
    case 0x04: return {.bytes = cursor.bytes(cursor.fixed(4))};
    case 0x09: return {.bytes = cursor.bytes(cursor.leb128())};
    default: throw Error(format("{} has the unknown form {:#x}", what, form));
  }
  // clang-format on
}

void set_attribute(DwarfEntry& entry, std::uint64_t attribute, const Value& value) {
  constexpr std::uint64_t shared_address_class = 8;
  const auto number = static_cast<std::uint32_t>(value.number);
  // clang-format off
  switch (attribute) {
    case 0x03: entry.name = value.bytes; break;
    case 0x0b: entry.bytes = number; break;
    case 0x2f: entry.count = number + 1; break;  // upper_bound
    case 0x33: entry.shared = number == shared_address_class; break;
    case 0x37: entry.count = number; break;
    // A number, or DW_OP_plus_uconst and a number.
    case 0x38: entry.member_offset = value.bytes.empty() ? number : Cursor(value.bytes.substr(1)).leb128(); break;
    case 0x3a: entry.file = number; break;
    case 0x3b: entry.line = number; break;
    case 0x49: entry.type = number; break;
    case 0x6e: case 0x2007: entry.linkage_name = value.bytes; break;
    default: break;
  }
  // clang-format on
}

}  // namespace

Dwarf::Dwarf(std::string_view ptx) : info_(section_bytes(ptx, ".debug_info")), files_(file_table(ptx)) {
  if (info_.empty()) return;
  const auto abbreviations = read_abbreviations(section_bytes(ptx, ".debug_abbrev"));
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
  const auto found = files_.find(entry.file);
  return found == files_.end() ? "" : found->second;
}

}  // namespace bankshot::binary
