// Runs at build time, linked to the real cudart, whose texts programs print and tests compare. Needs no GPU.

#include <cuda_runtime_api.h>

#include <fstream>
#include <iomanip>
#include <string_view>

int main(int /*argc*/, char** argv) {
  std::ofstream table(argv[1]);
  for (int code = cudaSuccess; code <= cudaErrorUnknown; ++code) {
    const std::string_view name = cudaGetErrorName(static_cast<cudaError_t>(code));
    if (!name.starts_with("cuda")) continue;
    table << '{' << code << ", " << std::quoted(name) << ", "
          << std::quoted(cudaGetErrorString(static_cast<cudaError_t>(code))) << "},\n";
  }
  return table.flush() ? 0 : 1;
}
