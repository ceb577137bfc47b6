#include "source/launches.hpp"

#include <algorithm>
#include <map>

#include "model/lanes.hpp"
#include "model/text.hpp"
#include "source/changes.hpp"
#include "source/types.hpp"

namespace bankshot::source {
namespace {

using Extents = std::array<Range, 3>;

constexpr int deepest_holder = 3;

// By the registers %dynamic_smem_size and %total_smem_size, or by the functions that are named for them.
bool asks_for_shared_size(const Code& code) {
  const auto asks = [](const Node& node) {
    return node.is("gnu_asm_expression")
               ? node.text().find("_smem_size") != std::string_view::npos
               : node.is("identifier") && node.text().starts_with("get_sreg_") && node.text().ends_with("_smem_size");
  };
  return std::ranges::any_of(code.files(),
                             [&](const SourceFile& file) { return std::ranges::any_of(file.nodes(), asks); });
}

class Finder {
 public:
  explicit Finder(Values& values) : values_(values), code_(values.code()), kernel_(*values.home()) {}

  Launches find() && {
    const std::string_view name = simple_name(kernel_);
    if (kernel_.file->is_header()) found_.obstacle = "it is in a header, so other programs may launch it";
    if (std::ranges::any_of(code_.files(), [&](const SourceFile& file) { return !file.unparsed(name).empty(); }))
      found_.obstacle = "it is named in code that cannot be parsed";
    if (code_.may_be_pasted(name)) found_.obstacle = "a macro may make its name with `##`";
    for (const Node* node : code_.named(name)) {
      const Node* head = node->enclosing("function_declarator");
      const Variable* other = node->field == "field" ? nullptr : code_.resolve({node});
      if ((head != nullptr && simple_name(*head) == name) || node->field == "field" || other != nullptr) continue;
      while (node->field == "name") node = node->parent;
      const Node* instance = node;
      while (instance->is("qualified_identifier")) instance = instance->child("name");
      is_ours_ = may_be_ours(arguments_of(*instance));
      if (is_ours_) found_.template_arguments.push_back(instance->child("arguments"));
      add_mention({node}, 0);
    }
    if (!found_.obstacle.empty() || has_unknown_block_) found_.block.reset();
    found_.keeps_warps_in_rows &= found_.obstacle.empty();
    found_.are_all_known = found_.obstacle.empty();
    if (found_.are_all_known) found_.obstacle = std::move(sharing_);
    if (found_.obstacle.empty() && asks_for_shared_size(code_))
      found_.obstacle = "device code asks how much shared memory it was given";
    return std::move(found_);
  }

 private:
  bool may_be_ours(const std::vector<const Node*>& arguments) {
    const std::vector<const Node*> parameters = template_parameters_of(kernel_);
    for (std::size_t i = 0; i < std::min(arguments.size(), parameters.size()); ++i) {
      const auto parameter = variable_in(*parameters[i]);
      if (!parameter) continue;
      const auto value_of = [&, is_type = parameter->name->is("type_identifier")](const Node* node) {
        return is_type ? values_.size_of({node}) : values_.of({node});
      };
      const Range ours = value_of(parameter->name), theirs = value_of(arguments[i]);
      if (!ours.value()) continue;
      if (theirs.value() && theirs.bounds_need == 0 && theirs.low != ours.low) return false;
      const Node* name = arguments[i]->is("type_descriptor") ? arguments[i]->child("type") : arguments[i];
      const Variable* handed = name->children.empty() ? code_.resolve({name}) : nullptr;
      if (handed == nullptr || !handed->is_template_parameter()) continue;
      // It must stand for the same parameter wherever that template names the kernel.
      const auto [role, is_new] = roles_.try_emplace(handed->name, i);
      const auto names_kernel = [&](const Node* any) { return handed->scope()->contains(*any); };
      const auto differs = [&](const Node* any) {
        const std::vector<const Node*> others = arguments_of(*any->parent);
        return names_kernel(any) && (i >= others.size() || others[i]->text() != arguments[i]->text());
      };
      if (role->second == i && std::ranges::none_of(code_.named(simple_name(kernel_)), differs))
        values_.bind(*handed, ours);
    }
    return true;
  }

  void add_mention(Place mention, int depth) {
    const Node& node = mention.node->wrapped();
    const Node& outer = *node.parent;
    const Node& user = outer.is("argument_list") ? *outer.parent : outer;
    const Node* shape = node.field == "function" ? outer.child_of_kind("kernel_call_syntax") : nullptr;
    const std::string_view callee = outer.is("argument_list") ? simple_name(user) : "";
    const std::vector<const Node*> arguments = arguments_of(user);
    if (shape != nullptr && shape->children.size() >= 2) {
      add_launch(mention.at(*shape->children[1]), shape->children.size() > 2 ? shape->children[2] : nullptr);
    } else if (cast_operand(user) == &node || (outer.is("pointer_expression"))) {
      add_mention(mention.at(user), depth);
    } else if ((callee == "cudaLaunchKernel" || callee == "cudaLaunchCooperativeKernel") && arguments.size() >= 4) {
      add_launch(mention.at(*arguments[2]), arguments.size() > 4 ? arguments[4] : nullptr);
    } else if (callee.starts_with("cudaFunc") || callee.starts_with("cudaOccupancy")) {
      if (arguments.size() == 3 && arguments[1]->text().ends_with("MemorySize")) add_size(mention.at(*arguments[2]));
    } else if (depth > 0 && outer.op == "=" && node.field == "left") {
      sharing_ = format("{} may launch other kernels in the same place", line_of(node));
    } else if (depth == deepest_holder || !add_holders(mention.at(node), depth)) {
      found_.obstacle = format("{} takes its address", line_of(node));
    }
  }

  // The local variable, or the parameters, that the kernel is handed to. False if it goes anywhere else.
  bool add_holders(Place kernel, int depth) {
    const Node& outer = *kernel.node->parent;
    const auto add = [&](const Variable* holder, const Frame* frame) {
      if (holder == nullptr || holder->scope() == nullptr || holder->declaration->is("field_declaration") ||
          code_.unparsed_mention(*holder))
        return false;
      for (const Place& use : code_.mentions_of(*holder))
        add_mention(use.frame != nullptr ? use : Place{use.node, frame}, depth + 1);
      return true;
    };
    const auto declared_in = [&](const Node& declaration) {
      const auto variable = variable_in(declaration);
      return variable ? code_.resolve({variable->name}) : nullptr;
    };
    if (outer.is("init_declarator")) return add(declared_in(outer), kernel.frame);
    if (outer.op == "=" && outer.child("left")->is("identifier"))
      return add(code_.resolve(kernel.at(*outer.child("left"))), kernel.frame);
    if (!outer.is("argument_list") || !outer.parent->is("call_expression")) return false;
    const Place call = kernel.at(*outer.parent);
    const std::vector<const Node*> callees = code_.callees_of(call);
    sharing_ = format("{} hands it to code that may launch other kernels too", line_of(outer));
    return !callees.empty() && std::ranges::all_of(callees, [&](const Node* callee) {
      const std::vector<const Node*> parameters = parameters_of(*callee);
      return kernel.node->position() < parameters.size() &&
             add(declared_in(*parameters[kernel.node->position()]), code_.frame(call, *callee));
    });
  }

  void add_size(Place bytes) {
    if (bytes.node == nullptr) return;
    found_.all_shared_bytes.push_back(bytes);
    if (is_ours_) found_.shared_bytes.push_back(bytes);
  }

  bool keeps_warps_in_rows(const Extents& extents, const Node& block) const {
    const auto& [x, y, z] = extents;
    // What has no known bounds may be a `dim3` itself.
    const Variable* variable = block.is("identifier") ? code_.resolve({&block}) : nullptr;
    const bool is_number =
        x.low >= 0 || (variable != nullptr && variable->type() != nullptr && size_of_type(variable->type()->text()));
    return (x.is_multiple_of(warp_size) && x.factor_needs == 0) ||
           (is_number && y.value() == 1 && z.value() == 1 && (y.bounds_need | z.bounds_need) == 0);
  }

  void add_launch(Place block, const Node* shared_bytes) {
    add_size({shared_bytes, block.frame});
    found_.all_blocks.push_back(block.node);
    std::optional<Extents> extents = extents_of(block);
    found_.keeps_warps_in_rows &= extents && keeps_warps_in_rows(*extents, *block.node);
    if (!is_ours_) return;
    has_unknown_block_ |= !extents;
    for (std::size_t axis = 0; extents && axis < 3; ++axis) {
      Range& extent = (*extents)[axis];
      has_unknown_block_ |= !extent.is_within(1, Range::endless);
      extent.bounds_need |= values_.template_premises();
      extent.factor_needs |= extent.bounds_need;
      extent.is_premise = false;
      if (found_.block) extent = extent.or_else((*found_.block)[axis]);
    }
    if (extents) found_.block = extents;
  }

  std::optional<Extents> extents_from(const std::vector<const Node*>& arguments, const Frame* frame = nullptr) {
    if (arguments.size() == 1) return extents_of({arguments.front(), frame});
    Extents extents{Range::exactly(1), Range::exactly(1), Range::exactly(1)};
    for (std::size_t axis = 0; axis < std::min(arguments.size(), extents.size()); ++axis)
      extents[axis] = values_.of({arguments[axis], frame});
    return extents;
  }

  std::optional<Extents> extents_of(Place expression) {
    if (expression.node == nullptr) return std::nullopt;
    const Node& node = expression.node->bare();
    if (node.is("argument_list", "initializer_list")) return extents_from(node.children, expression.frame);
    if (node.is("call_expression") && simple_name(node) == "dim3")
      return extents_from(arguments_of(node), expression.frame);
    if (node.is("compound_literal_expression")) return extents_of(expression.at(*node.child("value")));
    const Variable* variable = node.is("identifier") ? code_.resolve(expression.at(node)) : nullptr;
    if (variable != nullptr && variable->declaration->parent->is("preproc_params"))
      return extents_of(values_.argument_for(*variable, expression.frame));
    if (variable != nullptr && variable->type() != nullptr && variable->type()->text() == "dim3") {
      if (code_.has_rival(*variable) || !changes_of(code_, *variable).empty()) return std::nullopt;
      return extents_of(variable->is_parameter() ? values_.argument_for(*variable, expression.frame)
                                                 : Place{variable->value, expression.frame});
    }
    if (variable == nullptr && node.is("identifier")) return extents_of_seeming_function(node);
    return Extents{values_.of(expression), Range::exactly(1), Range::exactly(1)};
  }

  // `dim3 block(N, N);` looks like the declaration of a function.
  std::optional<Extents> extents_of_seeming_function(const Node& name) {
    const Node* function = name.enclosing("function_definition");
    const Node* declarator = nullptr;
    for (const Node* other : code_.named(name.text())) {
      if (function == nullptr || !function->contains(*other) || other->parent->is("kernel_call_syntax")) continue;
      const Node& member = other->parent->is("field_expression") ? *other->parent : *other;
      if (&member != other && !member.parent->is("assignment_expression", "update_expression", "pointer_expression"))
        continue;
      if (declarator != nullptr || !other->parent->is("function_declarator")) return std::nullopt;
      declarator = other->parent;
    }
    return declarator != nullptr ? extents_from(declarator->child("parameters")->children) : std::nullopt;
  }

  Values& values_;
  const Code& code_;
  const Node& kernel_;
  Launches found_;
  std::string sharing_;  // why the launches are known, but cannot be edited
  std::map<const Node*, std::size_t> roles_;
  bool is_ours_ = true;
  bool has_unknown_block_ = false;
};

}  // namespace

Launches launches_of(Values& values) {
  return values.home() != nullptr ? Finder(values).find() : Launches{"its definition cannot be found"};
}

}  // namespace bankshot::source
