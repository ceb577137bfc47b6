#pragma once

#include <cstddef>

#include "isa/function_builder.hpp"
#include "isa/provenance.hpp"

namespace bankshot::isa {

// Adds to the program's Flows what the statements of one function do with values.
class FlowBuilder {
 public:
  FlowBuilder(FunctionBuilder& function, const ptx::RegisterUses& uses, bool watches_numbers);

  // Before the function's first statement.
  void add_entry();
  // After `statement` was decoded into the instructions and sites from these on. It is `written`, or runs in its place.
  void describe(const ptx::Statement& statement, const ptx::Statement& written, std::size_t first_instruction,
                std::size_t first_site);
  // After FunctionBuilder::finish().
  void finish();

 private:
  const Site* place_of(const ptx::Statement& statement);

  FunctionBuilder& function_;
  machine::Flows& flows_;
  const PointerOrigins origins_;
  const bool watches_numbers_;
  int latest_position_ = -1;
};

}  // namespace bankshot::isa
