#include "binary/disassembler.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "binary/tool.hpp"
#include "model/text.hpp"

namespace bankshot::binary {
namespace {

namespace fs = std::filesystem;

std::string contents_of(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(text).str();
}

std::string run(const std::string& nvdisasm, std::string_view cubin) {
  return output_of({nvdisasm, "--print-code", "--print-line-info-ptx", "--no-dataflow", "/dev/stdin"}, cubin);
}

// The cache is only a saving, so a failure to write to it is no error.
void keep(const fs::path& path, const std::string& listing) {
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  const fs::path draft = format("{}.{}", path.string(), getpid());
  if (std::ofstream(draft, std::ios::binary) << listing << std::flush) fs::rename(draft, path, ignored);
  fs::remove(draft, ignored);
}

}  // namespace

std::string disassemble(std::string_view cubin, const std::string& nvdisasm, const std::string& cache_directory) {
  if (cache_directory.empty()) return run(nvdisasm, cubin);
  const fs::path path =
      fs::path(cache_directory) / format("{:016x}-{}.sass", std::hash<std::string_view>{}(cubin), cubin.size());
  std::string listing = contents_of(path);
  if (listing.empty()) {
    listing = run(nvdisasm, cubin);
    if (!listing.empty()) keep(path, listing);
  }
  return listing;
}

}  // namespace bankshot::binary
