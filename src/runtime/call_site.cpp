#include "runtime/call_site.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>
#include <map>
#include <sstream>
#include <vector>

#include "binary/tool.hpp"
#include "model/library_paths.hpp"
#include "model/text.hpp"

namespace bankshot::runtime {
namespace {

constexpr std::array vendor_libraries{"libcublas",   "libcudnn",    "libcufft", "libcupti", "libcurand", "libcusolver",
                                      "libcusparse", "libcutensor", "libnccl",  "libnpp",   "libnvjpeg"};

struct Frame {
  std::string file;      // the program or library
  std::string function;  // if it is exported
  std::uint64_t offset;  // of the call instruction, as the file's debug information counts
};

// The callers outside the stand-in, innermost first.
std::vector<Frame> callers(const void* first = nullptr) {
  constexpr int max_depth = 64;
  std::vector<void*> addresses(max_depth);
  addresses.resize(backtrace(addresses.data(), max_depth));
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(callers), &own);
  addresses.insert(addresses.begin(), const_cast<void*>(first));

  std::vector<Frame> frames;
  for (const void* address : addresses) {
    Dl_info info{};
    link_map* object = nullptr;
    if (dladdr1(address, &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) == 0) continue;
    if (info.dli_fbase == own.dli_fbase) continue;
    frames.push_back({*object->l_name != '\0' ? object->l_name : format("/proc/{}/exe", getpid()),
                      info.dli_sname != nullptr ? info.dli_sname : "",
                      reinterpret_cast<std::uint64_t>(address) - 1 - object->l_addr});
  }
  return frames;
}

using Places = std::map<std::pair<std::string, std::uint64_t>, std::vector<SourceLocation>>;

// Gives each frame its places, innermost first through inlined calls. Reading a file's debug information is the slow
// part, so all the frames of one file are looked up together.
void look_up(Places& known, const std::string& file, const std::vector<Frame>& frames) {
  std::vector<std::string> command{"addr2line", "--addresses", "--inlines", "--exe", file};
  for (const Frame& frame : frames)
    if (frame.file == file && known.try_emplace({file, frame.offset}).second)
      command.push_back(format("{:#x}", frame.offset));
  std::istringstream output(binary::output_of(command));
  std::uint64_t offset = 0;
  for (std::string line; std::getline(output, line);) {
    if (line.starts_with("0x")) {
      offset = std::stoull(line, nullptr, 16);
      continue;
    }
    const std::size_t colon = line.rfind(':');
    SourceLocation place{std::filesystem::path(line.substr(0, colon)).lexically_normal()};
    std::from_chars(line.data() + colon + 1, line.data() + line.size(), place.line);
    if (place.line > 0) known[{file, offset}].push_back(std::move(place));
  }
}

bool is_users(const SourceLocation& place, const RunOptions& options) {
  return !place.file.ends_with(".stub.c") && !is_library(place.file, options.library_roots);
}

}  // namespace

SourceLocation call_site(const RunOptions& options, const void* return_address) {
  static Places& known = *new Places;
  const std::vector<Frame> frames = callers(return_address);
  for (const Frame& frame : frames) {
    if (frame.file.starts_with("/lib") || frame.file.starts_with("/usr/lib")) continue;
    if (!known.contains({frame.file, frame.offset})) look_up(known, frame.file, frames);
    for (const SourceLocation& place : known[{frame.file, frame.offset}])
      if (is_users(place, options)) return place;
  }
  return {};
}

VendorCall vendor_call() {
  VendorCall call;
  for (const Frame& frame : callers()) {
    const std::string name = std::filesystem::path(frame.file).filename();
    const auto is_prefix = [&](const char* prefix) { return name.starts_with(prefix); };
    if (std::ranges::any_of(vendor_libraries, is_prefix)) call = {frame.function, name};
  }
  return call;
}

}  // namespace bankshot::runtime
