#include "report/destination.hpp"

#include <algorithm>
#include <cctype>
#include <fstream>

#include "model/error.hpp"
#include "model/text.hpp"
#include "toolchain/compiler.hpp"
#include "toolchain/files.hpp"

namespace bankshot::report {

bool holds_a_report(const std::string& path) {
  std::error_code absent;
  if (!fs::is_regular_file(path, absent)) return false;
  std::string head(2048, '\0');
  std::ifstream(path, std::ios::binary).read(head.data(), static_cast<std::streamsize>(head.size()));
  std::erase_if(head, [](unsigned char c) { return std::isspace(c) != 0; });  // someone may have laid it out
  const auto is = [&](std::string_view start, std::string_view mark) {
    return head.starts_with(start) && head.find(mark) != std::string::npos;
  };
  return is(R"({"schema":1,"version":)", R"("exit_code":)") ||
         is(R"({"version":"2.1.0")", R"("driver":{"name":"Bankshot")") ||
         is("<!doctypehtml>", R"('unsafe-inline'"><title>Bankshot</title>)");
}

void check_destination(const std::string& path, const std::vector<std::string>& inputs) {
  if (toolchain::is_stream(path)) return;
  const auto refuse = [&](std::string_view reason) {
    throw Error(format("will not write a report over {}{}", path, reason));
  };
  if (toolchain::is_source(path)) refuse(": is the report's name missing?");
  if (std::ranges::any_of(inputs, [&](const std::string& input) { return toolchain::is_same_file(input, path); }))
    refuse(", which this run uses");
  std::error_code absent;
  if (fs::is_regular_file(path, absent) && !fs::is_empty(path) && !holds_a_report(path))
    refuse(", which holds something else: choose another name, or remove it first");
  toolchain::check_writable(path);
}

}  // namespace bankshot::report
