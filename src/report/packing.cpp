#include "report/packing.hpp"

#include <any>
#include <cstdint>
#include <cstring>
#include <optional>
#include <ranges>
#include <type_traits>

#include "model/error.hpp"
#include "model/launch_record.hpp"
#include "model/run_options.hpp"
#include "model/text.hpp"
#include "report/members.hpp"
#include "report/wording/all_facts.hpp"

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"  // in counting an aggregate's members

namespace bankshot::report {
namespace {

template <typename T>
concept Number = std::is_arithmetic_v<T> || std::is_enum_v<T>;

template <typename T>
concept Numbers = std::ranges::contiguous_range<T> && Number<std::ranges::range_value_t<T>>;

template <typename T>
concept Growable = requires(T container) { container.resize(0); };

using Count = std::uint32_t;

class Packer {
 public:
  std::string bytes;

  template <typename T>
  void put(const T& value) {
    if constexpr (Growable<T>) put(static_cast<Count>(value.size()));
    if constexpr (Number<T>) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (Numbers<T>) {
      bytes.append(reinterpret_cast<const char*>(value.data()), value.size() * sizeof value[0]);
    } else if constexpr (std::ranges::range<T>) {
      for (const auto& element : value) put(element);
    } else {
      visit_members(value, [this](const auto&... members) { (put(members), ...); });
    }
  }

  template <typename T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }

  void put(const HostStack& stack) { put(code_addresses(stack)), put(stack.frames); }

  void put(const std::any& facts) {
    put(facts.has_value());
    const bool listed = find_facts_type([&]<typename Facts>(Count index) {
      const auto* typed = std::any_cast<Facts>(&facts);
      if (typed != nullptr) put(index), put(*typed);
      return typed != nullptr;
    });
    if (facts.has_value() && !listed) throw Error(format("all_facts.hpp does not list {}", facts.type().name()));
  }
};

class Unpacker {
 public:
  Unpacker(std::string_view bytes, HostFrames* host) : rest_(bytes), host_(host) {}

  template <typename T>
  T take() {
    T value{};
    get(value);
    return value;
  }

 private:
  void require(std::size_t bytes) const {
    if (bytes > rest_.size()) throw Error("the journal is damaged");
  }

  void copy_to(void* target, std::size_t bytes) {
    require(bytes);
    rest_.remove_prefix(rest_.copy(static_cast<char*>(target), bytes));
  }

  template <typename T>
  void get(T& value) {
    if constexpr (Growable<T>) {
      const auto count = take<Count>();
      require(count);
      value.resize(count);
    }
    if constexpr (Number<T>) {
      copy_to(&value, sizeof value);
    } else if constexpr (Numbers<T>) {
      copy_to(value.data(), value.size() * sizeof value[0]);
    } else if constexpr (std::ranges::range<T>) {
      for (auto& element : value) get(element);
    } else {
      visit_members(value, [this](auto&... members) { (get(members), ...); });
    }
  }

  template <typename T>
  void get(std::optional<T>& value) {
    if (take<bool>()) value = take<T>();
  }

  void get(HostStack& stack) {
    const auto addresses = take<std::vector<CodeAddress>>();
    if (host_ != nullptr) stack.frames = host_->resolve(addresses);
    for (Frame& of_script : take<Stack>()) stack.frames.push_back(std::move(of_script));
  }

  void get(std::any& facts) {
    if (!take<bool>()) return;
    find_facts_type([&, wanted = take<Count>()]<typename Facts>(Count index) {
      if (index == wanted) facts = take<Facts>();
      return index == wanted;
    });
  }

  std::string_view rest_;
  HostFrames* host_;
};

}  // namespace

template <typename Record>
std::string pack(const Record& record) {
  Packer packer;
  packer.put(record);
  return std::move(packer.bytes);
}

template <typename Record>
Record unpack(std::string_view bytes, HostFrames* host) {
  return Unpacker(bytes, host).take<Record>();
}

template std::string pack(const RunOptions&);
template std::string pack(const LaunchRecord&);
template std::string pack(const Finding&);
template std::string pack(const Gap&);
template Gap unpack(std::string_view, HostFrames*);
template RunOptions unpack(std::string_view, HostFrames*);
template LaunchRecord unpack(std::string_view, HostFrames*);
template Finding unpack(std::string_view, HostFrames*);

}  // namespace bankshot::report
