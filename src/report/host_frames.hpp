#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "model/host_stack.hpp"

namespace bankshot::report {

// A call instruction, in terms that outlive the process.
struct CodeAddress {
  std::string file{};        // the program or the library
  std::uint64_t offset = 0;  // as that file's debug information counts

  auto operator<=>(const CodeAddress&) const = default;
};

// In the program: the calls of a stack, without Bankshot's own and the system's.
std::vector<CodeAddress> code_addresses(const HostStack& stack);

// In the command: the frames that they stand for. There are none without debug information or without addr2line.
class HostFrames {
 public:
  std::vector<std::string> library_roots;

  Stack resolve(std::span<const CodeAddress> calls);

 private:
  void look_up(const std::string& file, std::span<const CodeAddress> calls);
  bool find_real_source(Frame& frame) const;

  std::map<CodeAddress, Stack> known_;
};

}  // namespace bankshot::report
