#include "layout/cute_layout.hpp"

#include <bit>
#include <charconv>

#include "layout/wording.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace bankshot::layout {
namespace {

constexpr std::uint64_t most_elements = 1 << 20;

using Numbers = std::vector<std::vector<std::uint32_t>>;  // of each mode, however they are nested

// Empty if `text` is no tuple of integers.
Numbers numbers_in(std::string_view text) {
  Numbers modes(1);
  int depth = 0;
  for (const char *at = text.data(), *end = at + text.size(); at != end;) {
    std::uint32_t number = 0;
    if (const auto [next, error] = std::from_chars(at, end, number); error == std::errc()) {
      modes.back().push_back(number);
      at = next;
      continue;
    }
    const char c = *at++;
    depth += c == '(' ? 1 : c == ')' ? -1 : 0;
    if (c == ',' && depth == 1) modes.emplace_back();
    if (depth < 0 || std::string_view("(),_ ").find(c) == std::string_view::npos) return {};
  }
  return depth == 0 ? modes : Numbers();
}

std::string tuple_code(const std::vector<CuteLayout::Mode>& modes, std::string_view name,
                       std::uint32_t CuteLayout::Step::* number) {
  std::string all;
  for (const CuteLayout::Mode& mode : modes) {
    std::string own;
    for (const CuteLayout::Step& step : mode) {
      const std::uint32_t value = step.*number;
      const bool has_alias = value <= 10 || (value <= 4096 && std::has_single_bit(value));
      own += format("{}{}", own.empty() ? "" : ",", has_alias ? format("_{}", value) : format("Int<{}>", value));
    }
    all += format("{}{}", all.empty() ? "" : ",", mode.size() == 1 ? own : format("{}<{}>", name, own));
  }
  return format("{}<{}>", name, all);
}

}  // namespace

CuteLayout CuteLayout::parse(std::string_view text, std::uint32_t element_bytes) {
  const auto malformed = [&](std::string_view why) {
    return Error(format("`{}` is not a CuTe layout such as (_128,_8):(_1,_128): {}", text, why));
  };
  CuteLayout layout;
  if (const std::size_t at = text.find("Sw<"); at != std::string_view::npos) {
    const auto named = binary::swizzles_named_in(format("Swizzle{}", text.substr(at + 2, text.find('>', at) - at)));
    if (named.empty()) throw malformed("its swizzle is out of range");
    layout.swizzle = *named.begin();
    // A swizzle of the pointer counts bytes.
    if (text.find("smem_ptr", at) != std::string_view::npos) layout.swizzle.base -= std::countr_zero(element_bytes);
    if (layout.swizzle.base < 0) throw malformed("its swizzle splits elements");
  }
  const std::string_view plain = text.substr(text.rfind(" o ") == std::string_view::npos ? 0 : text.rfind(" o ") + 3);
  const std::size_t colon = plain.find(':');
  const Numbers shape = numbers_in(plain.substr(0, colon)), stride = numbers_in(plain.substr(colon + 1));
  if (colon == std::string_view::npos || shape.empty() || shape.size() != stride.size())
    throw malformed("it needs a shape, a colon and strides of the same form");

  std::uint64_t size = 1, reach = 0;
  for (std::size_t mode = 0; mode < shape.size(); ++mode) {
    if (shape[mode].empty() || shape[mode].size() != stride[mode].size())
      throw malformed("shape and strides differ in form");
    Mode& steps = layout.modes.emplace_back();
    for (std::size_t i = 0; i < shape[mode].size(); ++i) {
      steps.push_back({shape[mode][i], stride[mode][i]});
      size *= shape[mode][i];
      reach += std::uint64_t{shape[mode][i] - 1} * stride[mode][i];
      if (size == 0 || size > most_elements || reach > most_elements) throw malformed("it is empty, or too large");
    }
  }
  return layout;
}

std::uint32_t CuteLayout::extent(std::size_t mode) const {
  std::uint32_t product = 1;
  for (const Step& step : modes[mode]) product *= step.extent;
  return product;
}

std::uint32_t CuteLayout::cosize() const {
  std::uint32_t last = 0;
  for (const Mode& mode : modes)
    for (const Step& step : mode) last += (step.extent - 1) * step.stride;
  const std::uint32_t window = swizzle.bits == 0 ? 1 : 1U << (swizzle.base + swizzle.bits);
  return (last / window + 1) * window;
}

std::uint32_t CuteLayout::offset(const std::vector<std::uint32_t>& coordinates) const {
  std::uint32_t sum = 0;
  for (std::size_t mode = 0; mode < coordinates.size(); ++mode) {
    std::uint32_t rest = coordinates[mode];
    for (const Step& step : modes[mode]) {
      sum += rest % step.extent * step.stride;
      rest /= step.extent;
    }
  }
  return swizzle(sum);
}

std::string CuteLayout::code() const {
  const std::string plain = format("Layout<{}, {}>{{}}", tuple_code(modes, "Shape", &Step::extent),
                                   tuple_code(modes, "Stride", &Step::stride));
  return swizzle.bits == 0 ? plain : format("composition({}{{}}, {})", name_of(swizzle), plain);
}

}  // namespace bankshot::layout
