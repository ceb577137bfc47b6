#pragma once

#include <span>
#include <string>

#include "model/finding.hpp"
#include "model/launch_record.hpp"

// What has no line in the user's files is charged to the call in the user's host code that led to it.
namespace bankshot::report {

void charge_to_caller(Finding& finding);
// For a kernel that is itself in a library, such as Thrust: its counts and its findings.
void charge_to_caller(LaunchRecord& launch, std::span<const std::string> library_roots);

// One that a framework runs for its own operations, or that torch.compile wrote. Its user can do nothing about its
// speed.
bool is_frameworks_own(const std::string& kernel);

}  // namespace bankshot::report
