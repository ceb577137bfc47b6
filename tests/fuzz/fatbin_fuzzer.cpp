#include "binary/fatbin.hpp"
#include "fuzz/fuzzer.hpp"

void bankshot::read_input(std::string_view section) {
  for (const std::string_view fatbin : binary::split_fatbins(section)) {
    binary::device_code(fatbin, 90);
    for (const binary::FatbinEntry& entry : binary::fatbin_entries(fatbin)) binary::contents_of(entry);
  }
}
