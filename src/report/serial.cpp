#include "report/serial.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <optional>
#include <ranges>

#include "model/error.hpp"
#include "model/names.hpp"
#include "model/text.hpp"
#include "report/fields.hpp"

namespace bankshot::report {
namespace {

using Json = nlohmann::ordered_json;

constexpr auto accuracy_names = std::to_array<std::string_view>({"exact", "estimate", "not-counted"});

template <typename T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, std::string>;

struct Writer {
  bool with_internal;
  Json object = Json::object();

  void operator()(const char* key, const auto& value) { object.emplace(key, write(value)); }
  void internal(const char* key, const auto& value) {
    if (with_internal) (*this)(key, value);
  }

  static Json write(FindingKind kind) { return name_of(kind); }
  static Json write(Severity severity) { return name_of(severity); }
  static Json write(Accuracy accuracy) { return name_of(accuracy); }
  static Json write(Dim3 extent) { return {extent.x, extent.y, extent.z}; }
  template <typename T>
  Json write(const std::optional<T>& value) const {
    return value ? write(*value) : Json();
  }
  template <typename T>
  Json write(const T& value) const {
    if constexpr (Scalar<T>) {
      return value;
    } else if constexpr (std::ranges::range<T>) {
      Json array = Json::array();
      for (const auto& element : value) array.push_back(write(element));
      return array;
    } else {
      Writer members{with_internal};
      fields(members, const_cast<T&>(value));  // a Writer only reads them
      return std::move(members.object);
    }
  }
};

// A key that is absent leaves its field at the default, so that records can grow.
struct Reader {
  const Json& object;

  void operator()(const char* key, auto& value) const {
    if (const auto found = object.find(key); found != object.end()) read(*found, value);
  }
  void internal(const char* key, auto& value) const { (*this)(key, value); }

  static void read(const Json& json, FindingKind& kind) {
    const auto name = json.get<std::string>();
    const auto known = finding_kind_named(name);
    if (!known) throw Error(format("unknown kind of finding `{}`", name));
    kind = *known;
  }
  static void read(const Json& json, Severity& severity) {
    for (const Severity known : {Severity::error, Severity::warning, Severity::note})
      if (json == name_of(known)) severity = known;
  }
  static void read(const Json& json, Accuracy& accuracy) {
    const auto* known = std::ranges::find(accuracy_names, json.get<std::string>());
    accuracy = known == accuracy_names.end() ? Accuracy::estimate : Accuracy(known - accuracy_names.begin());
  }
  static void read(const Json& json, Dim3& extent) { extent = {json.at(0), json.at(1), json.at(2)}; }
  template <typename T>
  static void read(const Json& json, std::optional<T>& value) {
    if (!json.is_null()) read(json, value.emplace());
  }
  template <typename T>
  static void read(const Json& json, T& value) {
    if constexpr (Scalar<T>) {
      json.get_to(value);
    } else if constexpr (std::ranges::range<T>) {
      if constexpr (requires { value.resize(0); }) value.resize(json.size());
      for (std::size_t i = 0; i < value.size(); ++i) read(json.at(i), value[i]);
    } else {
      Reader members{json};
      fields(members, value);
    }
  }
};

template <typename Record>
Record record_from(const Json& json) {
  Record record{};
  Reader::read(json, record);
  if constexpr (std::is_same_v<Record, Finding>) {
    if (!json.contains("severity")) record.severity = usual_severity(record.kind);
  } else if constexpr (std::is_same_v<Record, LaunchRecord>) {
    // Version 0.1 left nvcc's escapes and hashes in some names.
    if (!record.symbol.empty() && record.kernel.find('_') != std::string::npos)
      record.kernel = function_name(record.symbol);
  }
  return record;
}

}  // namespace

template <typename Record>
std::string to_json(const Record& record, Fields fields) {
  return Writer{fields == Fields::all}.write(record).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string_view name_of(Accuracy accuracy) { return accuracy_names[static_cast<std::size_t>(accuracy)]; }

std::string valid_utf8(const std::string& text) { return Json::parse(to_json(text)); }

void parse_report(std::istream& json, const std::function<void(LaunchRecord&&)>& on_launch,
                  const std::function<void(Finding&&, std::optional<std::uint64_t>)>& on_finding) try {
  constexpr int deepest = 64;
  bool in_launches = false;
  const Json rest = Json::parse(json, [&](int depth, Json::parse_event_t event, Json& parsed) {
    if (depth > deepest) throw Error("it is nested too deeply");
    if (depth == 1 && event == Json::parse_event_t::key) in_launches = parsed == "launches";
    if (depth != 2 || event != Json::parse_event_t::object_end || !in_launches) return true;
    on_launch(record_from<LaunchRecord>(parsed));
    return false;
  });
  if (rest.at("schema") != schema_version)
    throw Error(format("its schema is {}, and this version reads {}", rest.at("schema").dump(), schema_version));
  if (rest.contains("error")) throw Error(format("that run failed: {}", rest.at("error").get<std::string>()));
  for (const Json& finding : rest.at("findings"))
    on_finding(record_from<Finding>(finding), record_from<std::optional<std::uint64_t>>(finding.at("launch")));
} catch (const Json::exception& error) {
  const std::string_view message = error.what();  // "[json.exception.parse_error.101] parse error at ..."
  throw Error(std::string(message.substr(message.find(' ') + 1)));
}

template std::string to_json(const LaunchRecord&, Fields);
template std::string to_json(const Finding&, Fields);
template std::string to_json(const std::string&, Fields);

}  // namespace bankshot::report
