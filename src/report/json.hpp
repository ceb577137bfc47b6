#pragma once

#include <cstdint>
#include <functional>
#include <istream>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "report/report.hpp"
#include "report/summary.hpp"

// The report in the format of docs/report.schema.json.
namespace bankshot::report {

inline constexpr int schema_version = 1;

void write_json(std::ostream& out, const Report& report, const Summary& summary);

// Visits the launches of a JSON report, holding one at a time, and then its findings with the index of their launch.
// Throws Error if it is not the report of a run.
Origin parse_report(std::istream& json, const std::function<void(LaunchRecord&&)>& on_launch,
                    const std::function<void(Finding&&, std::optional<std::uint64_t>)>& on_finding);

}  // namespace bankshot::report
