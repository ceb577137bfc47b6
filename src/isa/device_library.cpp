#include "isa/device_library.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <string>

#include "machine/access.hpp"
#include "machine/cluster.hpp"
#include "machine/fault.hpp"
#include "machine/follower.hpp"
#include "model/text.hpp"

namespace bankshot::isa {
namespace {

using std::uint64_t;

template <typename T>
T read_generic(const LibraryCall& call, uint64_t address) {
  T value;
  std::memcpy(static_cast<void*>(&value),
              machine::locate_range(call.warp, call.site, call.lane, Space::generic, address, sizeof(T), 1), sizeof(T));
  return value;
}

std::string read_string(const LibraryCall& call, uint64_t address) {
  if (address == 0) return "(null)";
  std::string text;
  while (const char next = read_generic<char>(call, address++)) text += next;
  return text;
}

// The arguments of printf lie one after another, each aligned to its size, with floats made doubles.
class Printer {
 public:
  explicit Printer(const LibraryCall& call) : call_(call), next_argument_(call.arguments[1]) {}

  // Returns how many arguments it took, as the GPU's printf does.
  int print(std::string_view pattern, std::string& text) {
    for (std::size_t start = pattern.find('%'); start != std::string_view::npos; start = pattern.find('%')) {
      const std::size_t end = pattern.find_first_not_of("-+ #0123456789.*hlLzjt", start + 1);
      if (end == std::string_view::npos) break;
      text += pattern.substr(0, start);
      text += convert(pattern.substr(start, end + 1 - start));
      pattern.remove_prefix(end + 1);
    }
    text += pattern;
    return taken_;
  }

 private:
  template <typename T>
  T take() {
    ++taken_;
    next_argument_ = machine::round_up(next_argument_, sizeof(T)) + sizeof(T);
    const Region argument{next_argument_ - sizeof(T), sizeof(T)};
    if (call_.warp.follower != nullptr) call_.warp.follower->on_print(call_.warp, call_.site, call_.lane, argument);
    return read_generic<T>(call_, argument.begin);
  }

  template <typename T>
  static std::string printed(const std::string& specification, T value) {
    std::string text(std::max(0, std::snprintf(nullptr, 0, specification.c_str(), value)), '\0');
    std::snprintf(text.data(), text.size() + 1, specification.c_str(), value);
    return text;
  }

  std::string convert(std::string_view written) {
    const char conversion = written.back();
    const bool wide = written.find_first_of("lzjt") != std::string_view::npos;
    const bool integer = std::strchr("diouxX", conversion) != nullptr;
    std::string specification;
    for (const char c : written.substr(0, written.size() - 1)) {
      if (c == '*')
        specification += std::to_string(take<int>());
      else if (std::strchr(integer && !wide ? "lLzjt" : "hlLzjt", c) == nullptr)
        specification += c;
    }
    specification += integer && wide ? std::string("ll") + conversion : std::string(1, conversion);

    if (integer || conversion == 'c')
      return integer && wide ? printed(specification, take<long long>()) : printed(specification, take<int>());
    if (std::strchr("aAeEfFgG", conversion) != nullptr) return printed(specification, take<double>());
    if (conversion == 'p') return printed(specification, take<void*>());
    if (conversion == 's') return printed(specification, read_string(call_, take<uint64_t>()).c_str());
    return conversion == '%' ? "%" : std::string(written);
  }

  const LibraryCall& call_;
  uint64_t next_argument_;
  int taken_ = 0;
};

uint64_t print(const LibraryCall& call) {
  if (call.arguments[0] == 0) return -1;
  return Printer(call).print(read_string(call, call.arguments[0]), call.warp.cluster().output().printed);
}

uint64_t fail_assertion(const LibraryCall& call) {
  const auto [message, file, line, function, character_size] = call.arguments;
  const Dim3 block = call.warp.block().index(), thread = call.warp.thread_index(call.lane);
  call.warp.cluster().output().complaints += format(
      "{}:{}: {}: block: [{},{},{}], thread: [{},{},{}] Assertion `{}` failed.\n", read_string(call, file), line,
      read_string(call, function), block.x, block.y, block.z, thread.x, thread.y, thread.z, read_string(call, message));
  if (call.last) throw machine::Fault{Outcome::assertion};
  return 0;
}

uint64_t allocate(const LibraryCall& call) {
  machine::DeviceState& device = call.warp.grid().device;
  return device.heap.allocate(call.arguments[0], device.limits.heap_bytes);
}

uint64_t release(const LibraryCall& call) {
  const uint64_t address = call.arguments[0];
  if (address != 0 && !call.warp.grid().device.heap.release(address))
    machine::fail_illegal(call.warp, call.site, call.lane,
                          format("frees 0x{:x}, which is not a live block from `malloc`", address));
  return 0;
}

}  // namespace

LibraryFunction find_library_function(std::string_view symbol) {
  if (symbol == "vprintf") return print;
  if (symbol == "__assertfail") return fail_assertion;
  if (symbol == "malloc") return allocate;
  return symbol == "free" ? release : nullptr;
}

}  // namespace bankshot::isa
