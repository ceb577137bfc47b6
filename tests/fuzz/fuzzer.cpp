#include "fuzz/fuzzer.hpp"

#include <cstdint>

#include "model/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    bankshot::read_input({reinterpret_cast<const char*>(data), size});
  } catch (const bankshot::Error&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer
  }
  return 0;
}
