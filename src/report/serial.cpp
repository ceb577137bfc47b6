#include "report/serial.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <optional>
#include <ranges>

#include "report/fields.hpp"

namespace bankshot::report {
namespace {

bool is_plain(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; });
}

// Straight into text: a run may have a million launches, and a tree for each would cost more than the launch.
struct Writer {
  bool with_internal;
  std::string text{};

  void operator()(std::string_view key, const auto& value) {
    separate();
    text.append("\"").append(key).append("\":");
    write(value);
  }
  void internal(std::string_view key, const auto& value) {
    if (with_internal) (*this)(key, value);
  }

  void separate() {
    if (text.back() != '{' && text.back() != '[') text += ',';
  }

  void write(FindingKind kind) { write(name_of(kind)); }
  void write(Severity severity) { write(name_of(severity)); }
  void write(Accuracy accuracy) { write(name_of(accuracy)); }
  void write(Dim3 extent) { write(std::array{extent.x, extent.y, extent.z}); }
  void write(bool truth) { text += truth ? "true" : "false"; }
  void write(const std::string& value) { write(std::string_view(value)); }
  void write(std::string_view value) {
    if (is_plain(value)) {
      text.append("\"").append(value).append("\"");
    } else {
      text += nlohmann::json(value).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    }
  }
  template <typename T>
  void write(const std::optional<T>& value) {
    value ? write(*value) : void(text += "null");
  }
  template <typename T>
  void write(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      write(static_cast<int>(value));
    } else if constexpr (std::is_arithmetic_v<T>) {
      write_number(value);
    } else if constexpr (std::ranges::range<T>) {
      text += '[';
      for (const auto& element : value) separate(), write(element);
      text += ']';
    } else {
      text += '{';
      fields(*this, const_cast<T&>(value));  // a Writer only reads them
      text += '}';
    }
  }

  template <typename Number>
  void write_number(Number number) {
    std::array<char, 32> buffer{};
    const std::string_view digits(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), number).ptr);
    text += std::isfinite(number) ? digits : "0";
    if (std::is_floating_point_v<Number> && digits.find_first_of(".e") == std::string_view::npos) text += ".0";
  }
};

}  // namespace

template <typename Record>
std::string to_json(const Record& record, Fields fields) {
  Writer writer{fields == Fields::all};
  writer.write(record);
  return std::move(writer.text);
}

std::string_view name_of(Accuracy accuracy) {
  constexpr auto names = std::to_array<std::string_view>({"exact", "estimate", "not-counted"});
  return names[static_cast<std::size_t>(accuracy)];
}

std::string valid_utf8(const std::string& text) {
  const bool is_ascii = std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
  return is_ascii ? text : nlohmann::json::parse(to_json(text)).get<std::string>();
}

template std::string to_json(const LaunchRecord&, Fields);
template std::string to_json(const Finding&, Fields);
template std::string to_json(const std::string&, Fields);

}  // namespace bankshot::report
