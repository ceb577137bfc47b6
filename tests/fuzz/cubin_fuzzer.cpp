#include "binary/cubin.hpp"
#include "binary/elf.hpp"
#include "binary/sass_map.hpp"
#include "fuzz/fuzzer.hpp"

void bankshot::read_input(std::string_view cubin) {
  const binary::Elf elf(cubin);
  elf.needed_libraries();
  const std::vector<binary::ElfSymbol> symbols = elf.symbols();
  if (!symbols.empty()) binary::kernel_resources(cubin, symbols.back().name);
  binary::kernel_resources(cubin, "with_shared");
  const binary::SassMap map({.cubin = std::string(cubin)}, {});
}
