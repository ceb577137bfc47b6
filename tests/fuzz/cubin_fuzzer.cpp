#include <algorithm>
#include <string>

#include "binary/cubin.hpp"
#include "binary/elf.hpp"
#include "fuzz/fuzzer.hpp"
#include "lowering/sass_map.hpp"
#include "lowering/sites.hpp"
#include "lowering/walk.hpp"
#include "ptx/parser.hpp"

// The input is a cubin followed by its listing. Each reader ignores the part that is the other's.
void bankshot::read_input(std::string_view cubin) {
  const binary::Elf elf(cubin);
  elf.needed_libraries();
  const std::vector<binary::ElfSymbol> symbols = elf.symbols();
  if (!symbols.empty()) binary::kernel_resources(cubin, symbols.back().name);
  binary::kernel_resources(cubin, "with_shared");

  const binary::ElfSection* copy = elf.section(".nv_debug_ptx_txt");
  if (copy == nullptr) return;
  std::string text(copy->bytes);
  std::ranges::replace(text, '\0', '\n');
  const ptx::Unit unit = ptx::parse_unit(text);
  lowering::SassMap map(unit, cubin, std::string(cubin));
  for (const ptx::Function& function : unit.functions) {
    KernelInfo kernel = lowering::kernel_with_sites({&function, ptx::parse_body(function)});
    const lowering::KernelCode code = map.annotate(kernel, 0);
    if (code.instructions.empty()) continue;
    lowering::FlowGraph graph(code);
    std::vector<lowering::PathStep> path(graph.anchors().parts().size());
    for (int part = 0; part < std::ssize(path); ++part) path[part] = {part, lane_bit(part % 2)};
    lowering::walk(graph, path);
  }
}
