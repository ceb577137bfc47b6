// A program or library that has the CUDA runtime linked in never asks the loader for it. Its public functions are still
// in the file's symbol table, unless that was stripped, and each is overwritten with a jump to the stand-in's own.

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "binary/elf.hpp"
#include "machine/address_space.hpp"
#include "model/error.hpp"
#include "runtime/abi.hpp"
#include "runtime/own_symbols.hpp"

#if defined(__x86_64__)

namespace bankshot::runtime {
namespace {

// Only the pages that are looked at are read, and most libraries have no symbol table to look at.
class MappedFile {
 public:
  explicit MappedFile(const char* path) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return;
    const off_t size = lseek(file, 0, SEEK_END);
    if (void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0); start != MAP_FAILED)
      bytes_ = {static_cast<const char*>(start), static_cast<std::size_t>(size)};
    close(file);
  }
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile() { munmap(const_cast<char*>(bytes_.data()), bytes_.size()); }

  std::string_view bytes() const { return bytes_; }

 private:
  std::string_view bytes_;
};

struct [[gnu::packed]] Jump {
  std::uint16_t load = 0xbb49;  // movabs r11, target
  const void* target = nullptr;
  std::uint8_t prefix = 0x41;  // jmp r11
  std::uint16_t jump = 0xe3ff;
};

// The runtime's functions start at multiples of 16, so there is room in the shortest.
void redirect(std::uint64_t function, const void* target) {
  const Jump jump{.target = target};
  void* page = pointer_to(function / machine::page_bytes() * machine::page_bytes());
  if (function % 16 != 0 || mprotect(page, machine::page_bytes(), PROT_READ | PROT_WRITE | PROT_EXEC) != 0) return;
  std::memcpy(pointer_to(function), &jump, sizeof jump);
  mprotect(page, machine::page_bytes(), PROT_READ | PROT_EXEC);
}

void replace_runtime_in(const link_map& object) {
  const MappedFile file(*object.l_name != '\0' ? object.l_name : "/proc/self/exe");
  const binary::Elf elf(file.bytes());
  const binary::ElfSection* names = elf.section(".strtab");
  constexpr std::string_view telltale = "cudaProfilerStart";  // which the runtime has, and few programs call
  if (names == nullptr || memmem(names->bytes.data(), names->bytes.size(), telltale.data(), telltale.size()) == nullptr)
    return;

  std::vector<binary::ElfSymbol> functions = elf.symbols();
  std::erase_if(functions, [](const binary::ElfSymbol& symbol) {
    return symbol.type != STT_FUNC || symbol.section == SHN_UNDEF ||
           !(symbol.name.starts_with("cuda") || symbol.name.starts_with("__cuda"));
  });
  const auto has = [&](std::string_view name) {
    return std::ranges::count(functions, name, &binary::ElfSymbol::name) != 0;
  };
  if (!has("__cudaRegisterFatBinary")) return;
  const char* version = has("cudaGetDeviceProperties_v2") ? "libcudart.so.12" : nullptr;
  for (const binary::ElfSymbol& function : functions)
    if (const void* own = own_symbol(std::string(function.name), version))
      redirect(object.l_addr + function.value, own);
}

}  // namespace
}  // namespace bankshot::runtime

// A hook for profilers, which every program and library calls just before its constructors: those that register its
// kernels. The stand-in's own may not have run yet.
BANKSHOT_EXPORT void __gmon_start__() {
  Dl_info caller{}, own{};
  link_map* object = nullptr;
  if (dladdr1(__builtin_return_address(0), &caller, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) == 0) return;
  dladdr(reinterpret_cast<void*>(bankshot::runtime::redirect), &own);
  try {
    if (caller.dli_fbase != own.dli_fbase) bankshot::runtime::replace_runtime_in(*object);
  } catch (const bankshot::Error&) {
    return;  // a file that cannot be read keeps its runtime, which is refused when it looks for the driver
  }
}

#endif
