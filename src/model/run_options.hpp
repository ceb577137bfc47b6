#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/finding.hpp"

namespace bankshot {

// What the user asked of a run.
struct RunOptions {
  std::string device = "H100";
  std::string kernel_pattern{};     // analyse only kernels whose name matches; empty for all
  std::uint64_t launch_limit = 0;   // analyse only this many of those launches; 0 for all
  std::uint64_t stop_after = 0;     // end the program after this many analysed launches; 0 for never
  std::uint64_t sample_blocks = 0;  // run only this many blocks of a larger grid; 0 for all
  double timeout_seconds = 0;       // for one launch; 0 for none
  int threads = 0;                  // 0 for every core that the process may use
  bool cache_model = false;         // also estimate the traffic through L1, L2 and DRAM
  bool all_patterns = false;        // record how shared arrays are used even where there is no conflict
  bool digest_results = false;      // for telling whether two runs computed the same
  std::optional<std::vector<FindingKind>> checks{};  // the kinds of bug to look for; none stands for all
  std::string inquiry{};  // of `trace` or `show`: a packed inquiry::Question, which takes the place of all analyses

  std::vector<std::string> library_roots{};  // headers below these folders are not the user's own files
  std::string nvdisasm{};                    // without it, counts come from the PTX and are estimates
  std::string cache_directory{};             // for what is derived from a cubin; empty for none
  // Of the command line, as "NAME" or "NAME=text". They are not known of a program that was built elsewhere.
  std::optional<std::vector<std::string>> macros{};

  bool looks_for(FindingKind kind) const { return !checks || std::ranges::find(*checks, kind) != checks->end(); }
};

}  // namespace bankshot
