#include "isa/matrix_operands.hpp"

#include <charconv>

namespace bankshot::isa {

MatrixShape take_shape(Modifiers& modifiers) {
  std::string_view text = modifiers.take_prefixed("m").value_or("");
  const auto take_extent = [&](std::string_view end) {
    int extent = 0;
    text.remove_prefix(std::from_chars(text.data(), text.data() + text.size(), extent).ptr - text.data());
    if (extent <= 0 || extent > 256 || !text.starts_with(end)) Decoder::unsupported("its shape is missing or unknown");
    text.remove_prefix(end.size());
    return extent;
  };
  return {take_extent("n"), take_extent("k"), take_extent("")};
}

Product take_product(Modifiers& modifiers, Type a, Type b, Type sum, int k) {
  const auto is_factor = [&](Type type) {
    using enum ptx::Type;
    if (sum == s32) return type == b1 || type == u4 || type == s4 || type == u8 || type == s8;
    return type == f16 || type == e4m3 || type == e5m2 || (sum == f32 && (type == bf16 || type == tf32));
  };
  const bool is_sum = sum == Type::f16 || sum == Type::f32 || sum == Type::s32;
  if (!is_sum || !is_factor(a) || !is_factor(b) || ptx::bits_of(a) != ptx::bits_of(b))
    Decoder::unsupported("its types are not implemented");

  Product product{.a = a, .b = b, .sum = sum, .depth = k * ptx::bits_of(a) / (8 * fragment_row_bytes)};
  if (product.depth < 1 || product.depth > 2 || product.k() != k) Decoder::unsupported("its shape is not implemented");
  product.saturates = sum == Type::s32 && modifiers.take("satfinite");
  if (a == Type::b1) {
    product.uses_xor = modifiers.require_choice({"and", "xor"}) == 1;
    modifiers.require_choice({"popc"});
  }
  return product;
}

void expect_registers(int bound, int needed) {
  if (bound != needed) Decoder::unsupported("a matrix has the wrong number of registers");
}

void bind_matrices(Decoder& decoder, Type type, const std::array<int, 4>& registers) {
  expect_registers(decoder.write(decoder.operand(0), type), registers[0]);
  for (const int index : {1, 2, 3}) expect_registers(decoder.read(decoder.operand(index), type), registers[index]);
}

int bind_sparsity(Decoder& decoder, const Product& product, std::size_t index) {
  expect_registers(decoder.read(decoder.operand(index), Type::b32), 1);
  const std::uint64_t selector = Decoder::literal(decoder.operand(index + 1));
  const unsigned selectors = (ptx::bits_of(product.a) <= 8 ? 2 : 4) / product.depth;
  if (selector >= selectors) Decoder::unsupported("its selector is out of range");
  return static_cast<int>(selector);
}

}  // namespace bankshot::isa
