#include "binary/cubin.hpp"

#include <elf.h>

#include <algorithm>
#include <string>

#include "binary/bytes.hpp"
#include "binary/elf.hpp"

namespace bankshot::binary {
namespace {

constexpr std::string_view what = "the cubin's .nv.info section";

// .nv.info is a list of these. Only the sized format is followed by data, of `value` bytes.
struct AttributeHeader {
  std::uint8_t format;
  std::uint8_t attribute;
  std::uint16_t value;
};
constexpr std::uint8_t sized_format = 4;
constexpr std::uint8_t min_stack_size = 0x12;  // EIATTR_MIN_STACK_SIZE: the frame, with those of the callees
constexpr std::uint8_t frame_size = 0x11;      // EIATTR_FRAME_SIZE
constexpr std::uint8_t register_count = 0x2f;  // EIATTR_REGCOUNT
constexpr std::uint8_t barrier_count = 0x4c;   // EIATTR_NUM_BARRIERS, in the function's own section

struct FunctionValue {
  std::uint32_t symbol;
  std::uint32_t value;
};

std::optional<std::uint32_t> function_attribute(std::string_view info, std::uint8_t attribute, std::uint64_t symbol) {
  for (std::uint64_t offset = 0; offset < info.size();) {
    const auto header = read_at<AttributeHeader>(info, offset, what);
    offset += sizeof header;
    if (header.format != sized_format) continue;
    if (header.attribute == attribute) {
      const auto entry = read_at<FunctionValue>(info, offset, what);
      if (entry.symbol == symbol) return entry.value;
    }
    offset += header.value;
  }
  return std::nullopt;
}

int named_barriers(std::string_view own_info) {
  for (std::uint64_t offset = 0; offset < own_info.size();) {
    const auto header = read_at<AttributeHeader>(own_info, offset, what);
    if (header.attribute == barrier_count) return std::max(1, header.value & 0xff);
    offset += sizeof header + (header.format == sized_format ? header.value : 0);
  }
  return 1;
}

// From sm_90 on, a linked cubin counts the system's KiB into each kernel's shared section.
std::uint64_t reserved_shared_bytes(std::string_view cubin) {
  const auto header = read_at<Elf64_Ehdr>(cubin, 0, "the cubin");
  constexpr int first_abi_with_shifted_flags = 8;  // from CUDA 13 on, the architecture is the second byte
  const int shift = header.e_ident[EI_ABIVERSION] >= first_abi_with_shifted_flags ? 8 : 0;
  const std::uint32_t architecture = header.e_flags >> shift & 0xff;
  return architecture >= 90 && header.e_type == ET_EXEC ? 1024 : 0;
}

}  // namespace

std::optional<KernelResources> kernel_resources(std::string_view cubin, std::string_view kernel_symbol) {
  if (cubin.empty()) return std::nullopt;
  const Elf elf(cubin);
  const std::vector<ElfSymbol> symbols = elf.symbols();
  const auto kernel = std::ranges::find_if(symbols, [&](const ElfSymbol& symbol) {
    return symbol.type == STT_FUNC && symbol.section != SHN_UNDEF && symbol.name == kernel_symbol;
  });
  const ElfSection* info = elf.section(".nv.info");
  if (kernel == symbols.end() || info == nullptr) return std::nullopt;
  const auto attribute = [&](std::uint8_t which) {
    return function_attribute(info->bytes, which, kernel - symbols.begin());
  };

  KernelResources resources;
  resources.registers = static_cast<int>(std::min(attribute(register_count).value_or(0), 255U));
  // Recursion leaves the stack size unknown, which is written as -1.
  const std::uint32_t stack = attribute(min_stack_size).value_or(UINT32_MAX);
  resources.local_bytes = stack != UINT32_MAX ? stack : attribute(frame_size).value_or(0);
  if (const ElfSection* shared = elf.section(".nv.shared." + std::string(kernel_symbol)))
    resources.static_shared_bytes = shared->size - std::min(shared->size, reserved_shared_bytes(cubin));
  if (const ElfSection* own = elf.section(".nv.info." + std::string(kernel_symbol)))
    resources.barriers = named_barriers(own->bytes);
  if (const ElfSection* constants = elf.section(".nv.constant3")) resources.constant_bytes = constants->size;
  return resources;
}

}  // namespace bankshot::binary
