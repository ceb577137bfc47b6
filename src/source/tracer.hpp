#pragma once

#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "source/flow.hpp"

namespace bankshot::source {

// Makes a Flow. The declarations are in flow.cpp, expressions in tracer.cpp, variables and calls in
// tracer_calls.cpp, and CuTe's tensors in tracer_tensors.cpp.
class Tracer {
 public:
  Tracer(const Wanted& wanted, Values& values) : wanted_(wanted), values_(values), code_(values.code()) {}

  Flow trace() &&;

 private:
  // What an expression gives: a pointer to `element[extents...]`, such an element itself, or its address as a number.
  struct Address {
    Use::Form form = Use::Form::pointer;
    Range element{};
    std::vector<std::uint32_t> extents{};
    std::uint32_t decayed = 0;  // the extent of the array that the pointer stands for, if it does
    bool is_inner = false;      // that array is a row of another
    bool is_reinterpreted = false;
    bool is_overlaid = false;
    bool was_held = false;                   // in a variable, since the last step
    std::span<const std::string> members{};  // still to be taken, to get to the array
    std::vector<Step> steps{};
    Route route{};
    std::vector<std::pair<const Node*, std::size_t>> holders{};  // the variables, each with the steps up to it
  };

  void add_root(const Variable& root);
  bool find_member();
  Range element_bytes_of(const Variable& array, bool is_wanted);
  void leak(const Node& node, std::string_view what);
  void add_use(Use::Kind kind, Place place, const Address& address, const Range& bytes = {});
  void add_step(Address& address, std::vector<const Node*> parts, const Frame* frame, bool is_subscript = false);
  void anchor_at(Place place, const Address& address, std::size_t first_use);

  void follow(Place place, Address address);
  void follow_structure(Place place, Address address);
  void follow_pointer(Place place, Address address);
  void follow_element(Place place, Address address);
  bool follow_overlay(Place member, Address address);
  void follow_member(Place part, const Address& address);
  bool is_only_accessed(Place part) const;
  void dereference(Place result, Address address);
  void follow_arithmetic(Place pointer, Address address);
  void follow_cast(Place cast, Address address);
  void follow_assignment(Place pointer, Address address);
  void follow_assembly(Place operand, const Address& address);

  void follow_call(Place argument, Address address);
  bool follow_library_call(Place argument, Address& address);
  void follow_return(Place result, Address address);
  void enter(const Variable& variable, const Frame* frame, Place source, Address address);
  void enter_table(const Variable& table, Place item, Address address);
  bool can_hold(const Variable& variable, const Frame* frame, Address& address);
  std::shared_ptr<const Junction> junction_of(const Variable& variable);
  std::shared_ptr<const Junction> junction_of_calls(const Node& callee, std::optional<std::size_t> position);
  std::shared_ptr<const Junction> junction_of_kernel(const Node& function);

  void add_tensor(Place tensor, const Address& address);
  void follow_tensor(Place place, const Address& element);
  void follow_tensor_into(const Variable& variable, const Frame* frame, const Address& element);
  bool follow_tensor_call(Place argument, const Address& element);

  const Wanted& wanted_;
  Values& values_;
  const Code& code_;
  Flow flow_;
  std::set<const Node*> reachable_;  // from the kernel, for dynamic memory
  std::map<const Node*, std::shared_ptr<const Junction>> junctions_;
  std::set<std::pair<const Node*, const Frame*>> tensors_;  // the variables that hold one
  std::size_t visits_ = 0;
};

}  // namespace bankshot::source
