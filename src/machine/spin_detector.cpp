#include "machine/spin_detector.hpp"

#include <functional>
#include <string_view>
#include <utility>

namespace bankshot::machine {

bool SpinDetector::is_stuck(std::span<const std::byte> registers) {
  constexpr std::uint32_t longest_wait_loop = 64;
  constexpr std::uint8_t turns_between_checks = 32;  // hashing every turn would slow a loop that works

  if (waiting_ && turn_instructions_ <= longest_wait_loop) return true;
  if (turns_to_skip_ > 0) {
    --turns_to_skip_;
    return false;
  }
  const std::size_t hash =
      std::hash<std::string_view>{}({reinterpret_cast<const char*>(registers.data()), registers.size()});
  const std::size_t previous = std::exchange(registers_hash_, hash);
  if (previous == hash) return true;
  if (previous != 0) {
    registers_hash_ = 0;
    turns_to_skip_ = turns_between_checks;
  }
  return false;
}

}  // namespace bankshot::machine
