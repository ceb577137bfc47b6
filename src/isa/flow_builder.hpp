#pragma once

#include <cstddef>
#include <map>
#include <utility>

#include "isa/function_builder.hpp"
#include "isa/library_idioms.hpp"
#include "isa/provenance.hpp"
#include "isa/unset_registers.hpp"

namespace bankshot::isa {

// Adds to the program's Flows what the statements of one function do with values.
class FlowBuilder {
 public:
  FlowBuilder(FunctionBuilder& function, const ptx::RegisterUses& uses, bool watches_numbers);

  // Before the function's first statement.
  void add_entry();
  // Before a block's last statement, or in its place if it has none.
  void add_unset_registers(int block);
  // After `statement` was decoded into the instructions and sites from these on. It is `written`, or runs in its place.
  void describe(const ptx::Statement& statement, const ptx::Statement& written, std::size_t first_instruction,
                std::size_t first_site);
  // After FunctionBuilder::finish().
  void finish();

 private:
  const Site* place_of(const ptx::Statement& statement);
  void add_unset(const UnsetRegister& unset);
  void add_folded_unset(const ptx::Statement& statement, const ptx::Statement& written);
  void follow_arguments(const ptx::Statement& statement, std::size_t site);

  FunctionBuilder& function_;
  machine::Flows& flows_;
  const PointerOrigins origins_;
  const LibraryIdioms idioms_;
  const bool watches_numbers_;
  const std::multimap<int, UnsetRegister> unset_;
  std::map<std::pair<const ptx::Variable*, std::uint64_t>, machine::Provenance> passed_;  // to the next call
  int latest_position_ = -1;
};

}  // namespace bankshot::isa
