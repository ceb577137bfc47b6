#pragma once

#include <gmock/gmock.h>

#include "report/report.hpp"
#include "report/summary.hpp"
#include "support/end_to_end.hpp"

namespace bankshot::report {

// A report whose records the test supplies.
class MadeUpRun {
 public:
  MadeUpRun() { start_journal(report.journal, {}); }

  JournalWriter journal() const { return JournalWriter(report.journal); }
  Summary summary() const { return summarise(report); }

  // A launch that reads a column of a tile on `line`, with `ways` lanes to a bank.
  LaunchRecord launch(const std::string& kernel, std::uint64_t ways, int line = 2) const {
    LaunchRecord record{.kernel = kernel,
                        .grid = {8, 8},
                        .block = {32, 8},
                        .blocks_run = 64,
                        .warp_instructions = 1000,
                        .shared = {2048 * ways, 2048 * (ways - 1)},
                        .occupancy = {.registers = 16, .percent = 100},
                        .lines = {{source, line, 2048 * ways, 2048 * (ways - 1)}}};
    if (ways == 1) return record;
    record.findings.push_back({.kind = FindingKind::bank_conflict,
                               .source = {source, line},
                               .message = std::to_string(ways) + "-way reading `tile`",
                               .cause = "all land in bank 0",
                               .advice = "declare `tile[32][33]`",
                               .cost = static_cast<double>(ways)});
    return record;
  }

  end_to_end::Scratch scratch;
  std::string source = scratch.write("k.cu", "__shared__ float tile[32][32];\n  out[i] = tile[x][y];\n");
  Report report{.journal = scratch / "journal", .program = "k.cu"};
};

}  // namespace bankshot::report
