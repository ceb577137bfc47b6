#include "lowering/module_code.hpp"

#include <algorithm>
#include <set>

#include "binary/elf.hpp"
#include "model/error.hpp"
#include "toolchain/machine_code.hpp"

namespace bankshot::lowering {
namespace {

bool has_line_information(std::string_view cubin) {
  return std::ranges::any_of(binary::Elf(cubin).sections(), [](const binary::ElfSection& section) {
    return section.name.starts_with(".nv_debug_ptx_txt");
  });
}

}  // namespace

ModuleCode::Disassembly& ModuleCode::disassembly_of(int unit) {
  const auto [entry, is_new] = disassemblies_.try_emplace(unit);
  Disassembly& disassembly = entry->second;
  if (!is_new) return disassembly;

  const std::string& cubin = code_[unit].cubin;
  if (cubin.empty()) {
    disassembly.missing = "the program has no machine code for this device";
  } else if (!has_line_information(cubin)) {
    disassembly.missing = "the program was built without -lineinfo";
  } else if (options_.nvdisasm.empty()) {
    disassembly.missing = "there is no nvdisasm";
  } else {
    try {
      disassembly.map.emplace(units_[unit], cubin,
                              toolchain::disassemble(cubin, {"--print-code", "--print-line-info-ptx", "--no-dataflow"},
                                                     options_.nvdisasm, toolchain::Cache(options_.cache_directory)));
    } catch (const Error& failure) {
      disassembly.missing = failure.what();
    }
  }
  return disassembly;
}

KernelCode ModuleCode::code_of(std::string_view symbol, int unit) {
  Disassembly& disassembly = disassembly_of(unit);
  return disassembly.map ? disassembly.map->code_of({symbol}) : KernelCode{.missing = disassembly.missing};
}

KernelCode ModuleCode::annotate(KernelInfo& kernel, int unit) {
  const auto annotate_in = [&](int index) {
    Disassembly& disassembly = disassembly_of(index);
    return disassembly.map ? disassembly.map->annotate(kernel, index) : KernelCode{.missing = disassembly.missing};
  };
  std::set<int> others;
  for (const Site& site : kernel.sites)
    if (site.unit != unit) others.insert(site.unit);
  KernelCode code = annotate_in(unit);
  for (const int other : others) annotate_in(other);
  return code;
}

}  // namespace bankshot::lowering
