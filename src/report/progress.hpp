#pragma once

#include <cstdint>
#include <string_view>

namespace bankshot::report {

// One line on stderr that says how far the work has got, if stderr is a terminal. It is erased when this object goes,
// so keep it for the length of the launch and print the kernel's output afterwards.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  void show(std::string_view text);
  void show(std::string_view kernel, std::uint64_t blocks_done, std::uint64_t blocks);

 private:
  bool shown_ = false;
};

}  // namespace bankshot::report
