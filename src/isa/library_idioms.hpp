#pragma once

#include <map>
#include <set>
#include <string_view>
#include <tuple>

#include "machine/flows.hpp"
#include "ptx/register_uses.hpp"

namespace bankshot::isa {

// CUDA's math library is inlined without a trace in the line information. This knows the statements by which its
// logarithms, exponentials, powers and remainders come to a NaN or an infinity, and its conversion to fp8 in software.
class LibraryIdioms {
 public:
  LibraryIdioms(const ptx::Body& body, const ptx::RegisterUses& uses);

  // One without an operation if it is none of them.
  machine::Idiom of(const ptx::Statement& statement) const;

 private:
  using Place = std::tuple<int, int, int>;  // file, line and column
  struct Code {
    int statements = 0;
    bool takes_magnitude = false;
  };

  Place place_of(const ptx::Statement& statement) const;
  bool is_in_library(const ptx::Statement& statement) const;
  // Whether a statement that `fits` writes the operand.
  bool comes_from(const ptx::Statement& statement, std::size_t operand, auto fits) const;
  bool is_constant(const ptx::Statement& statement, std::size_t operand, double value) const;

  bool is_failed_logarithm(const ptx::Statement& statement) const;
  bool is_scaled_by(const ptx::Statement& statement, double factor) const;
  bool is_power_in_exponential(const ptx::Statement& statement) const;
  machine::Idiom of_choice(const ptx::Statement& statement) const;
  machine::Idiom of_fp8_conversion(const ptx::Statement& statement) const;

  const ptx::Body& body_;
  const ptx::RegisterUses& uses_;
  std::map<Place, Code> code_;
  std::set<std::string_view> fp8_conversions_;  // inlined functions
};

// Of the register that an idiom's constant result goes to.
machine::NumberFormat format_of_result(const machine::Idiom& idiom, machine::NumberFormat otherwise);

}  // namespace bankshot::isa
