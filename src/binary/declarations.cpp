#include "binary/declarations.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <span>

#include "binary/dwarf.hpp"
#include "ptx/parser.hpp"

namespace bankshot::binary {
namespace {

// These also end a type that refers to itself.
constexpr int longest_type_chain = 64;
constexpr int deepest_member = 16;
constexpr int most_members = 4096;  // of one variable

bool is_record(DwarfTag tag) {
  return tag == DwarfTag::structure_type || tag == DwarfTag::class_type || tag == DwarfTag::union_type;
}

// Such as CuTe's ArrayEngine and std::array, whose insides the user never names.
bool is_library_wrapper(const Declaration& declaration) {
  const auto is_in = [&](std::string_view folder) {
    return declaration.members.front().source.file.find(folder) != std::string::npos;
  };
  return declaration.extents.empty() && declaration.members.size() == 1 &&
         std::ranges::any_of(std::array{"/cute/", "/cutlass/", "/cccl/", "/cuda/std/", "/c++/"}, is_in);
}

class Describer {
 public:
  explicit Describer(const Dwarf& dwarf) : dwarf_(dwarf) {}

  Declaration describe(const DwarfEntry& entry, int depth = 0) {
    Declaration declaration{
        std::string(entry.name), {dwarf_.file_of(entry), static_cast<int>(entry.line)}, entry.member_offset};
    const DwarfEntry* type = dwarf_.type_of(entry);
    for (int step = 0; type != nullptr && step < longest_type_chain; ++step, type = dwarf_.type_of(*type)) {
      if (type->tag == DwarfTag::array_type) {
        declaration.element_type.clear();  // that was the name of the array's type
        for (const DwarfEntry* range : dwarf_.children_of(*type)) declaration.extents.push_back(range->count);
      } else if (declaration.element_type.empty()) {
        declaration.element_type = type->name;
      }
      declaration.element_bytes = type->tag == DwarfTag::pointer_type ? sizeof(void*) : type->bytes;
      if (is_record(type->tag) && depth < deepest_member) add_members(declaration, *type, depth);
      if (declaration.element_bytes != 0) break;
    }
    if (!is_library_wrapper(declaration)) return declaration;
    Declaration inside = std::move(declaration.members.front());
    inside.name = declaration.name;
    inside.offset += declaration.offset;
    return inside;
  }

 private:
  void add_members(Declaration& declaration, const DwarfEntry& record, int depth) {
    for (const DwarfEntry* child : dwarf_.children_of(record)) {
      if ((child->tag != DwarfTag::member && child->tag != DwarfTag::inheritance) || ++members_ > most_members)
        continue;
      Declaration member = describe(*child, depth + 1);
      const bool is_base_or_anonymous = member.name.empty() || member.name.starts_with("__b_");
      if (!is_base_or_anonymous || !member.extents.empty()) {
        declaration.members.push_back(std::move(member));
        continue;
      }
      for (Declaration& inherited : member.members)
        declaration.members.emplace_back(std::move(inherited)).offset += member.offset;
    }
  }

  const Dwarf& dwarf_;
  int members_ = 0;
};

std::set<Swizzle> swizzles_in_function(const Dwarf& dwarf, const DwarfEntry& function) {
  std::set<Swizzle> swizzles;
  for (const DwarfEntry& entry : std::span(&function, dwarf.entries().data() + function.end)) {
    const DwarfEntry* type = dwarf.type_of(entry);
    for (int step = 0; type != nullptr && step < longest_type_chain; ++step, type = dwarf.type_of(*type))
      swizzles.merge(swizzles_named_in(type->name));
  }
  return swizzles;
}

}  // namespace

std::uint64_t Declaration::bytes() const {
  std::uint64_t total = element_bytes;
  for (const std::uint32_t extent : extents) total *= extent;
  return total;
}

void Declarations::read(std::string_view text) {
  const ptx::Unit unit = ptx::parse_unit(text);
  const Dwarf dwarf(unit);
  std::set<std::string_view> kernels;
  for (const ptx::Function& function : unit.functions)
    if (function.kernel) kernels.insert(function.name);
  for (const DwarfEntry& entry : dwarf.entries()) {
    if (entry.tag == DwarfTag::variable && entry.shared)
      shared_variables.try_emplace(std::string(entry.linkage_name), Describer(dwarf).describe(entry));
    if (entry.tag == DwarfTag::subprogram && kernels.contains(entry.linkage_name))
      swizzles[std::string(entry.linkage_name)].merge(swizzles_in_function(dwarf, entry));
  }
}

std::set<Swizzle> swizzles_named_in(std::string_view name) {
  constexpr std::string_view word = "Swizzle<";
  constexpr std::size_t longest = 24;
  constexpr int address_bits = 24;
  std::set<Swizzle> swizzles;
  for (std::size_t at = name.find(word); at != std::string_view::npos; at = name.find(word, at + 1)) {
    Swizzle swizzle;
    const std::string arguments(name.substr(at + word.size(), longest));
    if (std::sscanf(arguments.c_str(), "%2d, %2d, %2d", &swizzle.bits, &swizzle.base, &swizzle.shift) == 3 &&
        std::min({swizzle.bits, swizzle.base, swizzle.shift - swizzle.bits}) >= 0 &&
        swizzle.bits + swizzle.base + swizzle.shift <= address_bits)
      swizzles.insert(swizzle);
  }
  // CuTe drops a swizzle of no bits from a layout, which leaves only the pointer to show that it could take one.
  if (name.find("smem_ptr") != std::string_view::npos) swizzles.insert(Swizzle{});
  return swizzles;
}

}  // namespace bankshot::binary
