#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace bankshot::binary {

struct ElfSection {
  std::string_view name{};
  std::string_view bytes{};  // empty for a section that takes no room in the file
  std::uint64_t size = 0;
  std::uint64_t address = 0;
  std::uint32_t type = 0;
  std::uint32_t link = 0;
  std::uint32_t info = 0;
};

struct ElfSymbol {
  std::string_view name{};
  std::uint64_t value = 0;
  std::uint64_t size = 0;
  std::uint16_t section = 0;  // 0 when the symbol is undefined
  std::uint8_t type = 0;      // STT_FUNC and so on
};

// A view of a 64-bit little-endian ELF image, a cubin or a host program, which must outlive it. What is malformed
// throws Error.
class Elf {
 public:
  explicit Elf(std::string_view image);

  static bool has_magic(std::string_view image) { return image.starts_with("\177ELF"); }

  const std::vector<ElfSection>& sections() const { return sections_; }
  // Null if there is none of that name.
  const ElfSection* section(std::string_view name) const;
  // By symbol index. Empty if there is no such table.
  std::vector<ElfSymbol> symbols(std::string_view table = ".symtab") const;
  // The sonames that a host program links to.
  std::vector<std::string_view> needed_libraries() const;

 private:
  std::string_view strings_of(const ElfSection& table) const;

  std::vector<ElfSection> sections_;
};

}  // namespace bankshot::binary
