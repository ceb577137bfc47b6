#pragma once

#include "lowering/ptx_layout.hpp"
#include "model/kernel_info.hpp"

namespace bankshot::lowering {

// A site for each load, store, atomic, wmma and conditional branch, as the decoder would make them, but all of 4 bytes.
inline KernelInfo kernel_with_sites(const ParsedFunction& function) {
  KernelInfo kernel;
  kernel.symbol = function.syntax->name;
  for (const ptx::Statement& statement : function.body.statements) {
    const std::string_view name = statement.mnemonic();
    const AccessKind kind = name == "ld"     ? AccessKind::load
                            : name == "st"   ? AccessKind::store
                            : name == "atom" ? AccessKind::atomic
                            : name == "wmma" ? AccessKind::matrix_load
                                             : AccessKind::none;
    if (kind == AccessKind::none && !(name == "bra" && statement.guard)) continue;
    Site& site = kernel.sites.emplace_back();
    site.id = kernel.sites.size() - 1;
    site.opcode = statement.opcode;
    site.function = kernel.symbol;
    site.ptx_line = statement.line;
    site.kind = kind;
    site.width = 4;
  }
  return kernel;
}

}  // namespace bankshot::lowering
