#pragma once

#include <cstdint>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>

#include "model/error.hpp"
#include "model/members.hpp"

// Records to bytes and back. Both ends are one build, so a record needs no description: any aggregate of numbers,
// enumerations, strings, containers and optionals will do. `Self` may add overloads for other types.
namespace bankshot {

template <typename T>
concept PackedAsIs = std::is_arithmetic_v<T> || std::is_enum_v<T>;

template <typename T>
concept PackedAtOnce = std::ranges::contiguous_range<T> && PackedAsIs<std::ranges::range_value_t<T>>;

template <typename T>
concept Growable = requires(T container) { container.resize(0); };

using PackedCount = std::uint32_t;

template <typename Self>
class BasicPacker {
 public:
  std::string bytes;

  template <typename T>
  void put(const T& value) {
    if constexpr (Growable<T>) put(static_cast<PackedCount>(value.size()));
    if constexpr (PackedAsIs<T>) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (PackedAtOnce<T>) {
      bytes.append(reinterpret_cast<const char*>(value.data()), value.size() * sizeof value[0]);
    } else if constexpr (std::ranges::range<T>) {
      for (const auto& element : value) self().put(element);
    } else {
      visit_members(value, [this](const auto&... members) { (this->self().put(members), ...); });
    }
  }

  template <typename T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) self().put(*value);
  }

 private:
  friend Self;
  BasicPacker() = default;
  Self& self() { return static_cast<Self&>(*this); }
};

template <typename Self>
class BasicUnpacker {
 public:
  // Throws Error if the bytes end early.
  template <typename T>
  T take() {
    T value{};
    self().get(value);
    return value;
  }

  template <typename T>
  void get(T& value) {
    if constexpr (Growable<T>) {
      const auto count = take<PackedCount>();
      require(count);
      value.resize(count);
    }
    if constexpr (PackedAsIs<T>) {
      copy_to(&value, sizeof value);
    } else if constexpr (PackedAtOnce<T>) {
      copy_to(value.data(), value.size() * sizeof value[0]);
    } else if constexpr (std::ranges::range<T>) {
      for (auto& element : value) self().get(element);
    } else {
      visit_members(value, [this](auto&... members) { (this->self().get(members), ...); });
    }
  }

  template <typename T>
  void get(std::optional<T>& value) {
    if (take<bool>()) value = take<T>();
  }

 private:
  friend Self;
  explicit BasicUnpacker(std::string_view bytes) : rest_(bytes) {}
  Self& self() { return static_cast<Self&>(*this); }

  void require(std::size_t bytes) const {
    if (bytes > rest_.size()) throw Error("the journal is damaged");
  }

  void copy_to(void* target, std::size_t bytes) {
    require(bytes);
    rest_.remove_prefix(rest_.copy(static_cast<char*>(target), bytes));
  }

  std::string_view rest_;
};

}  // namespace bankshot
