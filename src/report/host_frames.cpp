#include "report/host_frames.hpp"

#include <link.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <sstream>

#include "model/error.hpp"
#include "model/library_paths.hpp"
#include "model/names.hpp"
#include "model/text.hpp"
#include "toolchain/process.hpp"
#include "toolchain/tools.hpp"

namespace bankshot::report {
namespace {

namespace fs = std::filesystem;

bool holds(const dl_phdr_info& object, const void* code) {
  return std::ranges::any_of(std::span(object.dlpi_phdr, object.dlpi_phnum), [&](const ElfW(Phdr) & segment) {
    return segment.p_type == PT_LOAD &&
           reinterpret_cast<std::uintptr_t>(code) - object.dlpi_addr - segment.p_vaddr < segment.p_memsz;
  });
}

std::vector<dl_phdr_info> loaded_objects() {
  std::vector<dl_phdr_info> objects;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* list) {
        static_cast<std::vector<dl_phdr_info>*>(list)->push_back(*object);
        return 0;
      },
      &objects);
  return objects;
}

// nvcc's temporary files: the stubs that launch kernels, and its own copy of the user's source.
bool is_temporary(const std::string& file) { return fs::path(file).filename().string().starts_with("tmpxft_"); }

// "/src/main.cu:12 (discriminator 1)"
SourceLocation place_in(const std::string& line) {
  const std::size_t colon = line.rfind(':');
  SourceLocation place{fs::path(line.substr(0, colon)).lexically_normal()};
  std::from_chars(line.data() + colon + 1, line.data() + line.size(), place.line);
  return place;
}

}  // namespace

std::vector<CodeAddress> code_addresses(const HostStack& stack) {
  if (stack.return_addresses.empty()) return {};
  const std::vector<dl_phdr_info> objects = loaded_objects();
  std::vector<CodeAddress> calls;
  for (const void* address : stack.return_addresses) {
    const auto object = std::ranges::find_if(objects, [&](const dl_phdr_info& one) { return holds(one, address); });
    if (object == objects.end()) continue;
    const std::string_view name = object->dlpi_name;
    const bool is_stand_in = !name.empty() && holds(*object, reinterpret_cast<const void*>(&loaded_objects));
    const bool is_packaged = name.find("-packages/") != std::string_view::npos;  // by pip
    if (is_stand_in || is_packaged || name.starts_with("/lib") || name.starts_with("/usr/lib")) continue;
    std::error_code gone;
    calls.push_back({name.empty() ? fs::read_symlink("/proc/self/exe", gone) : fs::absolute(name, gone),
                     reinterpret_cast<std::uintptr_t>(address) - 1 - object->dlpi_addr});
  }
  return calls;
}

Stack HostFrames::resolve(std::span<const CodeAddress> calls) {
  Stack stack;
  for (const CodeAddress& call : calls) {
    if (!known_.contains(call)) look_up(call.file, calls);
    for (Frame frame : known_[call])
      if (!is_temporary(frame.source.file) || find_real_source(frame)) stack.push_back(std::move(frame));
  }
  return stack;
}

// Reading a file's debug information is the slow part, so all the calls in one file are looked up together.
void HostFrames::look_up(const std::string& file, std::span<const CodeAddress> calls) try {
  std::vector<std::string> command{
      toolchain::find_on_path("addr2line"), "--addresses", "--functions", "--inlines", "--exe", file};
  for (const CodeAddress& call : calls)
    if (call.file == file && known_.try_emplace(call).second) command.push_back(format("{:#x}", call.offset));

  // An address, and then a function and a place for each of its frames.
  std::istringstream output(toolchain::output_of(command));
  CodeAddress call{file};
  for (std::string line, place; std::getline(output, line);) {
    if (line.starts_with("0x")) {
      call.offset = std::stoull(line, nullptr, 16);
    } else if (std::getline(output, place)) {
      Frame frame{.source = place_in(place), .function = plain_function_name(line)};
      frame.library = is_library(frame.source.file, library_roots);
      const bool is_stub = frame.source.file.ends_with(".stub.c");
      if (frame.source.line > 0 && !is_stub) known_[call].push_back(std::move(frame));
    }
  }
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): the finding stands without its line
}

// addr2line puts the functions of templates in the file that the host compiler was given,
// tmpxft_0001-6_main.cudafe1.cpp, although their lines are those of main.cu.
bool HostFrames::find_real_source(Frame& frame) const {
  for (const auto& [call, frames] : known_)
    for (const Frame& other : frames) {
      const std::string ending = format("_{}.cudafe1.cpp", fs::path(other.source.file).stem().string());
      if (other.library || !frame.source.file.ends_with(ending)) continue;
      frame.source.file = other.source.file;
      return true;
    }
  return false;
}

}  // namespace bankshot::report
