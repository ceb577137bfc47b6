#include "ptx/type.hpp"

#include <algorithm>
#include <array>

namespace bankshot::ptx {
namespace {

struct Traits {
  std::string_view name;
  int bits;
};

// clang-format off
constexpr auto traits = std::to_array<Traits>({
    {"pred", 1},
    {"b1", 1}, {"b8", 8}, {"b16", 16}, {"b32", 32}, {"b64", 64}, {"b128", 128},
    {"u4", 4}, {"u8", 8}, {"u16", 16}, {"u32", 32}, {"u64", 64}, {"u16x2", 32},
    {"s4", 4}, {"s8", 8}, {"s16", 16}, {"s32", 32}, {"s64", 64}, {"s16x2", 32},
    {"f16", 16}, {"f16x2", 32}, {"bf16", 16}, {"bf16x2", 32}, {"tf32", 32}, {"f32", 32}, {"f64", 64},
    {"e4m3", 8}, {"e5m2", 8}, {"e4m3x2", 16}, {"e5m2x2", 16},
});
// clang-format on
static_assert(traits.size() == static_cast<std::size_t>(Type::e5m2x2) + 1);

}  // namespace

std::optional<Type> type_named(std::string_view name) {
  const auto* found = std::ranges::find(traits, name, &Traits::name);
  if (found == traits.end()) return std::nullopt;
  return static_cast<Type>(found - traits.begin());
}

std::string_view name_of(Type type) { return traits[static_cast<std::size_t>(type)].name; }

int bits_of(Type type) { return traits[static_cast<std::size_t>(type)].bits; }

}  // namespace bankshot::ptx
