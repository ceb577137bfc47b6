#include "binary/elf.hpp"

#include <elf.h>

#include <algorithm>

#include "binary/bytes.hpp"

namespace bankshot::binary {
namespace {

constexpr std::string_view what = "the ELF file";

// In a relocatable cubin, variables have section types of their own that are like SHT_NOBITS.
bool takes_no_room(std::uint32_t type) {
  constexpr std::uint32_t cuda_global = 0x70000007, cuda_local = 0x70000009, cuda_shared = 0x7000000a;
  constexpr std::uint32_t cuda_reserved_shared = 0x70000015;
  return type == SHT_NULL || type == SHT_NOBITS || type == cuda_global || type == cuda_local || type == cuda_shared ||
         type == cuda_reserved_shared;
}

}  // namespace

Elf::Elf(std::string_view image) {
  if (!has_magic(image)) throw Error("not an ELF file");
  const auto header = read_at<Elf64_Ehdr>(image, 0, what);
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB)
    throw Error("the ELF file is not 64-bit little-endian");
  if (header.e_shoff == 0) return;

  // Counts too large for the header are kept in the first section header.
  const auto first = read_at<Elf64_Shdr>(image, header.e_shoff, what);
  const std::uint64_t count = header.e_shnum != 0 ? header.e_shnum : static_cast<std::uint32_t>(first.sh_size);
  const std::uint64_t names_index = header.e_shstrndx != SHN_XINDEX ? header.e_shstrndx : first.sh_link;
  const std::string_view table = slice(image, header.e_shoff, count * sizeof(Elf64_Shdr), what);
  const auto header_of = [&](std::uint64_t index) {
    return read_at<Elf64_Shdr>(table, index * sizeof(Elf64_Shdr), what);
  };
  const std::string_view names = slice(image, header_of(names_index).sh_offset, header_of(names_index).sh_size, what);

  sections_.reserve(count);
  for (std::uint64_t index = 0; index < count; ++index) {
    const Elf64_Shdr entry = header_of(index);
    sections_.push_back(
        {.name = string_at(names, entry.sh_name, what),
         .bytes = takes_no_room(entry.sh_type) ? "" : slice(image, entry.sh_offset, entry.sh_size, what),
         .size = entry.sh_size,
         .address = entry.sh_addr,
         .type = entry.sh_type,
         .link = entry.sh_link,
         .info = entry.sh_info});
  }
}

const ElfSection* Elf::section(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &ElfSection::name);
  return found == sections_.end() ? nullptr : &*found;
}

std::string_view Elf::strings_of(const ElfSection& table) const {
  if (table.link >= sections_.size()) throw Error(format("the ELF section {} has no string table", table.name));
  return sections_[table.link].bytes;
}

std::vector<ElfSymbol> Elf::symbols(std::string_view table) const {
  std::vector<ElfSymbol> symbols;
  const ElfSection* entries = section(table);
  if (entries == nullptr) return symbols;
  const std::string_view names = strings_of(*entries);
  for (std::size_t offset = 0; offset < entries->bytes.size(); offset += sizeof(Elf64_Sym)) {
    const auto entry = read_at<Elf64_Sym>(entries->bytes, offset, what);
    symbols.push_back({.name = string_at(names, entry.st_name, what),
                       .value = entry.st_value,
                       .size = entry.st_size,
                       .section = entry.st_shndx,
                       .type = static_cast<std::uint8_t>(ELF64_ST_TYPE(entry.st_info))});
  }
  return symbols;
}

std::vector<std::string_view> Elf::needed_libraries() const {
  std::vector<std::string_view> libraries;
  const ElfSection* entries = section(".dynamic");
  if (entries == nullptr) return libraries;
  for (std::size_t offset = 0; offset < entries->bytes.size(); offset += sizeof(Elf64_Dyn)) {
    const auto entry = read_at<Elf64_Dyn>(entries->bytes, offset, what);
    if (entry.d_tag == DT_NEEDED) libraries.push_back(string_at(strings_of(*entries), entry.d_un.d_val, what));
  }
  return libraries;
}

}  // namespace bankshot::binary
