#pragma once

#include <functional>
#include <istream>
#include <optional>
#include <string>
#include <string_view>

#include "model/launch_record.hpp"

// Records to and from JSON, by the lists in fields.hpp. serial.cpp names the records that these are compiled for.
namespace bankshot::report {

enum class Fields : std::uint8_t { published, all };

// One line of JSON. Bytes that are not UTF-8 become U+FFFD.
template <typename Record>
std::string to_json(const Record& record, Fields fields = Fields::published);

// `text` with the same replacement, for a terminal or a page.
std::string valid_utf8(const std::string& text);

std::string_view name_of(Accuracy accuracy);
using bankshot::name_of;

inline constexpr int schema_version = 1;

// Visits the launches of a JSON report, holding one at a time, and then its findings with the index of their launch.
// Throws Error if it is not the report of a run.
void parse_report(std::istream& json, const std::function<void(LaunchRecord&&)>& on_launch,
                  const std::function<void(Finding&&, std::optional<std::uint64_t>)>& on_finding);

}  // namespace bankshot::report
