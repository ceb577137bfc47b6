// Finding the driver's functions by name, through either API.

#include "runtime/libcuda/entry_points.hpp"

#include <string>
#include <vector>

#include "model/text.hpp"
#include "runtime/cudart/call.hpp"
#include "runtime/own_symbols.hpp"

using namespace bankshot;
using namespace bankshot::runtime;

namespace {

CUdriverProcAddressQueryResult look_up(const char* name, void** function, int version, bool per_thread) {
  constexpr int most_versions = 5;
  pointee(function) = nullptr;
  std::vector<std::string> symbols;  // oldest first
  for (int index = 1; index <= most_versions; ++index) {
    std::string symbol = index == 1 ? &pointee(name) : format("{}_v{}", name, index);
    if (symbol.starts_with("cu") && own_symbol(symbol) != nullptr) symbols.push_back(std::move(symbol));
  }
  if (symbols.empty()) return CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;

  for (const EntryVersion& entry : entry_versions())
    if (entry.name == name && entry.version > version && !symbols.empty()) symbols.pop_back();
  if (symbols.empty()) return CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
  *function = own_symbol(symbols.back());
  for (const char* suffix : {"_ptsz", "_ptds"})
    if (void* own_stream = own_symbol(symbols.back() + suffix); per_thread && own_stream != nullptr)
      *function = own_stream;
  return CU_GET_PROC_ADDRESS_SUCCESS;
}

}  // namespace

CUresult cuGetProcAddress(const char* name, void** function, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult* status) {
  return attempt([&](Context&) {
    const auto result = look_up(name, function, version, flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
    if (status != nullptr) *status = result;
  });
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned version,
                                             unsigned long long flags, cudaDriverEntryPointQueryResult* status) {
  return query([&](Context&) {
    require(version / 1000 <= CUDA_VERSION / 1000);
    const bool per_thread =
        flags == cudaEnableDefault ? Streams::default_is_per_thread : flags == cudaEnablePerThreadDefaultStream;
    const auto result = look_up(name, function, static_cast<int>(version), per_thread);
    if (status != nullptr) *status = static_cast<cudaDriverEntryPointQueryResult>(result);
  });
}

cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* status) {
  return cudaGetDriverEntryPointByVersion(name, function, CUDA_VERSION, flags, status);
}

// The form that it had before CUDA 12.
#undef cuGetProcAddress
BANKSHOT_EXPORT CUresult cuGetProcAddress(const char* name, void** function, int version, cuuint64_t flags) {
  const CUresult result = cuGetProcAddress_v2(name, function, version, flags, nullptr);
  return result == CUDA_SUCCESS && *function == nullptr ? CUDA_ERROR_NOT_FOUND : result;
}
