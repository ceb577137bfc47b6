#include "isa/modifiers.hpp"

#include <algorithm>
#include <array>

#include "model/text.hpp"

namespace bankshot::isa {
namespace {

template <typename Predicate>
std::optional<std::string_view> take_first(std::vector<std::string_view>& words, Predicate wanted) {
  const auto found = std::ranges::find_if(words, wanted);
  if (found == words.end()) return std::nullopt;
  const std::string_view word = *found;
  words.erase(found);
  return word;
}

}  // namespace

Modifiers::Modifiers(std::string_view dotted) {
  while (!dotted.empty()) {
    const std::size_t end = std::min(dotted.find('.', 1), dotted.size());
    words_.push_back(dotted.substr(1, end - 1));
    dotted.remove_prefix(end);
  }
}

bool Modifiers::has(std::string_view word) const { return std::ranges::find(words_, word) != words_.end(); }

bool Modifiers::take(std::string_view word) { return take_choice({word}).has_value(); }

std::optional<int> Modifiers::take_choice(Words words) {
  const auto word =
      take_first(words_, [&](std::string_view own) { return std::ranges::find(words, own) != words.end(); });
  if (!word) return std::nullopt;
  return static_cast<int>(std::ranges::find(words, *word) - words.begin());
}

int Modifiers::require_choice(Words words) {
  if (const auto choice = take_choice(words)) return *choice;
  std::string listed;
  for (const std::string_view word : words) listed += format("{}.{}", listed.empty() ? "" : ", ", word);
  throw Unsupported(format("it needs one of {}", listed));
}

void Modifiers::ignore(Words words) {
  std::erase_if(words_, [&](std::string_view own) { return std::ranges::find(words, own) != words.end(); });
}

std::optional<std::string_view> Modifiers::take_prefixed(std::string_view prefix) {
  const auto word = take_first(words_, [&](std::string_view own) { return own.starts_with(prefix); });
  return word ? std::optional(word->substr(prefix.size())) : std::nullopt;
}

std::optional<ptx::Type> Modifiers::take_optional_type() {
  const auto word = take_first(words_, [](std::string_view own) { return ptx::type_named(own).has_value(); });
  return word ? ptx::type_named(*word) : std::nullopt;
}

ptx::Type Modifiers::take_type() {
  if (const auto type = take_optional_type()) return *type;
  throw Unsupported("its type is missing or unknown");
}

Space Modifiers::take_space() {
  using enum Space;
  constexpr std::array spaces{global, shared, shared, shared, local, constant, param, param, param};
  const auto choice = take_choice(
      {"global", "shared", "shared::cta", "shared::cluster", "local", "const", "param", "param::entry", "param::func"});
  return choice ? spaces[*choice] : generic;
}

int Modifiers::take_vector_size() {
  const auto choice = take_choice({"v2", "v4", "v8"});
  return choice ? 2 << *choice : 1;
}

}  // namespace bankshot::isa
