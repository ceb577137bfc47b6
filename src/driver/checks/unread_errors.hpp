#pragma once

#include <utility>
#include <vector>

#include "driver/checks/reporter.hpp"
#include "driver/status.hpp"

namespace bankshot::driver {

// Errors that are findings unless the program looks at them before it ends. It has looked when it asks for the last
// error, asks for the error's name, or compares what the call returned.
class UnreadErrors {
 public:
  explicit UnreadErrors(Reporter& reporter) : reporter_(reporter) {}

  void add(CUresult error, Finding finding) { unread_.emplace_back(error, std::move(finding)); }
  // For an error that the current call is about to return.
  void add_result(CUresult error, Finding finding);
  void on_read(CUresult error);
  void report();

 private:
  Reporter& reporter_;
  std::vector<std::pair<CUresult, Finding>> unread_;
};

}  // namespace bankshot::driver
