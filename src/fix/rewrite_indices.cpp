#include <algorithm>
#include <bit>
#include <charconv>
#include <functional>

#include "fix/knobs.hpp"
#include "fix/rewrite.hpp"
#include "fix/wording.hpp"
#include "model/text.hpp"

namespace bankshot::fix {
namespace {

bool is_swizzle(const Layout& layout) { return layout.kind == Layout::Kind::swizzle; }

// In bytes.
std::uint32_t window_of(const Layout& layout) { return layout.unit * layout.window(); }

// The same layout for indices that count elements of another size.
std::optional<Layout> in_units_of(std::uint32_t bytes, Layout layout) {
  if (is_swizzle(layout)) {
    for (Swizzle* term : {&layout.swizzle, &layout.further.front(), &layout.further.back()}) {
      if (term->bits == 0) continue;
      const std::uint32_t run = layout.unit << term->base;
      if (run % bytes != 0 || !std::has_single_bit(run / bytes)) return std::nullopt;
      term->base = std::countr_zero(run / bytes);
    }
  } else {
    if (layout.from * layout.unit % bytes != 0 || layout.to * layout.unit % bytes != 0) return std::nullopt;
    layout.from = layout.from * layout.unit / bytes;
    layout.to = layout.to * layout.unit / bytes;
  }
  layout.unit = bytes;
  return layout;
}

std::string define_index(Patch& patch, std::string_view array, const Layout& layout) {
  return patch.define(format("{}_index", array),
                      format("// Where element i of `{}` is kept, so that the lanes of a warp reach different banks.\n"
                             "__host__ __device__ constexpr unsigned @(unsigned i) {{ return {}; }}",
                             array, index_formula(layout, "i")));
}

bool wrap(Patch& patch, const Subject& subject, const Layout& layout, const Offset& offset, std::string_view array) {
  const auto scaled = in_units_of(subject.bytes_counted_by(offset), layout);
  if (!scaled || offset.parts.empty() || offset.rank != 1 || offset.parts.front()->parent->op == "-") return false;
  const bool is_bracketed = offset.parts.size() == 1 && offset.parts.front()->is("parenthesized_expression");
  patch.surround(*offset.parts.front(), *offset.parts.back(),
                 define_index(patch, array, *scaled) + (is_bracketed ? "" : "("), is_bracketed ? "" : ")");
  return true;
}

// The sizes of dynamic shared memory in the kernel's launches, and in the calls that raise its limit.
std::vector<const Node*> launch_sizes(const Subject& subject) {
  std::vector<const Node*> sizes;
  for (const Node* name : subject.code().named(subject.kernel)) {
    const Node* call = name->enclosing("call_expression");
    if (call == nullptr) continue;
    const Node* shape = call->child_of_kind("kernel_call_syntax");
    const std::vector<const Node*> arguments = arguments_of(*call);
    const std::string_view callee = simple_name(*call);
    if (shape != nullptr && shape->children.size() > 2) sizes.push_back(shape->children[2]);
    if ((callee == "cudaLaunchKernel" || callee == "cudaLaunchCooperativeKernel") && arguments.size() > 4)
      sizes.push_back(arguments[4]);
    if (callee == "cudaFuncSetAttribute" && arguments.size() == 3 && arguments[1]->text().ends_with("MemorySize"))
      sizes.push_back(arguments[2]);
  }
  return sizes;
}

bool resize_launches(Patch& patch, const Subject& subject, const Layout& layout) {
  const std::uint32_t from = is_swizzle(layout) ? window_of(layout) : layout.from * layout.unit;
  const std::uint32_t to = is_swizzle(layout) ? from : layout.to * layout.unit;
  if (to < from) return true;
  const std::vector<const Node*> sizes = launch_sizes(subject);
  const Constants plain(subject.code(), {});
  for (const Node* size : sizes) {
    const auto fills_windows = [&](const Node* factor) { return plain.value_of(*factor).value_or(1) % from == 0; };
    if (to == from && (fills_windows(size) || std::ranges::any_of(factors_of(*size), fills_windows))) continue;
    const std::string_view array = subject.array().name->text();
    const std::string function =
        patch.define(format("{}_bytes", array),
                     format("// The shared memory that `{}` needs, in whole rows, to hold so many bytes.\n"
                            "constexpr size_t @(size_t bytes) {{ return (bytes + {}) / {} * {}; }}",
                            array, from - 1, from, to));
    patch.surround(*size, *size, function + '(', ")");
  }
  return !sizes.empty() || layout.bytes_for(subject.tile) <= subject.tile.bytes;
}

// Possible when each use gets to its element in one step from the start of the array.
std::optional<Patch> by_index(const Subject& subject, const Layout& layout) {
  // Of a carved array, the pointers whose lines touch only other parts are not this tile's.
  std::set<const Node*> foreign;
  for (const Use& use : subject.flow.uses)
    if (std::ranges::any_of(subject.other_lines, [&](const auto& line) { return spans(*use.node, line); }))
      foreign.insert(use.local);

  const bool carved = subject.tile.carved;
  Patch patch(subject.code());
  for (const Use& use : subject.flow.uses) {
    if (foreign.contains(use.local)) continue;
    std::vector<Offset> steps(use.offsets.begin() + (carved ? use.local_offsets : 0), use.offsets.end());
    std::erase_if(steps, std::mem_fn(&Offset::is_zero));
    if (steps.size() > 1 || use.kind == Use::Kind::fragment || use.kind == Use::Kind::advance) return std::nullopt;
    const std::string_view array = (carved ? use.local : subject.array().name)->text();
    if (!steps.empty() && !wrap(patch, subject, layout, steps.front(), array)) return std::nullopt;
  }
  const bool fits = carved ? layout.bytes_for(subject.tile) <= subject.tile.bytes : resize(patch, subject, layout);
  return fits ? std::optional(patch) : std::nullopt;
}

void align(Patch& patch, const Variable& array, std::uint32_t bytes) {
  const Node& declaration = *array.declaration;
  const std::string_view text = declaration.text();
  // The parser does not see `__align__`.
  const std::size_t attribute = std::min(text.find("__align__("), text.find("alignas("));
  if (attribute != std::string_view::npos) {
    const std::size_t begin = text.find('(', attribute) + 1;
    std::uint32_t present = 0;
    const std::size_t end = std::from_chars(text.data() + begin, text.data() + text.size(), present).ptr - text.data();
    if (present >= bytes) return;
    if (text[end] == ')') return patch.replace(declaration, begin, end, std::to_string(bytes));
  }
  const auto shared = std::ranges::find(declaration.children, "__shared__", &Node::text);
  if (shared != declaration.children.end())
    patch.surround(**shared, **shared, "", format(" __align__({})", bytes));
  else
    patch.surround(declaration, declaration, format("alignas({}) ", bytes), "");
}

}  // namespace

// Swizzles the address itself, so it does not matter how the program arrived at it.
std::optional<Patch> swizzle_addresses(Patch patch, const Subject& subject, const Layout& layout) {
  const auto in_bytes = in_units_of(1, layout);
  if (!in_bytes || subject.tile.carved) return std::nullopt;
  const std::string_view name = subject.array().name->text();
  const std::string formula = index_formula(*in_bytes, "address");
  const std::string comment = format(
      "// Where an element of `{}` is kept, so that the lanes of a warp reach different banks.\n"
      "// The array must be aligned to {} bytes, and fill a multiple of them.\n",
      name, window_of(layout));
  const auto for_elements = [&] {
    return patch.define(format("swizzled_{}", name),
                        format("{}template <typename T>\n__device__ __forceinline__ T& @(T& element) {{\n"
                               "\tconst unsigned address = __cvta_generic_to_shared((const void*)&element);\n"
                               "\treturn *(T*)__cvta_shared_to_generic({});\n}}",
                               comment, formula));
  };
  const auto for_integers = [&] {
    return patch.define(
        format("{}_address", name),
        format("{}__device__ constexpr unsigned @(unsigned address) {{ return {}; }}", comment, formula));
  };
  for (const Use& use : subject.flow.uses) {
    const Node& node = use.node->bare();
    const bool takes_address = node.is("pointer_expression") && node.op == "&";
    if (use.kind == Use::Kind::fragment) return std::nullopt;
    if (use.kind == Use::Kind::integer) {
      patch.surround(node, node, for_integers() + '(', ")");
    } else if (use.kind == Use::Kind::element || (use.kind == Use::Kind::handed && takes_address)) {
      const Node& element = takes_address ? *node.child("argument") : node;
      patch.surround(element, element, for_elements() + '(', ")");
    } else if (use.kind == Use::Kind::handed) {
      const bool is_void = !use.offsets.empty() && use.node->text().find("void") != std::string_view::npos;
      patch.surround(node, node, format("(&{}(*{}(", for_elements(), is_void ? "(char*)" : ""), ")))");
    }
  }
  for (const Variable& array : subject.flow.arrays) align(patch, array, window_of(layout));
  const bool fits = subject.tile.is_flat() && !layout.unpadding()
                        ? resize(patch, subject, layout)
                        : layout.unpadding().value_or(Layout()).bytes_for(subject.tile) % window_of(layout) == 0;
  return fits ? std::optional(patch) : std::nullopt;
}

bool wrap_offset(Patch& patch, const Subject& subject, const Layout& layout, const Offset& offset) {
  return wrap(patch, subject, layout, offset, subject.array().name->text());
}

bool resize(Patch& patch, const Subject& subject, const Layout& layout) {
  if (subject.tile.array.dynamic) return resize_launches(patch, subject, layout);
  const auto scaled = in_units_of(subject.bytes_counted_by({}), layout);
  for (const Variable& array : subject.flow.arrays) {
    const Node* size = array.dimensions.size() == 1 ? array.dimensions.front()->child("size") : nullptr;
    if (size == nullptr || !scaled) return false;
    if (!is_swizzle(layout)) {
      patch.surround(*size, *size, define_index(patch, subject.array().name->text(), *scaled) + '(', ")");
      continue;
    }
    const std::int64_t window = window_of(layout) / scaled->unit;
    const std::int64_t count = subject.constants.value_of(*size).value_or(subject.tile.bytes / scaled->unit);
    if (count % window != 0)
      patch.replace(*size, format("({} + {}) / {} * {}", as_factor(*size), window - 1, window, window));
  }
  return true;
}

std::vector<Patch> map_indices(const Subject& subject, const Layout& layout) {
  std::optional<Patch> patch = subject.tile.is_flat() ? by_index(subject, layout) : std::nullopt;
  if (!patch && is_swizzle(layout)) patch = swizzle_addresses(Patch(subject.code()), subject, layout);
  return patch ? std::vector{*patch} : std::vector<Patch>();
}

}  // namespace bankshot::fix
