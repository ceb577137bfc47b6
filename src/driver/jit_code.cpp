#include "driver/jit_code.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "binary/elf.hpp"
#include "model/architecture.hpp"
#include "model/digest.hpp"
#include "model/error.hpp"
#include "toolchain/machine_code.hpp"
#include "toolchain/tools.hpp"

namespace bankshot::driver {
namespace {

// By the digest of the cubin.
std::map<std::string, std::string>& kept_ptx() {
  static std::map<std::string, std::string> kept;
  return kept;
}

// The driver is given no size. A cubin ends with its tables of headers.
std::string_view cubin_at(const void* address) {
  Elf64_Ehdr header{};
  std::memcpy(&header, address, sizeof header);
  return {static_cast<const char*>(address),
          std::max(header.e_shoff + std::size_t{header.e_shnum} * header.e_shentsize,
                   header.e_phoff + std::size_t{header.e_phnum} * header.e_phentsize)};
}

std::vector<DeviceCode> split_units(std::string_view ptx, std::string_view cubin) {
  std::vector<DeviceCode> units;
  for (std::size_t begin = 0, end = 0; end != std::string_view::npos; begin = end + unit_separator.size()) {
    end = ptx.find(unit_separator, begin);
    units.push_back({std::string(ptx.substr(begin, end - begin)), std::string(cubin)});
  }
  return units;
}

// A compiler stamps its PTX with the newest version that it knows. If it does use something new, ptxas still says so.
bool lower_version(std::string& ptx, std::string_view complaint) {
  constexpr std::string_view lead = "current version is '", directive = ".version ";
  const std::size_t offer = complaint.find(lead), stamp = ptx.find(directive);
  if (offer == std::string_view::npos || stamp == std::string::npos) return false;
  complaint.remove_prefix(offer + lead.size());
  const std::size_t number = stamp + directive.size();
  ptx.replace(number, ptx.find_first_not_of("0123456789.", number) - number, complaint.substr(0, complaint.find('\'')));
  return true;
}

// Empty on a failure: the parser names what is malformed, and counts without a cubin are marked as estimates.
std::string assembled(std::string ptx, const DeviceProfile& device, bool may_retry = true) {
  try {
    const fs::path ptxas = toolchain::find_ptxas();
    if (ptxas.empty()) return "";
    return toolchain::assemble(ptx, {"-arch=sm_" + Architecture::of(device).number(), "-lineinfo"}, ptxas,
                               toolchain::Cache::of_user());
  } catch (const Error& error) {
    return may_retry && lower_version(ptx, error.what()) ? assembled(std::move(ptx), device, false) : "";
  }
}

}  // namespace

void keep_ptx(const void* cubin, std::string ptx) { kept_ptx()[digest_of(cubin_at(cubin))] = std::move(ptx); }

std::vector<DeviceCode> units_of_cubin(const void* address) {
  const std::string_view cubin = cubin_at(address);
  if (const auto kept = kept_ptx().find(digest_of(cubin)); kept != kept_ptx().end())
    return split_units(kept->second, cubin);

  std::vector<DeviceCode> units;
  const binary::Elf elf(cubin);
  for (const binary::ElfSection& section : elf.sections()) {
    if (!section.name.starts_with(".nv_debug_ptx_txt")) continue;
    DeviceCode& unit = units.emplace_back(DeviceCode{std::string(section.bytes), std::string(cubin)});
    std::ranges::replace(unit.ptx, '\0', '\n');
  }
  return units;
}

std::vector<DeviceCode> units_of_ptx(std::string_view ptx, const DeviceProfile& device) {
  std::vector<DeviceCode> units = split_units(ptx, "");
  if (units.size() == 1) units.front().cubin = assembled(units.front().ptx, device);
  return units;
}

}  // namespace bankshot::driver
