#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "isa/decode.hpp"
#include "isa/inlined_calls.hpp"
#include "isa/source_map.hpp"
#include "ptx/scopes.hpp"

namespace bankshot::isa {

// The start of the one opcode of a function that could not be parsed. The rest says why.
inline constexpr std::string_view unparsed_function = "!";

// A function that the kernel can reach.
struct FunctionSource {
  FunctionSource(const ptx::LinkedFunction& linked, machine::Function& output, SourceMap& places);

  const ptx::LinkedFunction& function;
  const ptx::Body body;
  const ptx::Scopes scopes;
  machine::Function& decoded;
  const InlinedCalls inlined;
  std::vector<std::pair<const FunctionSource*, const ptx::Statement*>> callers{};

  // With the frames of the call that led to this function, if only one can or if the function is a library's.
  Stack stack_at(const ptx::Statement& statement) const;
};

// What the functions of one kernel share while they are decoded.
class ProgramBuilder {
 public:
  // Finds the functions and the shared arrays that the kernel can reach, and places the arrays.
  ProgramBuilder(const Environment& environment, const ptx::LinkedFunction& kernel);

  machine::Program& program() { return *program_; }
  std::unique_ptr<machine::Program> finish() { return std::move(program_); }
  const Environment& environment() const { return environment_; }
  const ptx::Linkage& linkage() const { return environment_.linkage; }
  const std::deque<FunctionSource>& sources() const { return sources_; }

  // By index in the linkage; null for those that the kernel cannot reach.
  const std::vector<const machine::Function*>& callable() const { return *callable_; }
  // Of anything but a variable on the stack; none if nothing defines it.
  std::optional<std::uint64_t> address_of(const ptx::Variable& variable) const;
  // Gives a site its stack, its line and its route.
  void locate(Site& site, const FunctionSource& source, const ptx::Statement& statement);
  machine::Operand constant(std::uint64_t bits, std::uint8_t lane_bytes);

  // Something for instructions to point to.
  template <typename T>
  T& keep(T detail) {
    const auto kept = std::make_shared<T>(std::move(detail));
    program_->details.push_back(kept);
    return *kept;
  }

 private:
  void reach(const ptx::LinkedFunction& function, const FunctionSource* caller, const ptx::Statement* call);
  void scan(const FunctionSource& source, const ptx::Statement& statement, const ptx::Operand& operand);
  SourceMap& source_map(int unit);
  void place_shared_arrays();

  const Environment& environment_;
  std::unique_ptr<machine::Program> program_ = std::make_unique<machine::Program>();
  std::deque<FunctionSource> sources_;
  std::vector<const machine::Function*>* callable_;
  std::map<int, SourceMap> source_maps_;
  std::map<std::vector<SourceLocation>, std::uint32_t> routes_;
  std::map<const ptx::LinkedFunction*, FunctionSource*> reached_;
  std::map<const ptx::Variable*, std::uint64_t> own_addresses_;  // shared arrays and the kernel's parameters
  bool uses_reserved_shared_memory_ = false;
  std::map<std::pair<std::uint64_t, std::uint8_t>, std::uint32_t> constants_;
};

}  // namespace bankshot::isa
