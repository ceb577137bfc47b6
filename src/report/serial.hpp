#pragma once

#include <string>
#include <string_view>

// Records to and from bytes, by the lists in fields.hpp. serial.cpp names the records that these are compiled for.
namespace bankshot::report {

// MessagePack: every field, and strings byte for byte.
template <typename Record>
std::string pack(const Record& record);
template <typename Record>
Record unpack(std::string_view bytes);

// One line of JSON with the public fields. Bytes that are not UTF-8 become U+FFFD.
template <typename Record>
std::string to_json(const Record& record);

}  // namespace bankshot::report
