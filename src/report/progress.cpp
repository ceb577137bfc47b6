#include "report/progress.hpp"

#include <unistd.h>

#include <cstdio>

#include "model/text.hpp"
#include "report/layout.hpp"

namespace bankshot::report {

ProgressLine::~ProgressLine() {
  if (shown_) std::fputs("\33[K", stderr);
}

// The cursor is saved and restored and wrapping is off, so an unfinished line of the program's own is left as it was.
void ProgressLine::show(std::string_view text) {
  if (isatty(STDERR_FILENO) == 0) return;
  std::fputs(format("\0337\33[?7l{}\33[K\33[?7h\0338", printable(std::string(text))).c_str(), stderr);
  shown_ = true;
}

void ProgressLine::show(std::string_view kernel, std::uint64_t blocks_done, std::uint64_t blocks) {
  show(format("{:3}% of {} of {:.60}", blocks == 0 ? 0 : 100 * blocks_done / blocks, counted(blocks, "block"), kernel));
}

}  // namespace bankshot::report
