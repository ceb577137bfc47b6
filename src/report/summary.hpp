#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/launch_record.hpp"
#include "report/gaps.hpp"
#include "report/kernel_labels.hpp"
#include "report/report.hpp"

namespace bankshot::report {

// Sums over analysed launches.
struct Totals {
  std::uint64_t launches = 0;
  std::uint64_t wavefronts = 0;
  std::uint64_t conflicts = 0;
  std::uint64_t sectors = 0;      // of loads and stores
  std::uint64_t all_sectors = 0;  // with those of atomics, TMA and textures
  std::uint64_t warp_instructions = 0;
  double lanes_per_instruction = 0;
  double occupancy = 0;
  std::uint64_t timed_launches = 0;  // that have a predicted time
  double microseconds = 0;
  std::map<std::string, double> microseconds_by_bound{};
  bool estimated = false;    // some line is an estimate, or blocks were sampled
  bool not_counted = false;  // some line has traffic that no count includes
  bool spills = false;
  bool incomplete = false;  // some launch was cut short

  void add(const LaunchRecord& launch);
  double microseconds_per_launch() const;  // 0 if there is no prediction
  std::string bound() const;               // what limits most of that time
  double per_launch(auto sum) const {
    return launches == 0 ? 0 : static_cast<double>(sum) / static_cast<double>(launches);
  }
};

// The launches of one kernel with one shape.
struct LaunchGroup {
  std::uint64_t first_launch = 0;
  Dim3 grid{};
  Dim3 block{};
  bool mixed = false;  // the last group of a kernel with very many shapes takes all the rest
  Totals totals{};
};

struct KernelSummary {
  KernelIdentity identity{};
  std::string label{};  // short and printable, and no other kernel's
  Totals totals{};
  std::vector<LaunchGroup> groups{};
};

// In the order in which findings are shown.
enum class Weight : std::uint8_t { refusal, bug, warning, performance, note };

Weight weight_of(const Finding& finding);

// One problem, however many launches had it.
struct FindingGroup {
  Finding finding{};        // the costliest
  KernelIdentity kernel{};  // with no name when the launch never ran
  std::optional<std::uint64_t> launch{};
  std::uint64_t count = 0;
  double cost = 0;
  std::string label{};  // of the kernel
  double launch_microseconds = 0;
};

// What made a report.
struct Origin {
  std::string version{};
  std::string device{};
  std::set<FindingKind> kinds{};  // that were looked for
};

// A report with repeated launches and their findings folded together.
struct Summary {
  Origin origin{};
  std::uint64_t launches = 0;
  std::uint64_t passed_over = 0;  // by --kernel or --launches
  std::uint64_t sampled = 0;
  bool lacks_line_information = false;
  double seconds = 0;
  std::vector<KernelSummary> kernels{};  // that were analysed, in the order of their first launch
  std::vector<FindingGroup> findings{};  // by weight; bugs as they happened, and performance findings by cost
  std::vector<FindingGroup> accepted{};
  std::vector<GapGroup> gaps{};
  std::map<std::string, std::uint64_t> notes{};

  bool has(Weight weight) const;
  bool has(GapKind kind) const;
  // Something was analysed, and everything ran and was checked.
  bool is_complete() const { return !kernels.empty() && gaps.empty() && !has(Weight::refusal); }
  const KernelSummary* kernel_named(std::string_view name) const;
};

Summary summarise(const Report& report);
// Of a file that --json wrote. Throws Error.
Summary summarise_json(const std::string& path);

// Sentences on what the counts do and do not cover, and on kernels whose shared memory needs no work.
std::vector<std::string> remarks(const Report& report, const Summary& summary);

}  // namespace bankshot::report
