#include "runner/prebuilt.hpp"

#include <algorithm>
#include <set>

#include "binary/elf.hpp"
#include "binary/fatbin.hpp"
#include "model/error.hpp"
#include "model/text.hpp"
#include "toolchain/process.hpp"
#include "toolchain/refusing_stubs.hpp"
#include "toolchain/tools.hpp"
#include "toolchain/words.hpp"

namespace bankshot::runner {
namespace {

constexpr int newest_default_of_nvcc = 75;

// A fatbin with no PTX may be the link step's, which need not have been given the architecture.
std::vector<Architecture> architectures_in(std::string_view section) {
  std::set<Architecture> with_ptx, without;
  for (const std::string_view fatbin : binary::split_fatbins(section)) {
    const std::vector<binary::FatbinEntry> entries = binary::fatbin_entries(fatbin);
    const bool has_ptx = std::ranges::count(entries, binary::FatbinEntry::Kind::ptx, &binary::FatbinEntry::kind) != 0;
    for (const binary::FatbinEntry& entry : entries)
      (has_ptx ? with_ptx : without).insert({entry.architecture, entry.specific ? 'a' : '\0'});
  }
  const std::set<Architecture>& chosen = with_ptx.empty() ? without : with_ptx;
  if (chosen.size() == 1 && chosen.begin()->capability <= newest_default_of_nvcc) return {};
  return {chosen.begin(), chosen.end()};
}

// The loader lists them as `ldd -r` does, without starting the program: "undefined symbol: NAME, version ...".
std::set<std::string> unresolved_cuda_symbols(const fs::path& program, const Preloads& preloads) {
  const Environment listing{{"LD_TRACE_LOADED_OBJECTS", "1"}, {"LD_BIND_NOW", "1"}, {"LD_WARN", "1"}};
  toolchain::Process process{{program}, preloads.environment()};
  process.environment.insert(listing.begin(), listing.end());
  std::set<std::string> symbols;
  for (const std::string& line : toolchain::split_at(toolchain::run_tool(process).output, "\n")) {
    const toolchain::Words words = toolchain::split_at(line, " \t,");
    if (line.starts_with("undefined symbol: ") && words.size() > 2 && toolchain::is_cuda_symbol(words[2]))
      symbols.insert(words[2]);
  }
  return symbols;
}

}  // namespace

Prebuilt::Prebuilt(const fs::path& program) : path_(fs::absolute(program)) {
  const std::string image = toolchain::read_file(program).value_or("");
  if (!binary::Elf::has_magic(image)) return;
  const binary::Elf elf(image);
  const std::vector<std::string_view> libraries = elf.needed_libraries();
  is_dynamic_ = elf.section(".interp") != nullptr;
  if (const binary::ElfSection* code = elf.section(".nv_fatbin")) {
    architectures_ = architectures_in(code->bytes);
    // The stand-in replaces a static runtime by the names of its functions.
    has_hidden_runtime_ =
        elf.section(".symtab") == nullptr &&
        std::ranges::none_of(libraries, [](std::string_view library) { return library.starts_with("libcudart.so"); });
  }
}

void Prebuilt::check_interceptable() const {
  if (!has_hidden_runtime_) return;
  throw Error(
      format("{} has the CUDA runtime linked statically and is stripped, so its kernels cannot be reached: build it "
             "again under `bankshot build`, or with `-cudart shared -lineinfo`",
             path_.filename().string()));
}

void Prebuilt::add_refusing_stubs(Preloads& preloads) {
  const fs::path compiler = toolchain::find_on_path("gcc");
  if (!is_dynamic_ || compiler.empty()) return;
  const std::set<std::string> missing = unresolved_cuda_symbols(path_, preloads);
  if (missing.empty()) return;
  const toolchain::TemporaryFolder& folder = stubs_folder_.emplace();
  toolchain::write_file(folder / "stubs.c", toolchain::refusing_stubs(missing));
  const toolchain::ToolResult result = toolchain::run_tool(
      {{compiler, "-shared", "-fPIC", folder / "stubs.c", "-o", folder / "libstubs.so"}, {{"TMPDIR", folder.path()}}});
  if (!result.succeeded) throw Error(format("cannot stand in for `{}`: {}", *missing.begin(), result.output));
  preloads.add(folder / "libstubs.so");
}

}  // namespace bankshot::runner
