#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>
#include <ranges>

#include "model/error.hpp"
#include "model/names.hpp"
#include "model/text.hpp"
#include "report/fields.hpp"
#include "report/json.hpp"
#include "report/serial.hpp"

namespace bankshot::report {
namespace {

using Json = nlohmann::json;

template <typename T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, std::string>;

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
    accuracy = Accuracy::estimate;
    for (const Accuracy known : {Accuracy::exact, Accuracy::not_counted})
      if (json == name_of(known)) accuracy = known;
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

// Walks the outer levels of a document, so that only one inner value is in memory at a time.
class Outline {
 public:
  explicit Outline(std::istream& in) : in_(in) {}

  // Calls `visit` at the start of each element.
  void elements(char open, char close, const std::function<void()>& visit) {
    expect(open);
    if (accept(close)) return;
    do visit();
    while (accept(','));
    expect(close);
  }

  std::string key() {
    auto name = value().get<std::string>();
    expect(':');
    return name;
  }

  Json value() {
    Json json;
    // The library would take the character after a number too.
    if (double number = 0; std::isdigit((in_ >> std::ws).peek()) != 0 && in_ >> number) return number;
    in_ >> json;
    return json;
  }

 private:
  bool accept(char c) { return (in_ >> std::ws).peek() == c && in_.ignore(); }
  void expect(char c) {
    if (!accept(c)) throw Error(in_.eof() ? "it ends too soon" : format("a `{}` is missing", c));
  }

  std::istream& in_;
};

// The first release did not list the kinds that it looked for. Of races it knew only some, so they are not among them.
std::set<FindingKind> kinds_in(const Json& heading) {
  const Json first_release{"bank-conflict", "uncoalesced",  "divergence",     "low-occupancy",
                           "imbalance",     "launch-shape", "redundant-work", "invalid-launch",
                           "out-of-bounds", "misaligned",   "deadlock",       "unsupported"};
  std::set<FindingKind> kinds;
  for (const Json& name : heading.contains("kinds") ? heading.at("kinds") : first_release)
    if (const auto kind = finding_kind_named(name.get<std::string>())) kinds.insert(*kind);
  return kinds;
}

void check(const Json& heading) {
  if (heading.contains("schema") && heading.at("schema") != schema_version)
    throw Error(format("its schema is {}, and this version reads {}", heading.at("schema").get<int>(), schema_version));
  if (heading.contains("error")) throw Error(format("that run failed: {}", heading.at("error").get<std::string>()));
}

}  // namespace

Origin parse_report(std::istream& json, const std::function<void(LaunchRecord&&)>& on_launch,
                    const std::function<void(Finding&&, std::optional<std::uint64_t>)>& on_finding) try {
  const auto visit_finding = [&](const Json& finding) {
    on_finding(record_from<Finding>(finding), record_from<std::optional<std::uint64_t>>(finding.at("launch")));
  };
  Json heading = Json::object();
  std::vector<Json> early_findings;  // of a report whose keys were sorted
  Outline outline(json);
  outline.elements('{', '}', [&] {
    const std::string key = outline.key();
    if (key == "launches") {
      outline.elements('[', ']', [&] { on_launch(record_from<LaunchRecord>(outline.value())); });
      heading[key] = true;
    } else if (key == "findings") {
      outline.elements('[', ']', [&] {
        heading.contains("launches") ? visit_finding(outline.value()) : early_findings.push_back(outline.value());
      });
      heading[key] = true;
    } else {
      heading[key] = outline.value();
      check(heading);
    }
  });
  for (const char* key : {"schema", "launches", "findings"})
    if (!heading.contains(key)) throw Error(format("it has no `{}`", key));
  std::ranges::for_each(early_findings, visit_finding);
  return {heading.value("version", ""), heading.value("/device/name"_json_pointer, "H100"), kinds_in(heading)};
} catch (const Json::exception& error) {
  const std::string_view message = error.what();  // "[json.exception.parse_error.101] parse error at ..."
  throw Error(std::string(message.substr(message.find(' ') + 1)));
}

}  // namespace bankshot::report
