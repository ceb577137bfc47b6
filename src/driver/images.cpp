#include "driver/images.hpp"

#include <elf.h>

#include <cstdint>
#include <string_view>
#include <utility>

#include "binary/bytes.hpp"
#include "binary/elf.hpp"
#include "binary/fatbin.hpp"
#include "driver/jit_code.hpp"
#include "model/architecture.hpp"
#include "model/error.hpp"
#include "model/python_interpreter.hpp"
#include "model/text.hpp"

namespace bankshot::driver {
namespace {

using binary::FatbinEntry;

// What nvcc passes to __cudaRegisterFatBinary.
struct FatbinWrapper {
  static constexpr std::uint32_t valid_magic = 0x466243b1;
  static constexpr int linked_version = 2;

  std::uint32_t magic;
  int version;
  const void* fatbin;
  const void* const* units;  // in the linked version: the fatbins that nvlink joined, then a null
};

Architecture architecture_of(const FatbinEntry& entry) { return {entry.architecture, entry.specific ? 'a' : '\0'}; }

std::string name_of(const FatbinEntry& entry) {
  return (entry.kind == FatbinEntry::Kind::ptx ? "compute_" : "sm_") + architecture_of(entry).number();
}

bool runs_on(const FatbinEntry& entry, const DeviceProfile& device) {
  return entry.kind == FatbinEntry::Kind::ptx ? architecture_of(entry).ptx_runs_on(device)
                                              : architecture_of(entry).cubin_runs_on(device);
}

const FatbinEntry* best(const std::vector<FatbinEntry>& entries, FatbinEntry::Kind kind, const auto& fits) {
  const FatbinEntry* found = nullptr;
  for (const FatbinEntry& entry : entries)
    if (entry.kind == kind && fits(entry) && (found == nullptr || architecture_of(entry) > architecture_of(*found)))
      found = &entry;
  return found;
}

// The compute capability of the PTX that ptxas made the cubin from.
int made_from(std::string_view cubin) {
  constexpr std::uint64_t in_note = 26;
  const binary::Elf elf(cubin);
  if (const binary::ElfSection* note = elf.section(".note.nv.cuinfo"))
    return binary::read_at<std::uint16_t>(note->bytes, in_note, "the cubin");
  return binary::read_at<Elf64_Ehdr>(cubin, 0, "the cubin").e_flags >> 16 & 0xff;  // before CUDA 13
}

// A GPU takes the best cubin that fits it, and PTX only if there is none. That cubin's own PTX is what stands for it.
DeviceCode choose_code(const void* address, const DeviceProfile& device, Image& image) {
  const std::string_view fatbin = binary::fatbin_at(address);
  const std::vector<FatbinEntry> entries = binary::fatbin_entries(fatbin);
  const auto runs = [&](const FatbinEntry& entry) { return runs_on(entry, device); };
  if (const FatbinEntry* cubin = best(entries, FatbinEntry::Kind::cubin, runs)) {
    std::string machine_code = binary::contents_of(*cubin);
    const auto is_its_own = [&, source = made_from(machine_code)](const FatbinEntry& entry) {
      return entry.architecture == source && entry.specific == cubin->specific;
    };
    if (const FatbinEntry* own = best(entries, FatbinEntry::Kind::ptx, is_its_own))
      return {binary::contents_of(*own), std::move(machine_code)};
    if (const FatbinEntry* other = best(entries, FatbinEntry::Kind::ptx, runs))
      image.mismatch = {name_of(*cubin), name_of(*other)};
  }
  return binary::device_code(fatbin, device.compute_capability);
}

Image read_fatbin(const void* address, const DeviceProfile& device) {
  Image image;
  if (!image.units.emplace_back(choose_code(address, device, image)).ptx.empty()) return image;
  if (python::is_this_process())
    throw Error(
        format("this kernel was compiled ahead, with no PTX that the {} can run; if it is in an extension of yours, "
               "build that under `bankshot build`",
               device.name));
  for (const FatbinEntry& entry : binary::fatbin_entries(binary::fatbin_at(address)))
    if (entry.kind == FatbinEntry::Kind::ptx)
      throw Error(format("the program's PTX is for sm_{}{}, which the {} cannot run; compile it with -arch={}",
                         entry.architecture, entry.specific ? "a" : "", device.name, device.architecture));
  throw Error(format("the program holds no PTX for this code; compile it with -arch={}", device.architecture));
}

Image read_wrapper(const FatbinWrapper& wrapper, const DeviceProfile& device) {
  if (wrapper.version != FatbinWrapper::linked_version) return read_fatbin(wrapper.fatbin, device);

  // Each unit has a cubin too, but registers and shared memory are settled only in the linked one.
  const std::string linked = binary::device_code(binary::fatbin_at(wrapper.fatbin), device.compute_capability).cubin;
  Image image;
  // A unit with no PTX, such as NVIDIA's device runtime, matters only when something in it is used.
  for (const void* const* unit = wrapper.units; *unit != nullptr; ++unit)
    if (std::string ptx = choose_code(*unit, device, image).ptx; !ptx.empty())
      image.units.push_back({std::move(ptx), linked});
  return image;
}

}  // namespace

Image read_image(const void* image, const DeviceProfile& device) {
  const std::string_view text = static_cast<const char*>(image);
  std::uint32_t magic = 0;
  text.copy(reinterpret_cast<char*>(&magic), sizeof magic);
  if (magic == FatbinWrapper::valid_magic) return read_wrapper(*static_cast<const FatbinWrapper*>(image), device);
  if (magic == binary::fatbin_magic) {
    const DeviceCode code = binary::device_code(binary::fatbin_at(image), device.compute_capability);
    if (code.ptx.empty() && !code.cubin.empty())
      if (std::vector<DeviceCode> units = units_of_cubin(code.cubin.data()); !units.empty()) return {std::move(units)};
    return read_fatbin(image, device);
  }
  if (!binary::Elf::has_magic(text)) return {units_of_ptx(text, device)};
  std::vector<DeviceCode> units = units_of_cubin(image);
  if (units.empty())
    throw Error("a cubin alone cannot be run; compile it with -lineinfo, or load PTX or a fatbin that holds it");
  return {std::move(units)};
}

}  // namespace bankshot::driver
