#include "report/hierarchy.hpp"

#include <array>
#include <set>

#include "model/text.hpp"

namespace bankshot::report {
namespace {

std::string in_units(std::uint64_t bytes) {
  constexpr std::array units{"B", "kB", "MB", "GB", "TB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; amount >= 999.5 && unit + 1 < units.size(); ++unit) amount /= 1000;
  return format("{:.3g} {}", amount, units[unit]);
}

}  // namespace

std::string hierarchy_table(const Report& report, const Terminal& terminal) {
  std::vector<std::vector<std::string>> rows{
      {"kernel", "bound by", "shared", "local", "spills", "L1", "L1 hits", "L2", "DRAM", "flops/byte", "ridge"}};
  std::set<std::string> seen;
  report.read({.on_launch = [&](const LaunchRecord& launch) {
    const MemoryRecord& memory = launch.memory;
    if (!memory.cache_estimate || !seen.insert(launch.symbol).second) return;
    const CacheRecord& cache = *memory.cache_estimate;
    const bool known = memory.bulk_bytes == 0;  // TMA and textures go past the cache model
    rows.push_back({short_name(launch.kernel), cache.bound, in_units(memory.shared_bytes), in_units(memory.local_bytes),
                    in_units(memory.spills.store_bytes + memory.spills.load_bytes), in_units(memory.l1_bytes),
                    format("~{:.0f}%", cache.l1_hit_percent), '~' + in_units(cache.l2_bytes),
                    known ? '~' + in_units(cache.dram_read_bytes + cache.dram_write_bytes) : "?",
                    known ? format("~{:.2f}", cache.flops_per_dram_byte) : "?",
                    format("{:.0f}", cache.ridge_flops_per_byte)});
  }});
  if (rows.size() == 1) return "";
  return terminal.table(rows, 2) +
         terminal.paint(Terminal::Ink::faint,
                        "each kernel's first launch, from cold caches; ~ marks an estimate; spills are per thread") +
         "\n\n";
}

}  // namespace bankshot::report
