#include "driver/repeats.hpp"

#include <bit>
#include <cstdint>
#include <map>
#include <utility>

#include "model/digest.hpp"
#include "model/text.hpp"

namespace bankshot::driver {
namespace {

constexpr std::size_t most_remembered = 256;
// A launch that accumulates may never come to rest. After this many runs, it is looked at only when they have doubled.
constexpr unsigned most_misses = 4;
// A digest must cost less than the launch that it may save.
constexpr std::uint64_t least_instructions = 100'000;
constexpr std::uint64_t bytes_per_instruction = 200;

struct History {
  std::uint64_t instructions = 0;
  unsigned misses = 0;      // runs since one was last skipped
  bool has_rested = false;  // in the last of them
  std::string at_rest{};    // the digest of memory that `result` is for
  engine::LaunchResult result{};
};

std::map<std::string, History>& histories() {
  static std::map<std::string, History> all;
  return all;
}

// Empty if there is memory of the program's own, which it may have unmapped.
std::string digest_of_all(const machine::GlobalMemory& memory) {
  std::string parts;
  bool is_readable = true;
  memory.for_each([&](const machine::Allocation& allocation) {
    const auto [begin, bytes] = allocation.region;
    if (allocation.kind == MemoryKind::registered)
      is_readable = false;
    else if (allocation.kind != MemoryKind::internal)
      parts += format("{} {}", begin, digest_of({static_cast<const char*>(pointer_to(begin)), bytes}));
  });
  return is_readable ? digest_of(parts) : "";
}

}  // namespace

Repeat::Repeat(engine::Device& device, const KernelLaunch& launch) : memory_(device.memory()) {
  const LaunchConfig& config = launch.config;
  launch_ = format("{} {} {} {} {} {} {} {} ", address_of(launch.kernel), to_string(config.grid),
                   to_string(config.block), to_string(config.cluster), config.dynamic_shared_bytes, config.cooperative,
                   config.programmatic, config.shared_carveout);
  launch_.append(reinterpret_cast<const char*>(launch.parameters.data()), launch.parameters.size());
}

const engine::LaunchResult* Repeat::known_result() {
  const auto found = histories().find(launch_);
  if (found == histories().end()) return nullptr;
  History& history = found->second;
  const bool is_due = history.misses < most_misses || std::has_single_bit(history.misses) || history.has_rested;
  if (!is_due || history.instructions < memory_.used() / bytes_per_instruction) return nullptr;
  before_ = digest_of_all(memory_);
  if (before_.empty() || before_ != history.at_rest) return nullptr;
  history.misses = 0;
  return &history.result;
}

void Repeat::remember(const engine::LaunchResult& result) {
  if (result.outcome != Outcome::completed || result.record.warp_instructions < least_instructions) return;
  if (histories().size() >= most_remembered && !histories().contains(launch_)) histories().clear();
  History& history = histories()[launch_];
  history.instructions = result.record.warp_instructions;
  const bool was_expected = std::exchange(history.has_rested, false);
  ++history.misses;
  if (before_.empty() || digest_of_all(memory_) != before_) return;
  history.has_rested = !was_expected;  // or else other work keeps changing memory
  history.at_rest = before_;
  history.result = result;
  if (result.record.time.known()) history.result.record.seconds = 0;  // or else events count those
}

}  // namespace bankshot::driver
