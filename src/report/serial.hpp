#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "model/launch_record.hpp"

// Records as JSON, by the lists in fields.hpp. serial.cpp names the records that these are compiled for.
namespace bankshot::report {

enum class Fields : std::uint8_t { published, all };

// One line of JSON. Bytes that are not UTF-8 become U+FFFD.
template <typename Record>
std::string to_json(const Record& record, Fields fields = Fields::published);

// `text` with the same replacement, for a terminal or a page.
std::string valid_utf8(const std::string& text);

std::string_view name_of(Accuracy accuracy);
using bankshot::name_of;

}  // namespace bankshot::report
